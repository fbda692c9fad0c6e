//! `like` and `rlike`. The planner makes `ilike` a `like` of small letters.

use super::{Call, Function, Kernel, by_row, doc, kernel, takes, text::two_texts, unary_kernel};
use crate::{
    Result,
    column::{Column, Texts},
    search::{Searcher, unusable},
    values::text::Text,
};
use regex::bytes::Regex;
use std::cell::RefCell;
use weir_spec::{Fault, Type};

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc(
            "like",
            "text [not] like pattern [escape 'c']",
            "Whether all of it matches; `%` is any text and `_` any character. `ilike` ignores case.",
            ("'video_1' like 'v%_1'", "true"),
        ),
        signature: |args| takes(args, &[Type::String, Type::String, Type::String], 1, Type::Bool),
        prepare: |call| {
            let escape = call.constant_text(2).and_then(|escape| escape.chars().next());
            prepare(call, move |pattern| like(pattern, escape))
        },
    },
    Function {
        doc: doc(
            "rlike",
            "text [not] rlike regex",
            "Whether the regular expression matches anywhere in it.",
            ("'item/417' rlike '\\d{3}'", "true"),
        ),
        signature: two_texts,
        prepare: |call| prepare(call, Matcher::regex),
    },
];

enum Matcher {
    /// What a pattern has between its `%` signs.
    Pieces(Vec<Texts>),
    Regex(Box<RefCell<Searcher>>),
}

pub fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| unusable(pattern, &error))
}

fn like(pattern: &str, escape: Option<char>) -> Result<Matcher> {
    let (mut pieces, mut expression, mut needs_regex) = (vec![String::new()], String::from("(?s)^"), false);
    let mut chars = pattern.chars();
    while let Some(next) = chars.next() {
        match if Some(next) == escape { Err(chars.next().unwrap_or(next)) } else { Ok(next) } {
            Ok('%') => {
                pieces.push(String::new());
                expression += ".*";
            }
            Ok('_') => {
                needs_regex = true;
                expression += ".";
            }
            Ok(plain) | Err(plain) => {
                pieces.last_mut().expect("there is always a piece").push(plain);
                expression += &regex::escape(plain.encode_utf8(&mut [0; 4]));
            }
        }
    }
    if needs_regex {
        return Matcher::regex(&(expression + "$"));
    }
    Ok(Matcher::Pieces(pieces.iter().map(|piece| Texts::repeat(piece.as_bytes(), 1)).collect()))
}

impl Matcher {
    fn regex(pattern: &str) -> Result<Matcher> {
        Ok(Matcher::Regex(Box::new(Searcher::new(pattern)?.into())))
    }

    fn matches(&self, text: Text) -> bool {
        let pieces = match self {
            Matcher::Regex(searcher) => return searcher.borrow_mut().is_match(text),
            Matcher::Pieces(pieces) => &pieces[..],
        };
        let piece = |texts| Text::at(texts, 0);
        let [first, middle @ .., last] = pieces else {
            return text.len() == piece(&pieces[0]).len() && text.starts_with(piece(&pieces[0]));
        };
        let skip = |rest: Text<'_>, next| rest.find(piece(next)).map(|at| at + piece(next).len());
        text.starts_with(piece(first))
            && (middle.iter())
                .try_fold(text.after(piece(first).len()), |rest, next| Some(rest.after(skip(rest, next)?)))
                .is_some_and(|rest| rest.ends_with(piece(last)))
    }

    #[inline(never)]
    fn match_all(&self, column: &Texts) -> Vec<bool> {
        let pieces: Vec<Text> = match self {
            Matcher::Pieces(pieces) => pieces.iter().map(|piece| Text::at(piece, 0)).collect(),
            Matcher::Regex(_) => Vec::new(),
        };
        let texts = Text::all(column);
        match pieces[..] {
            [start, end] if end.is_empty() => texts.map(|text| text.starts_with(start)).collect(),
            [start, end] if start.is_empty() => texts.map(|text| text.ends_with(end)).collect(),
            [start, part, end] if start.len() + end.len() == 0 => Text::each_contains(column, part),
            _ => texts.map(|text| self.matches(text)).collect(),
        }
    }
}

fn prepare(call: &Call, compile: impl Fn(&str) -> Result<Matcher> + 'static) -> Result<Kernel> {
    if let Some(pattern) = call.constant_text(1) {
        let matcher = compile(pattern)?;
        return unary_kernel(move |x| Ok(Column::of(matcher.match_all(x.texts()), x.nulls.clone())));
    }
    kernel(move |args| {
        let (texts, patterns) = (args[0].texts(), args[1].texts());
        let mut compiled = std::collections::HashMap::new();
        by_row(args, |row| {
            let matcher = compiled.entry(patterns.get(row)).or_insert_with(|| compile(patterns.str(row)));
            Ok(Some(matcher.as_ref().map_err(Fault::clone)?.matches(Text::at(texts, row))))
        })
    })
}
