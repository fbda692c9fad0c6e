//! Tables: their definitions, their files, and inserts that appear whole.
//!
//! There are two kinds of log, and a change happens when its entry is created. `<warehouse>/_catalog` holds the
//! definitions. `<table's folder>/_log` says which hidden files are inserts and which files are retired; it stays with
//! the data, so a table that is dropped and created again has the same rows.

#![warn(clippy::disallowed_methods)]

mod catalog;
mod contents;
mod definition;
mod error;
mod folder;
mod insert;
mod insert_files;
mod log;
mod partition;
mod table;

pub use catalog::Catalog;
pub use definition::{Definition, ListPartition, Partitioning};
pub use error::{Error, Result};
pub use insert::{Insert, Mode};
pub use insert_files::{InsertFiles, InsertShare, WrittenFile};
pub use partition::{DEFAULT_PARTITION, Holds, Partition};
pub use table::{Table, TableFile};
