//! Runs the manual's examples in a copy of `examples/traffic`, or of the example that their page names.
//!
//! A `ql` block is a script, and an `output` block right after it is all that it prints. A `console` block is commands,
//! each after `$ `, with all that they print.

use crate::{
    support::{Folder, Outcome, WEIR, files_in, repository},
    udf_tools::udf_examples,
};
use std::{fs, path::Path};

fn example(name: &str) -> Folder {
    let mut files = files_in(&repository().join("examples").join(name));
    // Someone may have run it in place.
    files.retain(|name, _| !name.contains("weir-warehouse/"));
    Folder::holding(&files)
}

fn folder_for(page: &str) -> Folder {
    match page {
        "docs/udfs.md" => udf_examples(),
        "docs/json.md" | "docs/logs.md" | "docs/protobuf.md" | "docs/tables.md" => example("shop"),
        "docs/cookbook.md" => example(""),
        _ => example("traffic"),
    }
}

/// Each page's path and text.
fn pages() -> Vec<(String, String)> {
    let docs = files_in(&repository().join("docs")).into_keys().filter(|name| name.ends_with(".md"));
    let paths = docs.map(|name| format!("docs/{name}")).chain(["README.md".into()]);
    paths.map(|path| (path.clone(), fs::read_to_string(repository().join(path)).unwrap())).collect()
}

/// Each fenced block's language and text.
fn blocks(page: &str) -> Vec<(&str, String)> {
    let fenced = page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.map(|(language, text)| (language, format!("{text}\n"))).collect()
}

#[test]
fn the_scripts_print_what_the_manual_shows() {
    let mut scripts = 0;
    for (path, page) in pages() {
        let blocks = blocks(&page);
        for (at, (_, script)) in blocks.iter().enumerate().filter(|(_, (language, _))| *language == "ql") {
            let shown = blocks.get(at + 1).filter(|(language, _)| *language == "output").map_or("", |(_, text)| text);
            assert_eq!(folder_for(&path).run(script).printed(), shown, "in {path}:\n{script}");
            scripts += 1;
        }
    }
    assert!(scripts > 0);
}

#[test]
fn the_commands_print_what_the_manual_shows() {
    let mut commands = 0;
    for (path, page) in pages() {
        for (_, transcript) in blocks(&page).iter().filter(|(language, _)| *language == "console") {
            let folder = folder_for(&path);
            for step in transcript.strip_prefix("$ ").unwrap().split("\n$ ") {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let shell = format!("exec 2>&1; weir() {{ \"$0\" \"$@\"; }}; {command}");
                let outcome = Outcome::of(&mut folder.command("sh", &["-c", &shell, WEIR]));
                assert_eq!(outcome.stdout.trim_end(), shown.trim_end(), "in {path}: {command}");
                commands += 1;
            }
        }
    }
    assert!(commands > 0);
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    for (path, _) in pages().iter().filter(|(path, _)| Path::new(path).starts_with("docs")) {
        assert!(readme.contains(&format!("]({path})")), "{path}");
    }
}

#[test]
fn the_example_prints_four_results_and_writes_no_file() {
    let folder = example("traffic");
    let (before, outcome) = (folder.files(), folder.weir(&["run", "report.ql"]));
    let lines: Vec<_> = outcome.printed().split("\n\n").map(|result| result.lines().count()).collect();
    assert_eq!((lines, &outcome.stderr[..]), (vec![6, 5, 4, 4], ""));
    assert!(folder.files() == before);
}
