//! Projects, from `weir udf new` to a component. The tools are slow, so the other tests share one in each language.

use super::LANGUAGES;
use crate::support::{Folder, Outcome, WEIR, files_in, repository};
use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};
use tempfile::TempDir;

pub struct Language {
    /// As `--lang` takes it, and as its folder in `tests/udf` is called.
    name: &'static str,
    extension: &'static str,
    example: &'static str,
    /// Commands to run in the project.
    test: &'static str,
    add_package: &'static str,
    component: LazyLock<PathBuf>,
}

pub static PYTHON: Language = Language {
    name: "python",
    extension: "py",
    example: "examples/udf/python/functions.py",
    test: ".venv/bin/python -m unittest test_functions.Greeting",
    add_package: ".venv/bin/pip install humanize==4.17.0",
    component: LazyLock::new(|| PYTHON.build_shared()),
};

pub static JS: Language = Language {
    name: "js",
    extension: "js",
    example: "examples/udf/javascript/functions.js",
    test: "node --test functions.test.js",
    add_package: "npm install ms@2.1.3",
    component: LazyLock::new(|| JS.build_shared()),
};

impl Language {
    pub fn component(&self) -> &Path {
        &self.component
    }

    fn build_shared(&self) -> PathBuf {
        let project = Project::new(self);
        project.shell(self.add_package);
        project.write(&format!("example.{}", self.extension), fs::read(repository().join(self.example)).unwrap());
        for (name, source) in files_in(&repository().join("tests/udf").join(self.name)) {
            project.write(&name, source);
        }
        project.build().printed();
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.wasm", self.name));
        fs::rename(project.here.path().join("my_functions.wasm"), &kept).unwrap();
        kept
    }
}

/// It lies outside the checkout, and has its tools.
struct Project {
    here: Folder,
    path: PathBuf,
    _outside: TempDir,
}

impl Project {
    fn new(language: &Language) -> Project {
        let outside = tempfile::tempdir().unwrap();
        let project = Project { here: Folder::new(), path: outside.path().join("my functions"), _outside: outside };
        project.here.weir(&["udf", "new", project.path.to_str().unwrap(), "--lang", language.name]).printed();
        let refused = Outcome::of(project.here.command(WEIR, &["udf", "build"]).arg(&project.path).env("PATH", ""));
        refused.assert_ends(1, &["is not installed"]);
        project.shell(refused.stderr.lines().find_map(|line| line.split_once("hint: run: ")).unwrap().1);
        project
    }

    fn shell(&self, command: &str) {
        Outcome::of(self.here.command("sh", &["-c", command]).current_dir(&self.path)).printed();
    }

    fn write(&self, name: &str, source: impl AsRef<[u8]>) {
        fs::write(self.path.join(name), source).unwrap();
    }

    fn build(&self) -> Outcome {
        self.here.weir(&["udf", "build", self.path.to_str().unwrap()])
    }
}

/// For each language, sources that must not build, with what is said of them.
const MISTAKES: [&[(&str, &[&str])]; 2] = [
    &[(
        "import weir_udf\n@weir_udf.scalar\ndef odd(n: set[int]) -> int: ...",
        &["the scalar `odd` cannot be used", "QL has no type for `set[int]`"],
    ), (
        "import weir_udf\n@weir_udf.aggregate\nclass Distinct:\n n: int = 0\n seen = set()\n \
         def add(self, value: str) -> None: ...\n def merge(self, other) -> None: ...\n def finish(self) -> int: ...",
        &["all groups would share `seen`"],
    )],
    &[
        ("export const plain = () => 1;", &["there are no functions"]),
        (
            "import { aggregate, int } from 'weir-udf';
             aggregate({ takes: [], state: { n: int }, gives: int }, class { #n; add() { this.#n++ } merge() {} finish() {} });",
            &["private field would be lost"],
        ),
        ("import { json, scalar } from 'weir-udf'; scalar({ takes: [], gives: json }, async () => 1);", &["cannot be `async`"]),
        ("import 'node:fs';", &["Could not resolve \"node:fs\"", "functions.js:1"]),
        (
            "import { scalar } from 'weir-udf';\nexport const odd = scalar({ takes: [], gives: 'long' }, () => 1);",
            &["`long` is not a type", "functions.js:2"],
        ),
    ],
];

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn a_new_project_is_tested_built_and_called_and_a_mistake_in_it_is_named() {
    for (language, mistakes) in LANGUAGES.into_iter().zip(MISTAKES) {
        let project = Project::new(language);
        project.shell(language.test);
        assert!(project.build().printed().contains("greet(name string) -> string\n           A greeting for someone."));
        for (source, phrases) in mistakes {
            project.write(&format!("functions.{}", language.extension), source);
            project.build().assert_ends(1, &[phrases, &["did not build"][..]].concat());
        }
        let greeting = project.here.run("LoadUdf 'my_functions.wasm'; Select greet('Ada') as x");
        assert_eq!(greeting.printed(), "x\nHello Ada\n");
    }
}
