//! Functions that go wrong, or that reach for what they may not have.

use super::{JS, LANGUAGES, PYTHON};
use crate::support::{Folder, Outcome, WEIR, numbers};
use std::{io::ErrorKind, net::TcpListener};

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn an_exception_shows_the_row_the_function_and_its_traceback() {
    let folder = Folder::new().with("in.csv", "n\n2\n3\n");
    let python = [
        "failed: ValueError: 3 is odd",
        "File \"mirror.py\", line",
        ", in half\n",
        ", in checked\n",
        "raise ValueError(f\"{number} is odd\")",
    ];
    let js = ["failed: RangeError: 3 is odd", "at checked (mirror.js:", "at half (mirror.js:"];
    for (language, phrases) in [(&PYTHON, &python[..]), (&JS, &js)] {
        let outcome = language.run(&folder, "Select half(n) from 'in.csv'");
        outcome.assert_ends(1, &[&["in.csv:3: the function `half`"], phrases].concat());
    }
    PYTHON.select("attempt('import', 'wave')").assert_ends(1, &["No module named 'wave'", "import it at the top"]);
}

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn loops_hogs_and_exits_are_stopped() {
    for language in LANGUAGES {
        for endless in ["loop", "sleep"] {
            let script = format!("Set udf_timeout = 300ms; Select attempt('{endless}', '')");
            language.run(&Folder::new(), &script).assert_ends(1, &["`attempt` ran longer than its limit of 300ms"]);
        }
        language.select("attempt('hog', '')").assert_ends(1, &["`attempt` needs more memory than its limit"]);
        language.select("attempt('exit', '')").assert_ends(1, &["`attempt` failed"]);
    }
    PYTHON.select("attempt('recursion', '')").assert_ends(1, &["`attempt` failed: RecursionError"]);
    JS.select("attempt('recursion', '')").assert_ends(1, &["`attempt` needs a deeper stack"]);
}

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn files_sockets_and_the_environment_are_out_of_reach() {
    let (folder, listener) = (Folder::new().with("private.txt", "hidden"), TcpListener::bind("127.0.0.1:0").unwrap());
    let file = folder.path().join("private.txt").display().to_string();
    let port = listener.local_addr().unwrap().port().to_string();
    for (what, target, in_python) in [
        ("read", "private.txt", "FileNotFoundError"),
        ("read", &file, "FileNotFoundError"),
        ("write", &file, "FileNotFoundError"),
        ("connect", &port, "PermissionError"),
        ("environment", "PRIVATE", "KeyError"),
    ] {
        for (language, error) in [(&PYTHON, in_python), (&JS, "ReferenceError")] {
            let script = format!("LoadUdf '{}'; Select attempt('{what}', '{target}')", language.component().display());
            let outcome = Outcome::of(folder.command(WEIR, &["run", "-e", &script]).env("PRIVATE", "hidden"));
            outcome.assert_ends(1, &[&format!("the function `attempt` failed: {error}")]);
            assert!(!(outcome.stdout + &outcome.stderr).contains("hidden"));
        }
    }
    assert_eq!(folder.read("private.txt"), "hidden");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn a_value_is_never_changed_to_fit() {
    let folder = Folder::new().with("in.csv", numbers(20_000));
    for language in LANGUAGES {
        for which in ["int", "long", "fraction", "text", "pair"] {
            language.select(&format!("misfit('{which}')")).assert_ends(1, &["`misfit` failed", "it gave"]);
        }
        for text in ["1.2.3", "1.2.3.256", "01.2.3.4", "1::2::3", "1:2:3:4:5:6:7", "1:2:3:4::5:6:7:8", "abcd", ""] {
            language.select(&format!("address('{text}')")).assert_ends(1, &["`address` failed"]);
        }
        language.select("total('[1,null]')").assert_ends(1, &["`total` failed", "holds a NULL long"]);
        let rows = language.run(&folder, "Select x from 'in.csv' lateral view unlisted(parity) t as x");
        rows.assert_ends(1, &["it must yield its rows"]);
        let merged = language.run(&folder, "Set split_size = 64KiB; Process forgetful(n) from 'in.csv'");
        merged.assert_ends(1, &[".lost` would be lost when states merge"]);
    }
    JS.select("promised_json()").assert_ends(1, &["JSON has no Promise"]);
    JS.select("promised_struct()").assert_ends(1, &["`promised_struct` failed", "it gave"]);
}
