//! Why a table could not be read or changed.

use std::io;
use weir_storage::{Location, cause};

pub type Result<T> = std::result::Result<T, Error>;

/// `Exists` and `Wrong` are the script's fault. The others are failures of the job.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is already a table `{0}`")]
    Exists(String),
    #[error("{0}")]
    Wrong(String),
    /// Another run changed the table meanwhile.
    #[error("{0}; run the statement again")]
    Conflict(String),
    /// What is stored, or what was to be stored, is not as it must be.
    #[error("{0}")]
    Unfit(String),
    #[error("cannot {verb} {place}: {}", cause(.source))]
    Io { verb: &'static str, place: String, source: io::Error },
}

impl Error {
    pub fn is_scripts_fault(&self) -> bool {
        matches!(self, Error::Exists(_) | Error::Wrong(_))
    }
}

pub(crate) fn cannot(verb: &'static str, place: &Location) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Io { verb, place: place.to_string(), source }
}
