//! Runs the cases in `tests/ql/*.test`, whose format `tests/ql/README.md` describes.

use crate::support::{Files, Folder, files_in, repository, sorted_lines};
use std::thread;

#[derive(Default)]
struct Case {
    title: String,
    script: String,
    args: Vec<String>,
    files: Files,
    status: i32,
    rows: String,
    in_any_order: bool,
    phrases: Vec<String>,
    written: Files,
    /// How the names begin of the files that are not compared.
    leaves: Vec<String>,
}

const PLACEHOLDERS: [(&str, &str); 9] = [
    ("<TAB>", "\t"),
    ("<CR>", "\r"),
    ("<SOH>", "\x01"),
    ("<STX>", "\x02"),
    ("<ETX>", "\x03"),
    ("<BOM>", "\u{FEFF}"),
    ("<EMPTY>", ""),
    ("<JOIN>\n", ""),
    ("<REPOSITORY>", concat!(env!("CARGO_MANIFEST_DIR"), "/../..")),
];

fn expand(body: &str) -> String {
    let line = |line: &str| match line.strip_prefix("<REPEAT ").and_then(|rest| rest.split_once('>')) {
        Some((times, line)) => {
            (1..=times.parse().unwrap()).map(|n: u32| line.replace("<N>", &n.to_string()) + "\n").collect()
        }
        None => format!("{line}\n"),
    };
    let text: String = body.trim_end().lines().map(line).collect();
    PLACEHOLDERS.iter().fold(text, |text, (placeholder, meant)| text.replace(placeholder, meant))
}

fn parse(text: &str) -> Vec<Case> {
    let (mut cases, mut files, mut prelude) = (Vec::<Case>::new(), Files::new(), String::new());
    for block in text.split("\n--- ").skip(1) {
        let (heading, body) = block.split_once('\n').unwrap_or((block, ""));
        let ((kind, detail), body) = (heading.split_once(' ').unwrap_or((heading, "")), expand(body));
        match (kind, cases.last_mut()) {
            ("file", _) => drop(files.insert(detail.into(), body.into())),
            ("prelude", _) => prelude = body,
            ("case", _) => {
                let script = format!("{prelude}{body}");
                cases.push(Case { title: detail.into(), script, files: files.clone(), ..Case::default() });
            }
            ("args", Some(case)) => case.args = body.lines().map(Into::into).collect(),
            ("rows", Some(case)) => (case.rows, case.in_any_order) = (body, detail == "in any order"),
            ("exits", Some(case)) => {
                (case.status, case.phrases) = (detail.parse().unwrap(), body.lines().map(Into::into).collect());
            }
            ("writes", Some(case)) => drop(case.written.insert(detail.into(), body.into())),
            ("leaves", Some(case)) => case.leaves.push(detail.into()),
            _ => panic!("`--- {heading}` is unknown or out of place"),
        }
    }
    cases
}

impl Case {
    /// The defaults, then splits that are shorter than a row wherever the data is small enough for that.
    fn divisions(&self) -> [String; 3] {
        let split = |least: usize| least + self.files.values().map(Vec::len).max().unwrap_or(0) / 200;
        [
            String::new(),
            format!("--set split_size={} --set reducers=3 --set threads=3", split(5)),
            format!("--set split_size={} --set reducers=7 --set threads=1", split(40)),
        ]
    }

    /// What a run did that the case does not expect.
    fn surprise(&self, division: &str) -> Option<String> {
        let folder = Folder::holding(&self.files).with("case.ql", &self.script);
        let mut expected_files = folder.files();
        expected_files.extend(self.written.clone());
        let args = ["run", "case.ql"].into_iter().chain(division.split_whitespace());
        let outcome = folder.weir(&args.chain(self.args.iter().map(String::as_str)).collect::<Vec<_>>());

        let (mut files, printed) = (folder.files(), &outcome.stdout);
        let lacking = self.leaves.iter().find(|&prefix| !files.keys().any(|name| name.starts_with(prefix)));
        for files in [&mut files, &mut expected_files] {
            files.retain(|name, _| !self.leaves.iter().any(|prefix| name.starts_with(prefix)));
        }
        let same_rows =
            if self.in_any_order { sorted_lines(printed) == sorted_lines(&self.rows) } else { *printed == self.rows };
        let odd_file =
            files.keys().chain(expected_files.keys()).find(|&name| files.get(name) != expected_files.get(name));
        let surprise = if outcome.status != Some(self.status) {
            format!("exited with {:?}, not {}", outcome.status, self.status)
        } else if !same_rows {
            format!("printed\n{printed}instead of\n{}", self.rows)
        } else if let Some(phrase) = self.phrases.iter().find(|phrase| !outcome.stderr.contains(*phrase)) {
            format!("did not say {phrase:?}")
        } else if let Some(prefix) = lacking {
            format!("left nothing that begins with {prefix}")
        } else {
            let name = odd_file?;
            format!("left {name} as {:?}", files.get(name).map(|bytes| String::from_utf8_lossy(bytes)))
        };
        Some(format!("{} [{division}]: {surprise}\n{}", self.title, outcome.stderr))
    }
}

fn failures(name: &str, text: &[u8]) -> Vec<String> {
    let cases = parse(str::from_utf8(text).unwrap());
    assert!(!cases.is_empty(), "{name} has no case");
    let first_surprise = |case: &Case| case.divisions().iter().find_map(|division| case.surprise(division));
    cases.iter().filter_map(first_surprise).map(|surprise| format!("{name}: {surprise}")).collect()
}

#[test]
fn every_case_gives_what_it_expects_however_the_work_is_divided() {
    let files = files_in(&repository().join("tests/ql"));
    let failures: Vec<_> = thread::scope(|scope| {
        let tests = files.iter().filter(|(name, _)| name.ends_with(".test"));
        let runs: Vec<_> = tests.map(|(name, text)| scope.spawn(|| failures(name, text))).collect();
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{} cases failed:\n\n{}", failures.len(), failures.join("\n"));
}
