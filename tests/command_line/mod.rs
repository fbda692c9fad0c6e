//! What a script alone cannot show: commands, pipes, compression, terminals, signals and full disks.

mod commands;
mod compression;
mod failures;
mod pipes;
mod shell;
mod stopping;
pub mod terminal;
