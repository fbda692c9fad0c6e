//! S3 and HDFS, through `object_store`. The runtime that it needs is started by the first URL that is used.

mod errors;
mod files;
mod find;
mod publish;
mod reader;
mod result;
mod s3;
mod staged;
mod upload;

pub use files::{delete, keep_fresh};
pub use find::find;
pub use reader::Reader;
pub use result::{part_name, stale_parts};
pub use staged::{Staged, check_replaceable};
pub use upload::{abort_all, upload_files};

use crate::{
    Url, is_outage, space,
    space::{Refusal, RemoteMount},
};
use hdfs_native_object_store::HdfsObjectStoreBuilder;
use object_store::{ObjectStore, path::Path, prefix::PrefixStore};
use parking_lot::Mutex;
use std::{
    collections::BTreeMap,
    env,
    io::{self, ErrorKind},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};
use tokio::{runtime::Runtime, task::JoinHandle};

const STALL_VARIABLE: &str = "WEIR_STORAGE_TIMEOUT";
const USUAL_STALL: Duration = Duration::from_secs(30);
/// A request is begun again until this many stalls' worth of time has passed.
const STALLS_TO_RETRY: u32 = 3;
const MOST_ATTEMPTS: u32 = 3;
/// How many small requests one caller has under way.
const AT_ONCE: usize = 16;

/// A bucket or a cluster's file system, or as much of one as a mount shows.
#[derive(Clone)]
struct Store {
    objects: Arc<dyn ObjectStore>,
    mount: Option<Arc<RemoteMount>>,
    runtime: &'static Runtime,
    /// How long it may be silent.
    stall: Duration,
    /// How long one call to `objects` may take, with the retries that it makes by itself.
    patience: Duration,
}

impl Store {
    fn of(url: &Url) -> io::Result<Store> {
        space().admit_url(url)?;
        let Some(mount) = &url.mount else { return Store::whole(url) };
        let gone = |error| {
            errors::tell_operator(&mount.name, &error);
            Refusal::Gone(mount.name.clone())
        };
        let prefix = Path::parse(&mount.prefix).map_err(|error| gone(io::Error::other(error)))?;
        let whole = Store::whole(url).map_err(gone)?;
        Ok(Store { objects: Arc::new(PrefixStore::new(whole.objects, prefix)), mount: Some(mount.clone()), ..whole })
    }

    fn whole(url: &Url) -> io::Result<Store> {
        static STORES: Mutex<BTreeMap<(String, String), Store>> = Mutex::new(BTreeMap::new());
        let (mut stores, key) = (STORES.lock(), (url.scheme.clone(), url.authority.clone()));
        if !stores.contains_key(&key) {
            stores.insert(key.clone(), Store::connect(url)?);
        }
        Ok(stores[&key].clone())
    }

    fn connect(url: &Url) -> io::Result<Store> {
        let (Url { scheme, authority, .. }, stall) = (url, stall()?);
        if url.is_s3() {
            let objects = Arc::new(s3::bucket(authority, stall)?);
            return Ok(Store {
                objects,
                mount: None,
                runtime: runtime()?,
                stall,
                patience: stall * (STALLS_TO_RETRY + 2),
            });
        }
        check_scheme(url)?;
        let runtime = runtime()?;
        let builder = HdfsObjectStoreBuilder::new().with_url(format!("{scheme}://{authority}/"));
        let objects = builder.with_io_runtime(runtime.handle().clone()).build().map_err(|error| {
            let cause = errors::root_cause(&error);
            wrong(format!(
                "{cause}; write hdfs://host:port/path, or set HADOOP_CONF_DIR to the cluster's configuration"
            ))
        })?;
        Ok(Store { objects: Arc::new(objects), mount: None, runtime, stall, patience: stall })
    }

    /// Whatever begins to change the store asks first.
    fn check_writable(&self) -> io::Result<()> {
        let read_only = self.mount.as_ref().filter(|mount| mount.read_only);
        read_only.map_or(Ok(()), |mount| Err(Refusal::ReadOnly(mount.name.clone()).into()))
    }

    fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    fn join<T>(&self, task: &mut JoinHandle<io::Result<T>>) -> io::Result<T> {
        self.wait(task).map_err(io::Error::other)?
    }

    /// One call, which cannot hang.
    async fn once<T>(&self, call: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        let silent = || format!("the store did not answer in {}", humantime::format_duration(self.patience));
        let answer = tokio::time::timeout(self.patience, call).await;
        let answer = match answer {
            Ok(answer) => answer.map_err(errors::to_io),
            Err(_) => Err(io::Error::new(ErrorKind::NetworkDown, silent())),
        };
        match &self.mount {
            Some(mount) => answer.map_err(|error| errors::without_details(&mount.name, error)),
            None => answer,
        }
    }

    /// For work that is safe to repeat. S3's client does not retry a listing that is cut, and HDFS's retries little.
    async fn retried<T, F: Future<Output = io::Result<T>>>(&self, work: impl Fn() -> F) -> io::Result<T> {
        let began = Instant::now();
        for attempt in 1..MOST_ATTEMPTS {
            match work().await {
                Err(error) if is_outage(&error) && began.elapsed() < self.stall * STALLS_TO_RETRY => {
                    tokio::time::sleep(Duration::from_millis(100) * attempt).await
                }
                outcome => return outcome,
            }
        }
        work().await
    }
}

impl Url {
    fn object(&self) -> io::Result<Path> {
        Path::parse(&self.key).map_err(|_| wrong("its name holds a control character".into()))
    }

    fn name(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or_default()
    }
}

pub fn check_scheme(url: &Url) -> io::Result<()> {
    match &*url.scheme {
        "s3" | "s3a" | "hdfs" | "viewfs" => Ok(()),
        scheme => Err(wrong(format!("weir knows s3:// and hdfs:// URLs, and not {scheme}://"))),
    }
}

fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();
    let start = || tokio::runtime::Builder::new_multi_thread().thread_name("weir-storage").enable_all().build();
    RUNTIME.get_or_init(start).as_ref().map_err(|error| io::Error::other(error.to_string()))
}

fn stall() -> io::Result<Duration> {
    let Ok(text) = env::var(STALL_VARIABLE) else { return Ok(USUAL_STALL) };
    let stall = humantime::parse_duration(&text).ok().filter(|stall| !stall.is_zero() && stall.as_secs() <= 86_400);
    stall.ok_or_else(|| wrong(format!("{STALL_VARIABLE} is '{text}', and must be a time of up to a day, such as 30s")))
}

fn wrong(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, message)
}
