//! Writes results as Parquet files and workbooks.
//!
//! Both take rows as the blocks of `weir_kernels::column::write_block`, in order. After an error, drop the writer.

mod parquet;
mod workbook;

pub use self::parquet::Parquet;
pub use workbook::{Sheet, check_sheet_name, write_workbook};

use std::io;
use weir_spec::Fault;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The format cannot hold what it was given.
    #[error("{}", .0.message)]
    Unfit(Fault),
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    /// The file is in the system's temporary folder.
    #[error("cannot use a scratch file: {0}")]
    Scratch(io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    fn unfit(message: impl Into<String>) -> Error {
        Error::Unfit(Fault::new(message))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::Unfit(fault)
    }
}
