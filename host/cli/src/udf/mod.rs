//! `weir udf`.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum UdfCommand {
    /// The child process that checks and compiles a component
    #[command(hide = true)]
    Admit,
}

/// Gives the exit status.
pub fn run(command: &UdfCommand) -> u8 {
    match command {
        UdfCommand::Admit => weir_engine::admit_from_standard_input(),
    }
}
