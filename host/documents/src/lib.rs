//! Writes results as Parquet files and workbooks.
