//! On a terminal, results are tables.

use crate::support::{Folder, Outcome, WEIR, numbers};
use rustix::{
    fs::{Mode, OFlags, open},
    io::{FdFlags, fcntl_setfd},
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
    termios::{Winsize, tcsetwinsize},
};
use std::{fs::File, io::Read, process::Command};

/// The side that a user would see and type at, and the side that a program is given.
pub fn open_terminal() -> (File, File) {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    fcntl_setfd(&screen, FdFlags::CLOEXEC).and_then(|()| grantpt(&screen)).and_then(|()| unlockpt(&screen)).unwrap();
    tcsetwinsize(&screen, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = open(ptsname(&screen, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
    (screen.into(), terminal.into())
}

fn on_terminal(data: &str, script: &str) -> String {
    let (shown, outcome) = in_terminal(&Folder::new().with("data.csv", data), &["run", "-e", script]);
    outcome.printed();
    shown
}

fn in_terminal(folder: &Folder, args: &[&str]) -> (String, Outcome) {
    shown_on_terminal(folder.command(WEIR, args))
}

pub fn shown_on_terminal(mut command: Command) -> (String, Outcome) {
    let (mut screen, terminal) = open_terminal();
    let child = command.stdout(terminal).spawn().unwrap();
    // It holds the terminal open.
    drop(command);
    let mut shown = Vec::new();
    // Linux reports the closing of the other end as an error.
    screen.read_to_end(&mut shown).ok();
    (String::from_utf8(shown).unwrap().replace("\r\n", "\n"), child.wait_with_output().unwrap().into())
}

#[test]
fn a_table_aligns_numbers_right_and_text_left() {
    let table = "\
┌──────┬───────┐
│ app  ┆ flows │
╞══════╪═══════╡
│ dns  ┆     7 │
│ 视频 ┆  1200 │
└──────┴───────┘
";
    assert_eq!(on_terminal("app,flows\ndns,7\n视频,1200\n", "Select * from 'data.csv'"), table);
}

#[test]
fn a_long_table_is_cut_and_says_so() {
    let shown = on_terminal(&numbers(1500), "Select n from 'data.csv'");
    assert!(shown.contains(" 100 │") && !shown.contains("101") && shown.contains("The first 100 of 1500 rows"));
}

#[test]
fn a_wide_table_drops_the_columns_that_do_not_fit_and_says_so() {
    let data = format!("a,b,c,d,e,f,g,h,i,j\n{}\n", ["2026-03-02 08:00:00"; 10].join(","));
    let shown = on_terminal(&data, "Select * from 'data.csv'");
    assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
    assert!(shown.contains("│ 2026-03-02 08:00:00 ┆") && shown.contains("The first 3 of 10 columns"), "{shown}");
}

#[test]
fn control_characters_in_data_do_not_reach_the_terminal() {
    let shown = on_terminal("n,note\n1,\"a\x1b[2Jb\tc\nd\"\n", "Select * from 'data.csv'");
    assert!(!shown.contains(['\x1b', '\t']) && shown.lines().count() == 5, "{shown:?}");
}

#[test]
fn nor_do_they_in_any_format_name_or_message() {
    const CONTROLS: [char; 5] = ['\x1b', '\x07', '\x08', '\r', '\u{9b}'];
    let odd = format!("mark{}", String::from_iter(CONTROLS));
    let folder = Folder::new()
        .with("data.csv", format!("n,\"{odd}\"\n1,\"{odd}\"\n"))
        .with("short.csv", format!("n,m\n1,2\n3,4\n\"{odd}\"\n"))
        .with(&format!("named/{odd}.csv"), "A title\n\nn,m\n1,2\n3,4\n5\n")
        .with("keys.jsonl", serde_json::json!({ &odd: { &odd: 1 }, "o": { &odd: 1 } }).to_string());
    let formats = ["table", "csv", "tsv", "json", "jsonl", "markdown"];
    let printing = formats.map(|format| vec!["run", "--format", format, "-e", "Select * from 'data.csv'"]);
    let others = [
        "Select nope from 'data.csv'",
        "Select * from 'short.csv'",
        "Select * from 'short.csv' with (on_error = 'skip')",
        "Select * from 'named'",
        "Select * from 'named' with (on_error = 'skip')",
        "Select o.nope from 'keys.jsonl'",
        "Select o + 1 from 'keys.jsonl'",
        "Describe 'keys.jsonl'",
    ];
    let commands = [vec!["describe", "data.csv"], vec!["explain", "-e", "Select * from 'keys.jsonl'"]];
    for args in printing.into_iter().chain(others.map(|script| vec!["run", "-e", script])).chain(commands) {
        let (shown, outcome) = in_terminal(&folder, &args);
        let all = shown + &outcome.stderr;
        assert!(all.contains("mark") && !all.contains(CONTROLS), "{args:?}: {all:?}");
    }
}
