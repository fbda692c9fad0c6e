//! Runs `weir` in a folder of the test's own.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder},
    io::Write,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::OnceLock,
    thread,
};
use tempfile::TempDir;

pub const WEIR: &str = env!("CARGO_BIN_EXE_weir");

pub type Files = BTreeMap<String, Vec<u8>>;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The first test puts the kernels there for all. On an old processor that means compiling them.
fn warm_cache() -> &'static Path {
    static CACHE: OnceLock<PathBuf> = OnceLock::new();
    CACHE.get_or_init(|| {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernel-cache");
        DirBuilder::new().recursive(true).mode(0o700).create(&cache).unwrap();
        Outcome::of(Command::new(WEIR).env("WEIR_CACHE", &cache).args(["run", "-e", "Select 1"])).printed();
        cache
    })
}

/// Every file below a folder, hidden ones too, by its relative path.
pub fn files_in(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path()).into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

pub fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

/// A table with the columns `n`, from 1, and `parity`.
pub fn numbers(rows: usize) -> String {
    (1..=rows).fold("n,parity\n".into(), |text, n| text + &format!("{n},{}\n", ["even", "odd"][n % 2]))
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub fn holding(files: &Files) -> Folder {
        files.iter().fold(Folder::new(), |folder, (name, bytes)| folder.with(name, bytes))
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Folder {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn files(&self) -> Files {
        files_in(self.path())
    }

    /// The names directly in it, hidden ones too.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.path()).env("WEIR_CACHE", warm_cache()).env("NO_COLOR", "1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn weir(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(WEIR, args))
    }

    pub fn run(&self, script: &str) -> Outcome {
        self.weir(&["run", "-e", script])
    }

    /// Each setting is `name=value`.
    pub fn run_with(&self, script: &str, settings: &[String]) -> Outcome {
        let settings = settings.iter().flat_map(|setting| ["--set", setting]);
        Outcome::of(self.command(WEIR, &["run", "-e", script]).args(settings))
    }

    pub fn weir_fed(&self, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        let mut child = self.command(WEIR, args).stdin(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        thread::scope(|scope| {
            // A run that ends early closes the pipe, and its outcome says why.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap().into()
        })
    }
}

pub struct Outcome {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(Output { status, stdout, stderr }: Output) -> Outcome {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        command.output().unwrap().into()
    }

    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn printed(&self) -> &str {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        &self.stdout
    }

    #[track_caller]
    pub fn assert_ends(&self, status: i32, phrases: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in:\n{}", self.stderr);
        }
    }
}
