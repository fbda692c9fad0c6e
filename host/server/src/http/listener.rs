//! The socket, TLS, and the bounds on connections.

use crate::Options;
use anyhow::{Context, Result, ensure};
use axum::Router;
use axum_server::{
    Handle,
    accept::Accept,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use std::{
    future::{Ready, ready},
    io,
    net::SocketAddr,
    path::Path,
    time::Duration,
};
use tokio::net::{TcpListener, TcpStream};

const MOST_CONNECTIONS: usize = 4096;
const BUFFER_BYTES: usize = 128 << 10;
/// For a request's headers, and so also for a connection that is idle.
const HEADERS_WITHIN: Duration = Duration::from_secs(30);
/// For a client that has stopped reading.
const SENT_WITHIN: Duration = Duration::from_secs(120);
/// For the requests that are under way when the server has drained.
const LAST_ANSWERS_WITHIN: Duration = Duration::from_secs(5);

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<RustlsConfig>,
}

impl Listener {
    pub async fn bind(Options { listen, tls, behind_proxy, .. }: &Options) -> Result<Listener> {
        ensure!(
            listen.ip().is_loopback() || tls.is_some() || *behind_proxy,
            "on {listen}, tokens would cross the network unencrypted: give --tls-cert and --tls-key, \
             or --behind-proxy if a proxy provides TLS"
        );
        let tls = match tls {
            Some((certificate, key)) => Some(load_tls(certificate, key).await?),
            None => None,
        };
        let socket = TcpListener::bind(listen).await.with_context(|| format!("cannot listen on {listen}"))?;
        Ok(Listener { address: socket.local_addr()?, socket, tls })
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub async fn serve(self, routes: Router, until: impl Future<Output = ()>) -> Result<()> {
        let (handle, service) = (Handle::new(), routes.into_make_service_with_connect_info::<SocketAddr>());
        let mut server = axum_server::Server::from_listener(self.socket).handle(handle.clone()).http1_only();
        server.http_builder().http1().header_read_timeout(HEADERS_WITHIN).max_buf_size(BUFFER_BYTES);
        let door = Door(handle.clone());
        let serving = async {
            match self.tls {
                Some(tls) => server.acceptor(RustlsAcceptor::new(tls).acceptor(door)).serve(service).await,
                None => server.acceptor(door).serve(service).await,
            }
        };
        let closing = async {
            until.await;
            handle.graceful_shutdown(Some(LAST_ANSWERS_WITHIN));
            Ok(())
        };
        Ok(tokio::try_join!(serving, closing).map(drop)?)
    }
}

async fn load_tls(certificate: &Path, key: &Path) -> Result<RustlsConfig> {
    let loaded = RustlsConfig::from_pem_file(certificate, key).await;
    let loaded = loaded.with_context(|| format!("cannot use {} and {}", certificate.display(), key.display()))?;
    let mut config = (*loaded.get_inner()).clone();
    config.alpn_protocols = vec![b"http/1.1".into()];
    Ok(RustlsConfig::from_config(config.into()))
}

#[derive(Clone)]
struct Door(Handle<SocketAddr>);

impl Door {
    fn admit(&self, stream: &TcpStream) -> io::Result<()> {
        if self.0.connection_count() > MOST_CONNECTIONS {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        #[cfg(target_os = "linux")]
        socket2::SockRef::from(stream).set_tcp_user_timeout(Some(SENT_WITHIN))?;
        stream.set_nodelay(true)
    }
}

impl<S> Accept<TcpStream, S> for Door {
    type Stream = TcpStream;
    type Service = S;
    type Future = Ready<io::Result<(TcpStream, S)>>;

    fn accept(&self, stream: TcpStream, service: S) -> Self::Future {
        ready(self.admit(&stream).map(|()| (stream, service)))
    }
}
