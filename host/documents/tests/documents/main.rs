//! Writes Parquet files and workbooks, and reads them back with other code.

mod parquet_files;
mod tables;
mod workbooks;
