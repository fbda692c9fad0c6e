//! `weir udf`, and the example functions that come with scripts.

use crate::support::{Folder, Outcome, WEIR, files_in, repository};
use std::{env, fs, os::unix::fs::PermissionsExt};

pub fn udf_examples() -> Folder {
    Folder::holding(&files_in(&repository().join("examples/udf")))
}

fn with_project(name: &str) -> Folder {
    let folder = Folder::new();
    folder.weir(&["udf", "new", name]).assert_ends(0, &["cargo test", "weir udf build"]);
    folder
}

#[test]
fn a_new_project_holds_every_file_of_the_sdk() {
    let folder = with_project("hello");
    for part in ["guest/sdk", "guest/sdk-macros"] {
        let copy = files_in(&folder.path().join("hello/weir-sdk").join(part));
        assert!(copy == files_in(&repository().join(part)), "embed all of {part} in host/cli/src/udf/sdk.rs");
    }
    assert!(folder.read("hello/weir-sdk/wit/udf.wit").contains("world udf"));
}

#[test]
fn a_python_or_javascript_project_holds_every_file_of_its_sdk() {
    for (language, copy, source) in
        [("python", "weir_udf", "guest/sdk-python/weir_udf"), ("js", "weir-sdk", "guest/sdk-js")]
    {
        let folder = Folder::new();
        folder.weir(&["udf", "new", ".", "--lang", language]).printed();
        let (mut copy, mut source) = (files_in(&folder.path().join(copy)), files_in(&repository().join(source)));
        assert!(copy.remove("wit/udf.wit").is_some());
        source.retain(|name, _| !name.contains("__pycache__"));
        assert!(copy == source, "embed all of the {language} SDK in host/cli/src/udf/sdk.rs");
    }
}

#[test]
fn any_folder_gives_a_package_name() {
    for (name, package) in [("a/My logs-2", "my_logs_2"), ("3d", "udf_3d"), ("流量", "udf"), ("std", "udf_std")] {
        assert!(with_project(name).read(&format!("{name}/Cargo.toml")).contains(&format!("name = \"{package}\"")));
    }
}

#[test]
fn new_leaves_what_exists_alone() {
    let folder = Folder::new().with("mine/notes", "keep");
    folder.weir(&["udf", "new", "mine"]).assert_ends(2, &["mine is not empty"]);
    folder.weir(&["udf", "new", "mine/notes"]).assert_ends(2, &["cannot use mine/notes"]);
    assert_eq!(folder.files().len(), 1);
}

#[test]
fn build_says_what_is_missing_and_how_to_get_it() {
    let folder = with_project("hello").with("rustc", "#!/bin/sh\necho no-such-folder\n");
    fs::set_permissions(folder.path().join("rustc"), PermissionsExt::from_mode(0o755)).unwrap();
    let build = |rustc| Outcome::of(folder.command(WEIR, &["udf", "build", "hello"]).env("RUSTC", rustc));
    build("./rustc").assert_ends(1, &["rustup target add wasm32-unknown-unknown", "rust-std-wasm32-unknown-unknown"]);
    build("./absent").assert_ends(1, &["cannot run", "rustup.rs"]);
    folder.weir(&["udf", "build", "nowhere"]).assert_ends(2, &["no Cargo.toml in nowhere"]);
}

#[test]
fn build_refreshes_only_the_sdk_files_that_differ() {
    let (stale, fresh) = ("hello/weir-sdk/wit/udf.wit", "hello/weir-sdk/guest/sdk/src/lib.rs");
    let folder = with_project("hello").with(stale, "old");
    let modified = || folder.path().join(fresh).metadata().unwrap().modified().unwrap();
    let before = modified();
    Outcome::of(folder.command(WEIR, &["udf", "build", "hello"]).env("RUSTC", "./absent")).assert_ends(1, &[]);
    assert!(folder.read(stale).contains("world udf"));
    assert_eq!(modified(), before);
}

#[test]
fn inspect_lists_a_component_and_refuses_other_files() {
    let folder = udf_examples();
    let listed = folder.weir(&["udf", "inspect", "words.wasm"]);
    assert!(listed.printed().contains("aggregate  longest(text string) -> string\n           The text with the most"));
    for file in ["absent.wasm", "agents/rules.csv"] {
        folder.weir(&["udf", "inspect", file]).assert_ends(2, &[&format!("cannot use {file}")]);
    }
}

#[test]
fn clicks_are_cut_into_visits() {
    let visits = "\
user,began,ended,clicks,first_page,last_page
ann,2026-03-02 09:00:00,2026-03-02 09:34:00,3,/,/cart
ann,2026-03-02 13:10:00,2026-03-02 13:10:00,1,/orders,/orders
bo,2026-03-02 09:02:00,2026-03-02 09:02:00,1,/sale,/sale
bo,2026-03-02 09:33:00,2026-03-02 09:35:00,2,/sale,/hats
cy,2026-03-02 23:55:00,2026-03-03 00:05:00,2,/,/help
";
    assert_eq!(udf_examples().weir(&["run", "visits/report.ql"]).printed(), visits);
}

#[test]
fn agents_are_parsed_by_the_rules_in_a_file() {
    let agents = "\
browser,version,system,device,requests
Chrome,131,Windows,desktop,2
Chrome,129,Android,tablet,1
Edge,130,Windows,desktop,1
Firefox,133,Linux,desktop,1
Googlebot,2,,robot,1
Safari,17,iOS,phone,1
,,,,1
";
    let (folder, run) = (udf_examples(), ["run", "agents/report.ql"]);
    assert_eq!(folder.weir(&run).printed(), agents);
    let broken = folder.with("agents/rules.csv", "field,name,pattern\nbrowser,Odd,(\n");
    broken.weir(&run).assert_ends(1, &["parse_agent", "line 2 of the rules"]);
}

const TROUBLED: &str = r#"
#[weir_udf::scalar]
fn halve(n: i64) -> Result<i64, String> {
    eprintln!("halving {n}");
    std::println!("still at {n}");
    assert!(n >= 0, "below zero");
    if n % 2 == 0 { Ok(n / 2) } else { Err(format!("{n} is odd")) }
}"#;

const MISTYPED: &str = "
#[weir_udf::scalar]
fn small(n: u16) -> i64 { n.into() }
#[weir_udf::mapper]
fn unpaired(n: i64) -> Vec<i64> { vec![n] }";

#[test]
#[ignore = "needs the wasm target, in the usual rustc or in WASM_RUSTC"]
fn a_project_outside_the_checkout_is_tested_built_and_called() {
    let (outside, folder) = (tempfile::tempdir().unwrap(), Folder::new());
    let project = outside.path().join("my functions");
    let path = project.to_str().unwrap();
    folder.weir(&["udf", "new", path]).printed();
    assert!(Outcome::of(folder.command("cargo", &["test"]).current_dir(&project)).printed().contains("1 passed"));

    let rustc = env::var_os("WASM_RUSTC").unwrap_or("rustc".into());
    let build = || Outcome::of(folder.command(WEIR, &["udf", "build", path]).env("RUSTC", &rustc));
    let call = |call: &str| folder.run(&format!("LoadUdf \"my_functions.wasm\"; Select {call} as x"));
    assert!(build().printed().contains("greet(name string) -> string"));
    assert_eq!(call("greet('Ada')").printed(), "x\nHello Ada\n");

    let build_from = |source: &str| {
        fs::write(project.join("src/lib.rs"), source).unwrap();
        build()
    };
    build_from(TROUBLED).printed();
    build_from("").assert_ends(2, &["it has no functions"]);
    build_from(MISTYPED)
        .assert_ends(1, &["QL has no type for `u16`", "a mapper gives `(key, value)` pairs, not `i64`"]);
    assert_eq!(folder.names(), ["my_functions.wasm"]);
    call("halve(4)").assert_ends(0, &["halving 4", "still at 4"]);
    call("halve(3)").assert_ends(1, &["halve", "3 is odd"]);
    call("halve(-2)").assert_ends(1, &["halve", "below zero", "src/lib.rs:6"]);
}

#[test]
fn the_code_in_the_guides_is_that_of_the_examples() {
    let sources: Vec<_> =
        udf_examples().files().into_values().filter_map(|file| String::from_utf8(file).ok()).collect();
    for (page, language) in [("udfs", "rust"), ("python", "python"), ("javascript", "js")] {
        let guide = fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap();
        let fence = format!("```{language}\n");
        let snippets: Vec<_> = guide.split(&fence).skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!snippets.is_empty());
        snippets.iter().for_each(|snippet| assert!(sources.iter().any(|source| source.contains(snippet)), "{snippet}"));
    }
}
