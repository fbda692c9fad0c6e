//! Runs a job's tasks on Spark, which schedules them, shuffles their blocks and tries them again.
//!
//! weir still plans, and still takes every task's events in order, so splits are confirmed, errors are placed and
//! outputs are committed just as on one machine. Only blocks and shared outputs stay behind, and events tell of them.

mod driver;
mod executor;
mod frames;
mod messages;
mod post;
mod rounds;
mod stages;

pub use executor::task_from_standard_input;
pub use messages::Sent;
pub use rounds::Rounds;
pub use stages::OnSpark;

use crate::{Error, Result, Status, job::Files};
use driver::Driver;
use parking_lot::Mutex;
use weir_storage::Location;

/// Several tasks share a machine, so one cannot take the usual share of its memory.
pub const TASK_MEMORY: u64 = 512 << 20;

/// A Spark application, which starts with the first job that needs it and serves them all.
pub struct Spark {
    master: String,
    conf: Vec<(String, String)>,
    driver: Mutex<Option<Driver>>,
}

impl Spark {
    pub fn new(master: &str, conf: &[(String, String)]) -> Spark {
        Spark { master: master.into(), conf: conf.into(), driver: Mutex::default() }
    }

    fn is_local(&self) -> bool {
        matches!(self.master.split('[').next(), Some("local" | "local-cluster"))
    }

    /// Refuses a place that the executors may not see as this machine does.
    pub(crate) fn check_shared(&self, location: &Location) -> Result<()> {
        if self.is_local() || location.as_local().is_none() {
            return Ok(());
        }
        let error = Error::failed(format!("{location} is on this machine, so Spark's executors cannot share it"));
        Err(Error { status: Status::Wrong, ..error.hint("use an s3:// or hdfs:// URL") })
    }

    pub(super) fn check_inputs(&self, files: &Files) -> Result<()> {
        files.iter().flatten().try_for_each(|open| match open.file.found() {
            Some(found) => self.check_shared(&found.location),
            None => {
                let error =
                    Error::failed(format!("Spark's executors cannot share {}, which is a pipe", open.file.name));
                Err(Error { status: Status::Wrong, ..error.hint("save it to a file") })
            }
        })
    }
}
