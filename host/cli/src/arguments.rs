//! The commands and their options.

use clap::{Args, Parser, Subcommand};
use std::path::{Path, PathBuf};
use weir_ql::{Diagnostic, script::Arguments};
use weir_server::Format;

#[derive(Parser)]
#[command(version, about)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Script(ScriptCommand),
    /// Make, build and look into your own functions
    #[command(subcommand)]
    Udf(crate::udf::UdfCommand),
    /// Type statements at a prompt, with history and completion
    Shell {
        #[command(flatten)]
        values: Values,
    },
    /// Serve many tenants over HTTP, with a web console
    Serve(crate::serve::Serve),
    /// Add, change and remove the server's tenants and their tokens
    #[command(subcommand)]
    Tenant(crate::tenant::TenantCommand),
    /// Print the script that completes weir's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
    /// The process that does one task for one of the server's tenants
    #[command(hide = true)]
    TenantWorker,
    /// The process that runs one task on a Spark executor
    #[command(hide = true)]
    SparkTask,
}

#[derive(Subcommand)]
pub enum ScriptCommand {
    /// Run a script
    Run {
        #[command(flatten)]
        script: ScriptArguments,
        /// How to print results [default: table on a terminal, otherwise csv]
        #[arg(long)]
        format: Option<Format>,
        /// Show no progress bar and no notes
        #[arg(short, long)]
        quiet: bool,
        /// Afterwards, show what was read and written, and the time and memory taken
        #[arg(long)]
        stats: bool,
        /// Run it on a weir server, in the space of the tenant whose token is in WEIR_TOKEN
        #[arg(long, value_name = "URL", value_parser = crate::client::server_url, conflicts_with = "spark")]
        server: Option<reqwest::Url>,
        /// Run the tasks on Spark, such as yarn, spark://host:7077 or local[4]
        #[arg(long, value_name = "MASTER")]
        spark: Option<String>,
        /// Give spark-submit a property, such as spark.executor.cores=8
        #[arg(long, value_name = "NAME=VALUE", value_parser = pair, requires = "spark")]
        spark_conf: Vec<(String, String)>,
    },
    /// Find a script's mistakes without running it
    Check {
        #[command(flatten)]
        script: ScriptArguments,
    },
    /// Show the jobs that a script would run
    Explain {
        #[command(flatten)]
        script: ScriptArguments,
        /// Print the job specs as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a column file for some data, with the types that its first rows suggest
    Describe {
        /// A file, a folder, a glob, or - for standard input
        file: String,
    },
}

#[derive(Args)]
pub struct ScriptArguments {
    /// The script's file. Paths in it are relative to its folder
    #[arg(required_unless_present = "text", conflicts_with = "text")]
    script: Option<PathBuf>,
    /// The script itself, instead of a file
    #[arg(short = 'e', value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,
    #[command(flatten)]
    values: Values,
}

#[derive(Args)]
pub struct Values {
    /// Give the script a value, as $NAME
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = pair)]
    params: Vec<(String, String)>,
    /// Change a setting, such as threads or udf_memory, whatever the script says
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = pair)]
    settings: Vec<(String, String)>,
}

impl Values {
    pub fn arguments(&self) -> Arguments {
        let mut arguments = Arguments { settings: self.settings.clone(), ..Arguments::default() };
        self.params.iter().for_each(|(name, value)| arguments.params.set(name, value));
        arguments
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.into())).ok_or("write it as NAME=VALUE")
}

/// A script, and what it is run with.
#[derive(Default)]
pub struct Source {
    /// Empty if the user did not write it.
    pub name: String,
    pub text: String,
    pub folder: PathBuf,
    pub arguments: Arguments,
}

impl ScriptCommand {
    pub fn source(&self) -> Result<Source, Diagnostic> {
        match self {
            Self::Run { script, .. } | Self::Check { script } | Self::Explain { script, .. } => script.source(),
            Self::Describe { file } => {
                let mut source = Source { text: "Describe \"${file}\"".into(), ..Source::default() };
                source.arguments.params.set("file", file);
                Ok(source)
            }
        }
    }
}

const DATA_EXTENSIONS: [&str; 8] = ["csv", "tsv", "json", "jsonl", "pb", "log", "gz", "zst"];

impl ScriptArguments {
    fn source(&self) -> Result<Source, Diagnostic> {
        let arguments = self.values.arguments();
        let Some(path) = &self.script else {
            return Ok(Source {
                name: "-e".into(),
                text: self.text.clone().unwrap_or_default(),
                folder: PathBuf::new(),
                arguments,
            });
        };
        let name = path.display().to_string();
        if path.extension().is_some_and(|end| DATA_EXTENSIONS.iter().any(|data| end.eq_ignore_ascii_case(data))) {
            let hint = format!("to see its columns, run: weir describe {name}");
            return Err(Diagnostic::new(format!("{name} is named like data, not like a script")).hint(hint));
        }
        let text = weir_storage::read_text(path).map_err(|error| {
            let hint = name.contains(' ').then(|| "to give the script itself, put -e before it".into());
            Diagnostic::new(format!("cannot read {name}: {}", weir_storage::cause(&error))).maybe_hint(hint)
        })?;
        Ok(Source { name, text, folder: path.parent().unwrap_or(Path::new("")).into(), arguments })
    }
}
