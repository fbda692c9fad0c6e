//! Measures a server of its own under load: `cargo xtask bench load [SECONDS]`. It reads `/proc`, so it needs Linux.

#![expect(dead_code, reason = "the tests' helpers offer more than this uses")]

#[path = "../tests/sandbox/component.rs"]
mod component;
#[path = "../tests/server/support.rs"]
mod server;
#[path = "../tests/support.rs"]
mod support;

use bytesize::ByteSize;
use component::Function;
use server::{Server, Tenant};
use std::{
    collections::BTreeMap,
    env, fs,
    io::{self, Read, Write},
    iter::{from_fn, successors},
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};
use support::numbers;

const SERVER_MEMORY: &str = "2GiB";
const FLOODER_MEMORY: &str = "1GiB";
const TENANTS: usize = 30;
const SMALL_JOB: &str = "Process count(*) as rows, sum(n) as total from 'n.csv' group by parity order by parity";
const SMALL_ROWS: usize = 10_000;
/// Twice the usual quota for one upload.
const HUGE_UPLOAD: u64 = 2 << 30;

const FLOOD: [&str; 4] = [
    "LoadUdf 'loop.wasm'; Select suspect(n) from 'n.csv'",
    "LoadUdf 'hog.wasm'; Select suspect(n) from 'n.csv'",
    "Process collect_list(c1) from 'bomb.csv.zst' with (header = false)",
    "Select * from 'bomb.csv.zst' with (header = false) order by c1 tofile 'sorted.csv'",
];

fn main() {
    // `cargo test --all-targets` runs this too, but without the flag.
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    let time = Duration::from_secs(env::args().find_map(|argument| argument.parse().ok()).unwrap_or(30));
    let server = Server::with(&["--memory", SERVER_MEMORY]);
    println!("{} cores, --memory {SERVER_MEMORY}, {time:?} each\n", thread::available_parallelism().unwrap());
    println!("| | jobs a second | median | 99th percentile | most memory |\n| --- | --- | --- | --- | --- |");

    let analyst = Analyst::new(&server, 0);
    measure("one tenant, a job at a time", &server, time, |until| analyst.work(until));

    let flooder = flooder(&server);
    let mut flood = Default::default();
    measure("the same, beside the flood", &server, time, |until| {
        thread::scope(|scope| {
            let jobs = scope.spawn(|| flood_with_jobs(&flooder, until));
            let uploads = [(); 2].map(|()| scope.spawn(|| flood_with_uploads(&server, &flooder, until)));
            let times = analyst.work(until);
            flood = (jobs.join().unwrap(), uploads.map(|sent| sent.join().unwrap()).iter().sum());
            times
        })
    });

    let analysts: Vec<_> = (1..=TENANTS).map(|number| Analyst::new(&server, number)).collect();
    measure(&format!("{TENANTS} tenants, a job at a time each"), &server, time, |until| {
        thread::scope(|scope| {
            let each: Vec<_> = analysts.iter().map(|analyst| scope.spawn(move || analyst.work(until))).collect();
            each.into_iter().flat_map(|times| times.join().unwrap()).collect()
        })
    });

    println!("\nThe flood uploaded {}, and its jobs ended so:", ByteSize(flood.1));
    flood.0.iter().for_each(|(outcome, count)| println!("{count:6} {outcome}"));
}

/// A tenant whose data, and so whose answer, is unlike any other's.
struct Analyst {
    tenant: Tenant,
    answer: String,
}

impl Analyst {
    fn new(server: &Server, number: usize) -> Analyst {
        let (tenant, half) = (server.tenant(&format!("team{number}"), &[]), SMALL_ROWS / 2 + number);
        tenant.put("n.csv", numbers(2 * half));
        let answer = format!("parity,rows,total\neven,{half},{}\nodd,{half},{}\n", half * (half + 1), half * half);
        assert_eq!(tenant.run(SMALL_JOB), answer);
        Analyst { tenant, answer }
    }

    /// The time of each job, from sending it to having its result.
    fn work(&self, until: Instant) -> Vec<Duration> {
        let mut times = Vec::new();
        while let Some(began) = Some(Instant::now()).filter(|now| *now < until) {
            assert_eq!(self.tenant.run(SMALL_JOB), self.answer);
            times.push(began.elapsed());
        }
        times
    }
}

fn flooder(server: &Server) -> Tenant {
    let tenant = server.tenant("flooder", &["--memory", FLOODER_MEMORY]);
    let fill_memory = "(loop (memory.fill (i32.shl (memory.grow (i32.const 16)) (i32.const 16)) (i32.const 1) (i32.const 0x100000)) (br 0))";
    tenant.put("n.csv", numbers(10));
    tenant.put("loop.wasm", Function::new().with("call", "(loop (br 0))").build());
    tenant.put("hog.wasm", Function::new().with("call", fill_memory).build());
    let rows = zstd::encode_all(format!("1,{}\n", "x".repeat(100)).repeat(100_000).as_bytes(), 1).unwrap();
    tenant.put("bomb.csv.zst", rows.repeat(2000));
    tenant
}

/// Keeps the queue full. Counts how the jobs ended.
fn flood_with_jobs(tenant: &Tenant, until: Instant) -> BTreeMap<String, usize> {
    let (mut ids, mut outcomes) = (Vec::new(), BTreeMap::new());
    while Instant::now() < until {
        match tenant.try_submit(FLOOD[ids.len() % FLOOD.len()]) {
            reply if reply.status == 202 => ids.push(reply.id()),
            reply => *outcomes.entry(format!("refused with {}", reply.status)).or_default() += 1,
        }
        thread::sleep(Duration::from_millis(10));
    }
    for id in ids.iter().rev() {
        tenant.delete(&format!("/v1/jobs/{id}"));
        *outcomes.entry(tenant.wait(id)["error"]["message"].as_str().unwrap_or("succeeded").into()).or_default() += 1;
    }
    outcomes
}

/// Sends bodies that do not say how long they are, until each is cut off. Gives the bytes sent.
fn flood_with_uploads(server: &Server, tenant: &Tenant, until: Instant) -> u64 {
    const PIECE: u64 = 1 << 20;
    let mut piece = format!("{PIECE:x}\r\n").into_bytes();
    io::repeat(b'x').take(PIECE).chain(&b"\r\n"[..]).read_to_end(&mut piece).unwrap();
    let head = format!("Host: weir\r\nAuthorization: Bearer {}\r\nTransfer-Encoding: chunked", tenant.token);
    let mut pieces = 0;
    while Instant::now() < until {
        let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        write!(stream, "PUT /v1/files/huge HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        let sent = (0..HUGE_UPLOAD / PIECE).take_while(|_| Instant::now() < until && stream.write_all(&piece).is_ok());
        pieces += sent.count() as u64;
    }
    pieces * PIECE
}

fn measure(title: &str, server: &Server, time: Duration, work: impl FnOnce(Instant) -> Vec<Duration>) {
    let (began, pid) = (Instant::now(), server.process.id().to_string());
    let (mut times, peak) = thread::scope(|scope| {
        let peak = scope.spawn(|| {
            let sample = || Some(resident(&pid)).filter(|_| began.elapsed() < time);
            from_fn(sample).inspect(|_| thread::sleep(Duration::from_millis(50))).max()
        });
        (work(began + time), peak.join().unwrap().unwrap_or_default())
    });
    times.sort();
    let [median, tail] = [50, 99].map(|percent| times[(times.len() * percent).div_ceil(100) - 1].as_millis());
    let rate = times.len() as f64 / time.as_secs_f64();
    println!("| {title} | {rate:.0} | {median} ms | {tail} ms | {} MiB |", peak >> 20);
}

/// The bytes of a process and all below it. Pages that they share are counted for each.
fn resident(top: &str) -> u64 {
    let parent_and_pages = |entry: fs::DirEntry| {
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        Some((entry.file_name().into_string().ok()?, (fields[1].to_owned(), fields[21].parse::<u64>().ok()?)))
    };
    let all: BTreeMap<_, _> = fs::read_dir("/proc").unwrap().flatten().filter_map(parent_and_pages).collect();
    let is_below = |pid| successors(Some(pid), |&pid| Some(&all.get(pid)?.0)).any(|above: &String| above == top);
    let pages: u64 = all.iter().filter(|(pid, _)| is_below(*pid)).map(|(_, (_, pages))| pages).sum();
    pages * rustix::param::page_size() as u64
}
