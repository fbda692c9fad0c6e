//! `docs/functions.md` is made from the function table, and every example in the table is run.

use crate::support::{Folder, repository};
use std::{env, fs};
use weir_kernels::functions::{AGGREGATES, Doc, FAMILIES};

const REWRITE: &str = "WEIR_REWRITE_DOCS";
const INTRODUCTION: &str = "\
# Functions and operators

<!-- Made from the function table by tests/function_page.rs. Edit the table, not this page. -->

A NULL argument gives NULL unless the entry says otherwise, and aggregates pass over NULLs. Places in text count
characters, from 1. `and`, `or`, `between`, `case`, `if`, `coalesce`, `nullif` and `avg` are described in
[the language](language.md#expressions), and `now()` and `today()` in [Times](times.md#the-present).
";

fn sections() -> Vec<(&'static str, Vec<Doc>)> {
    let scalars = FAMILIES.iter().map(|(title, functions)| {
        (*title, functions.iter().map(|function| function.doc).filter(|doc| !doc.usage.is_empty()).collect())
    });
    scalars.chain([("Aggregates", AGGREGATES.iter().map(|aggregate| aggregate.doc).collect())]).collect()
}

fn page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (title, docs) in sections() {
        page += &format!("\n## {title}\n\n| usage | meaning | example | result |\n| --- | --- | --- | --- |\n");
        for Doc { usage, about, example: (example, result), .. } in docs {
            let result = if result.is_empty() { "NULL".into() } else { format!("`{result}`") };
            let cells = [format!("`{usage}`"), about.into(), format!("`{example}`"), result];
            page += &format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
        }
    }
    page
}

#[test]
fn the_page_matches_the_function_table() {
    let path = repository().join("docs/functions.md");
    if env::var_os(REWRITE).is_some() {
        fs::write(&path, page()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page(), "run `{REWRITE}=1 cargo test function_page`");
}

#[test]
fn every_example_gives_its_result() {
    let folder = Folder::new();
    for Doc { example: (example, result), .. } in sections().into_iter().flat_map(|(_, docs)| docs) {
        assert_eq!(folder.run(&format!("Select {example} as x")).printed(), format!("x\n{result}\n"), "{example}");
    }
}
