//! `--spark`. The tests that are ignored need `cargo xtask services`, and each starts a cluster of two executors.

mod refusals;
mod results;
mod stopping;

use crate::support::{Folder, Outcome, WEIR};
use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    process::Command,
    sync::{Mutex, MutexGuard, PoisonError},
};

fn service(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run this under `cargo xtask services`"))
}

/// Several clusters at once would starve each other.
fn one_at_a_time() -> MutexGuard<'static, ()> {
    static CLUSTER: Mutex<()> = Mutex::new(());
    CLUSTER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn on_spark(folder: &Folder, script: &str) -> Command {
    folder.command(WEIR, &["run", "--stats", "-e", script, "--spark", &service("WEIR_TEST_SPARK")])
}

/// Real Spark, but its executors are shipped a shell script to run in the place of `weir spark-task`. That script finds
/// weir in `$WEIR`, and a folder for its notes in `$NOTES`.
struct Meddling(Folder);

impl Meddling {
    fn new(task: &str) -> Meddling {
        let submit = format!(
            "#!/usr/bin/env bash\nexport SPARK_HOME='{}'\nexec \"$SPARK_HOME/bin/spark-submit\" \"${{@:1:$#-1}}\" \"$NOTES/task\"",
            service("SPARK_HOME")
        );
        let folder =
            Folder::new().with("bin/spark-submit", submit).with("task", format!("#!/usr/bin/env bash\n{task}"));
        fs::set_permissions(folder.path().join("bin/spark-submit"), Permissions::from_mode(0o755)).unwrap();
        Meddling(folder)
    }

    fn command(&self, folder: &Folder, script: &str) -> Command {
        let mut command = on_spark(folder, script);
        command.env("SPARK_HOME", self.0.path()).env("NOTES", self.0.path()).env("WEIR", WEIR);
        command
    }

    fn run(&self, folder: &Folder, script: &str) -> Outcome {
        Outcome::of(&mut self.command(folder, script))
    }
}

/// Shell commands that set `$executor` to the process id of the executor that started the task.
const FIND_EXECUTOR: &str = r#"
executor=$PPID
until ps -ww -o args= -p "$executor" | grep -q CoarseGrainedExecutorBackend; do
    executor=$(ps -o ppid= -p "$executor" | tr -d ' ')
    [[ $executor -gt 1 ]] || exit 1
done
"#;
