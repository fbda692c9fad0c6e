//! Reads user agents by rules that come from a file, so that a new browser needs no new build.
//!
//! After its header, each line of the file is `field,name,pattern`. The pattern is the rest of the line, commas and
//! all. For each field the first rule that matches wins, and a browser's first group is its version.

use regex_lite::Regex;
use std::{cell::RefCell, collections::HashMap};
use weir_udf::{Prepare, Record};

const MOST_REMEMBERED_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, Default, PartialEq, Record)]
struct Agent {
    browser: Option<String>,
    version: Option<String>,
    system: Option<String>,
    device: Option<String>,
}

/// The browser, version, system and device of a user agent; no row if no rule matches.
#[weir_udf::table]
fn parse_agent(text: &str, #[prepared] rules: &Rules) -> Option<Agent> {
    let agent = rules.memory.borrow_mut().recall(text, || rules.apply(text));
    (agent != Agent::default()).then_some(agent)
}

struct Rule {
    name: String,
    pattern: Regex,
}

#[derive(Default)]
struct Rules {
    browsers: Vec<Rule>,
    systems: Vec<Rule>,
    devices: Vec<Rule>,
    memory: RefCell<Memory>,
}

impl Prepare for Rules {
    fn prepare(bytes: &[u8]) -> Result<Rules, String> {
        let (mut rules, text) = (Rules::default(), str::from_utf8(bytes).map_err(|_| "the rules are not UTF-8")?);
        for (number, line) in (1..).zip(text.lines()).skip(1).filter(|(_, line)| !line.is_empty()) {
            rules.add(line).map_err(|cause| format!("line {number} of the rules: {cause}"))?;
        }
        Ok(rules)
    }
}

impl Rules {
    fn add(&mut self, line: &str) -> Result<(), String> {
        let [field, name, pattern] = line.splitn(3, ',').collect::<Vec<_>>()[..] else {
            return Err("write it as field,name,pattern".into());
        };
        let rules = match field {
            "browser" => &mut self.browsers,
            "system" => &mut self.systems,
            "device" => &mut self.devices,
            _ => return Err(format!("`{field}` is not browser, system or device")),
        };
        rules.push(Rule { name: name.into(), pattern: Regex::new(pattern).map_err(|error| error.to_string())? });
        Ok(())
    }

    fn apply(&self, text: &str) -> Agent {
        let [browser, system, device] = [&self.browsers, &self.systems, &self.devices]
            .map(|rules| rules.iter().find(|rule| rule.pattern.is_match(text)));
        let version = browser.and_then(|rule| Some(rule.pattern.captures(text)?.get(1)?.as_str().into()));
        let name = |rule: Option<&Rule>| rule.map(|rule| rule.name.clone());
        Agent { browser: name(browser), version, system: name(system), device: name(device) }
    }
}

/// A log repeats a few agents, and a look-up costs far less than the patterns.
#[derive(Default)]
struct Memory {
    agents: HashMap<String, Agent>,
    bytes: usize,
}

impl Memory {
    fn recall(&mut self, text: &str, parse: impl FnOnce() -> Agent) -> Agent {
        if let Some(known) = self.agents.get(text) {
            return known.clone();
        }
        if self.bytes > MOST_REMEMBERED_BYTES {
            *self = Memory::default();
        }
        self.bytes += text.len() + size_of::<Agent>();
        self.agents.entry(text.into()).or_insert(parse()).clone()
    }
}

#[test]
fn the_first_rule_that_matches_wins() {
    let rules = Rules::prepare(include_bytes!("../rules.csv")).unwrap();
    let edge = parse_agent("(Windows NT 10.0) Chrome/131.0 Safari/537.36 Edg/130.0", &rules).unwrap();
    assert_eq!((edge.browser.as_deref(), edge.version.as_deref()), (Some("Edge"), Some("130")));
    assert_eq!(parse_agent("-", &rules), None);
}

#[test]
fn a_bad_rule_is_reported_with_its_line() {
    for rule in ["browser,Odd,(", "colour,Red,red", "browser"] {
        let error = Rules::prepare(format!("field,name,pattern\n\n{rule}").as_bytes()).err().unwrap();
        assert!(error.starts_with("line 3 of the rules"), "{error}");
    }
}
