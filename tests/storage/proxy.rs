//! A faulty proxy in front of MinIO, on loopback. It takes one request on each connection.

use super::service;
use parking_lot::Mutex;
use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::Arc,
    thread,
    time::Duration,
};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Answers with this status and code, and passes nothing on.
    Refuse(u16, &'static str),
    /// Passes nothing on, and says nothing until the client gives up.
    Stall,
    /// Sends half of the reply, and closes.
    Cut,
    /// Sends half of the reply, and says no more.
    StallInReply,
    /// The store does what was asked, and the client is told that it failed.
    LoseReply,
    /// A listing says that its files are from long ago.
    Age,
}

pub const SLOW_DOWN: Fault = Fault::Refuse(503, "SlowDown");
pub const DISK_FULL: Fault = Fault::Refuse(507, "XMinioStorageFull");

pub struct Proxy {
    address: SocketAddr,
    /// The first line of each request so far.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    /// The rule is given a request's first line, and how often that same line has come before.
    pub fn new(rule: impl Fn(&str, usize) -> Option<Fault> + Send + Sync + 'static) -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Proxy { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = proxy.requests.clone();
        let rule = Arc::new(move |line: &str| {
            let mut seen = requests.lock();
            let before = seen.iter().filter(|other| *other == line).count();
            seen.push(line.into());
            drop(seen);
            rule(line, before)
        });
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let rule = rule.clone();
                thread::spawn(move || serve(client, &*rule));
            }
        });
        proxy
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// How many requests have had this method, and this text in their address.
    pub fn count(&self, method: &str, text: &str) -> usize {
        self.requests.lock().iter().filter(|line| is(line, method, text)).count()
    }

    pub fn wait_for(&self, method: &str, text: &str) {
        let has_come = (0..6000).any(|_| {
            thread::sleep(Duration::from_millis(10));
            self.count(method, text) > 0
        });
        assert!(has_come, "no {method} of {text} among {:?}", self.requests.lock());
    }
}

pub fn is(request: &str, method: &str, text: &str) -> bool {
    request.starts_with(method) && request.contains(text)
}

fn serve(mut client: TcpStream, rule: &dyn Fn(&str) -> Option<Fault>) -> io::Result<()> {
    let mut from = BufReader::new(client.try_clone()?);
    let head: Vec<_> = from.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; len.unwrap_or(0)];
    from.read_exact(&mut body)?;
    let ask_store = || {
        let mut store = TcpStream::connect(service("AWS_ENDPOINT_URL").trim_start_matches("http://"))?;
        store.write_all(&[(head.join("\r\n") + "\r\nconnection: close\r\n\r\n").as_bytes(), &body].concat())?;
        let mut reply = Vec::new();
        store.read_to_end(&mut reply).map(|_| reply)
    };
    let refusal = |status, code| {
        let body = format!("<Error><Code>{code}</Code><Message>The proxy refuses.</Message></Error>");
        format!("HTTP/1.1 {status} No\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()).into()
    };
    let fault = rule(head.first().ok_or(io::ErrorKind::UnexpectedEof)?);
    let reply = match fault {
        None => ask_store()?,
        Some(Fault::Refuse(status, code)) => refusal(status, code),
        Some(Fault::Stall) => Vec::new(),
        Some(Fault::Cut | Fault::StallInReply) => ask_store().map(|reply| reply[..reply.len() / 2].into())?,
        Some(Fault::LoseReply) => ask_store().map(|_| refusal(500, "InternalError"))?,
        Some(Fault::Age) => {
            String::from_utf8_lossy(&ask_store()?).replace("<LastModified>20", "<LastModified>19").into()
        }
    };
    client.write_all(&reply)?;
    if matches!(fault, Some(Fault::Stall | Fault::StallInReply)) {
        io::copy(&mut from, &mut io::sink())?;
    }
    Ok(())
}
