//! Functions in Python and JavaScript. These tests install each language's tools from its registry, as a user does.

mod failures;
mod project;
mod twins;

use crate::support::{Folder, Outcome, numbers};
use project::{JS, Language, PYTHON};

const LANGUAGES: [&Language; 2] = [&PYTHON, &JS];

impl Language {
    /// Runs a script that has all the functions of `tests/udf/NAME`.
    fn run(&self, folder: &Folder, script: &str) -> Outcome {
        folder.run(&format!("LoadUdf '{}'; {script}", self.component().display()))
    }

    fn select(&self, values: &str) -> Outcome {
        self.run(&Folder::new(), &format!("Select {values} as x"))
    }
}

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn packages_from_the_registries_are_bundled() {
    for language in LANGUAGES {
        assert_eq!(language.select("with_package(120000)").printed(), "x\n2 minutes\n");
    }
}

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn what_is_printed_reaches_the_log() {
    for language in LANGUAGES {
        let outcome = language.select("noisy(3)");
        assert_eq!((outcome.printed(), &outcome.stderr[..]), ("x\n3\n", "noisy: saw 3\n"));
    }
}

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn the_time_and_random_numbers_are_the_same_in_every_run() {
    for language in LANGUAGES {
        let [first, second] = [(); 2].map(|()| language.select("chance()"));
        assert!(first.printed().starts_with("x\n1970 0."), "{}", first.stdout);
        assert_eq!(first.stdout, second.printed());
    }
}

/// One instance takes and gives a hundred megabytes. The rows are long in the file, so that a batch has few of them.
#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn arguments_and_results_are_freed() {
    let rows = format!("{}\n", "x".repeat(1000)).repeat(100_000);
    let folder = Folder::new().with("in.txt", rows);
    let script = "Set udf_memory = 64MiB; Set threads = 1; Set split_size = 1GiB
        Process sum(length(site(line))) as x from 'in.txt' with (format = 'lines')";
    for language in LANGUAGES {
        assert_eq!(language.run(&folder, script).printed(), "x\n100000000\n");
    }
}

#[test]
#[ignore = "needs Python and its registry"]
fn python_s_times_need_a_zone_and_its_decimals_are_rounded() {
    assert_eq!(PYTHON.select("parsed('2020 +0100', '%Y %z')").printed(), "x\n2019-12-31 23:00:00\n");
    PYTHON.select("parsed('2020', '%Y')").assert_ends(1, &["without a zone"]);
    assert_eq!(PYTHON.select("rounded('1.005') as y, rounded('-1.005')").printed(), "y,x\n1.01,-1.01\n");
    PYTHON.select("rounded('99.995')").assert_ends(1, &["99.995, which does not fit decimal(4,2)"]);
}

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn each_row_has_its_own_copy_of_a_constant() {
    let folder = Folder::new().with("in.csv", numbers(3));
    for language in LANGUAGES {
        assert_eq!(language.run(&folder, "Select pushed('[7]', n) as x from 'in.csv'").printed(), "x\n2\n2\n2\n");
    }
}

#[test]
#[ignore = "needs Node.js and its registry"]
fn javascript_decodes_any_view_of_bytes() {
    assert_eq!(JS.select("middle('(é)')").printed(), "x\né\n");
}
