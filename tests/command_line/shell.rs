//! `weir shell`, at a terminal and from a pipe.

use super::terminal::open_terminal;
use crate::support::{Folder, Outcome, WEIR, numbers};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    fs::{self, File},
    io::{Read, Write},
    os::unix::{fs::PermissionsExt, process::ExitStatusExt},
    process::{Child, ExitStatus},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

/// Only so that a broken shell fails the test instead of hanging it.
const PATIENCE: Duration = Duration::from_secs(120);
/// Bracketed paste is turned on for each new entry.
const READY: &str = "\x1b[?2004h";

struct Shell {
    child: Child,
    keyboard: File,
    screen: Receiver<u8>,
}

impl Shell {
    fn start(folder: &Folder) -> Shell {
        let (keyboard, terminal) = open_terminal();
        let mut command = folder.command(WEIR, &["shell"]);
        command.env("TERM", "xterm").env("HOME", folder.path().join("home")).env_remove("XDG_STATE_HOME");
        command.stdin(terminal.try_clone().unwrap()).stdout(terminal.try_clone().unwrap()).stderr(terminal);
        let ((shown, screen), mut display) = (mpsc::channel(), keyboard.try_clone().unwrap());
        thread::spawn(move || {
            let mut byte = [0];
            while display.read_exact(&mut byte).is_ok() && shown.send(byte[0]).is_ok() {}
        });
        let shell = Shell { child: command.spawn().unwrap(), keyboard, screen };
        shell.until_ready();
        shell
    }

    #[track_caller]
    fn until(&self, phrase: &str) -> String {
        let mut shown = Vec::new();
        while !shown.ends_with(phrase.as_bytes()) {
            let Ok(byte) = self.screen.recv_timeout(PATIENCE) else {
                panic!("no {phrase:?} in:\n{}", String::from_utf8_lossy(&shown))
            };
            shown.push(byte);
        }
        String::from_utf8(shown).unwrap()
    }

    #[track_caller]
    fn until_ready(&self) -> String {
        self.until(READY) + &self.until("weir> ")
    }

    fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Presses the keys and Enter, and gives what is shown before the next prompt.
    #[track_caller]
    fn enter(&mut self, keys: &str, phrases: &[&str]) -> String {
        self.press(&format!("{keys}\r"));
        let shown = self.until_ready();
        phrases.iter().for_each(|phrase| assert!(shown.contains(phrase), "no {phrase:?} in:\n{shown}"));
        assert_eq!(shown.contains("error"), phrases.contains(&"error"), "{shown}");
        shown
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    fn leave(mut self, keys: &str) -> ExitStatus {
        self.press(keys);
        self.child.wait().unwrap()
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn with_numbers() -> Folder {
    Folder::new().with("n.csv", numbers(100))
}

fn piped(folder: &Folder, statements: &str) -> Outcome {
    folder.weir_fed(&["shell"], statements)
}

#[test]
fn enter_runs_a_statement_once_it_is_complete() {
    let folder = Folder::new();
    let mut shell = Shell::start(&folder);
    shell.enter("help", &["Ctrl-C"]);
    shell.enter("Select 40 +\r2 as a, length('x\\\ry') as b", &["│ 42 ┆ 4 │", "Time: "]);
    shell.enter("Select 7 as a \\\r, 8 as b", &["│ 7 ┆ 8 │"]);
    shell.enter("Select 7 as a # not continued \\", &["│ 7 │"]);
    shell.enter("where true", &["error", "end its line with \\"]);
    assert!(shell.leave("exit\r").success());
}

#[test]
fn a_pasted_script_runs_whole() {
    let folder = with_numbers();
    let mut shell = Shell::start(&folder);
    let script = "Input 'n.csv'\r\r# Totals\rProcess sum(n) as s\r\twhere n < 10\rCount * as c\r";
    shell.enter(&format!("\x1b[200~{script}\x1b[201~"), &["│ 45 │", "│ 100 │"]);
}

#[test]
fn tab_completes_paths_columns_functions_and_keywords() {
    let folder = Folder::new().with("my logs/day.csv", "Bytes In,id.orig_h,null\n20,x,5\n");
    let mut shell = Shell::start(&folder);
    shell.enter("inp\t \"my\td\t\"", &["my logs/day.csv"]);
    shell.enter("AddColumn doubled = 2 * byt\t", &["`Bytes In`"]);
    shell.enter("sel\t doub\t + `nu\t as a, upp\tid.o\t) as b lim\t 1", &["│ 45 ┆ X │"]);
}

#[test]
fn history_is_private_and_outlives_the_shell() {
    let folder = Folder::new();
    let mut first = Shell::start(&folder);
    first.enter("Select 6 *\r7 as a", &["│ 42 │"]);
    assert!(first.leave("\x04").success());
    Shell::start(&folder).enter("\x1b[A", &["│ 42 │"]);
    let history = folder.path().join(folder.files().into_keys().next().unwrap());
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&*history), mode(history.parent().unwrap())), (0o600, 0o700));
}

#[test]
fn ctrl_c_cancels_the_line_or_the_query_but_not_the_shell() {
    let folder = with_numbers();
    Outcome::of(&mut folder.command("mkfifo", &["stalled"])).printed();
    let mut shell = Shell::start(&folder);
    shell.enter("Input 'n.csv'", &[]);
    shell.press("Select 'unfinished\r\x03");
    shell.until_ready();

    shell.press("Select * from 'stalled' tofile 'out.csv'\r");
    // This opens only once the query has opened the other end.
    let _writer = File::create(folder.path().join("stalled")).unwrap();
    shell.signal(Signal::INT);
    assert!(shell.until_ready().contains("interrupted"));
    shell.enter("Count * as c", &["│ 100 │"]);
    assert!(shell.leave("\x04").success());
    assert_eq!(folder.names(), ["home", "n.csv", "stalled"]);
}

#[test]
fn sigterm_ends_the_shell() {
    let folder = Folder::new();
    let mut shell = Shell::start(&folder);
    shell.enter("Select 1", &["Time: "]);
    shell.signal(Signal::TERM);
    assert_eq!(shell.leave("").signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn changed_files_are_read_afresh_and_earlier_effects_are_not_repeated() {
    let folder = Folder::new().with("d.csv", "1,2\n");
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    let mut shell = Shell::start(&folder);
    shell.enter("CreateColumn 'd.cols'; AddColumn 0, a, '', long", &[]);
    assert!(folder.read("d.cols").contains("0, a,"));
    write("d.cols", "1, b, , long\n0, z, , long\n");
    shell.enter("Input 'd.csv'; Select a", &["│ 1 │"]);
    shell.enter("ResetColumn 'd.cols'; Select b", &["│ 2 │"]);
    write("d.cols", "0, b, , long\n");
    write("d.csv", "3,4\n");
    shell.enter("Select b", &["│ 3 │"]);

    shell.enter("Input 'd.csv' with (columns = 'd.cols')", &[]);
    fs::remove_file(folder.path().join("d.cols")).unwrap();
    shell.enter("Select b", &["error", "1 | Select b", "an earlier line: ResetColumn 'd.cols'"]);
    shell.enter("ResetColumn; Input 'd.csv'; Select c1", &["│  4 │"]);
}

#[test]
fn piped_statements_end_where_they_would_in_a_script() {
    let script = "Input 'n.csv'\n  with (header = true)\nSelect n\n\n# Few\nwhere n < 3\norder by\nn desc\nCount *\n;Select 'a\nb' as t";
    let folder = with_numbers();
    assert_eq!(piped(&folder, script).printed(), folder.run(script).printed());
    assert_eq!(piped(&folder, "Select 1 as a\nexit\nSelect 2").printed(), "a\n1\n");
}

#[test]
fn a_failed_declaration_is_not_kept_and_errors_point_at_the_entry() {
    let failing = "Input 'absent.csv'\nInput '-'\nSet threads = 0\nAddColumn m = nn + 1\nSelect n,\n  m\n";
    let outcome = piped(&with_numbers(), &format!("Input 'n.csv'\n{failing}Count * as c"));
    outcome.assert_ends(2, &["absent.csv", "standard input holds", "`threads` must", "shell:1:15", "shell:2:3"]);
    assert_eq!(outcome.stdout, "c\n100\n");
}

#[test]
fn a_new_definition_replaces_the_old_one_for_all_that_use_it() {
    let folder = Folder::new().with("1.csv", "n\n1\n").with("2.csv", "n\n2\n");
    let first = "Param day = 1\nInput '${day}.csv'\nAddColumn a = n\nAddColumn b = a * 10\nSelect b\n";
    let script = format!("{first}Param DAY = 2\nAddColumn a = n + 1\nSelect b");
    assert_eq!(piped(&folder, &script).printed(), "b\n10\n\nb\n30\n");
    assert_eq!(folder.weir_fed(&["shell", "--param", "day=1"], &script).printed(), "b\n10\n\nb\n20\n");
}

#[test]
fn results_are_numbered_through_the_session() {
    let folder = Folder::new();
    piped(&folder, "Output 'out'\nSelect 1 as a\nSelect 2 as a").printed();
    assert_eq!([folder.read("out/result-1.csv"), folder.read("out/result-2.csv")], ["a\n1\n", "a\n2\n"]);
}

#[test]
fn a_wrong_setting_is_refused_at_the_start() {
    Folder::new().weir(&["shell", "--set", "threads=0"]).assert_ends(2, &["`threads` must be"]);
}
