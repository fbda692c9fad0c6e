//! Tests that run the `weir` program as its users do.

mod command_line;
mod formats;
mod function_page;
mod languages;
mod manual;
mod ql_files;
mod results;
mod sandbox;
mod server;
mod spark;
mod spilling;
mod statistics;
mod storage;
mod support;
mod tables;
mod times;
mod udf_tools;
