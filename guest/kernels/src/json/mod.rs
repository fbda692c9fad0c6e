//! JSON: files of objects, and values as JSON and back. This is also how nested values stand in delimited text.
//!
//! Reading goes a level at a time. One walk over some objects finds where the wanted members' values are, and only those
//! are then decoded, as columns.

mod census;
mod decode;
mod encode;
mod keys;
mod lockstep;
mod records;
mod strings;
mod syntax;

pub use census::survey;
pub use decode::{Decoder, parse, parse_in};
pub use encode::{indented, to_json};
pub use records::{Reader, find_record, is_json, sniff};

use crate::column::{Span, Texts};
use syntax::Json;

/// A step into a JSON value.
pub enum Step {
    Key(String),
    Index(usize),
}

/// The value at a step into each of some values, as it stands. It is empty where there is none.
pub fn step_into(values: &Texts, step: &Step) -> Texts {
    match step {
        Step::Key(key) => keys::Keys::new([&key[..]], true).members(values).0.column(0, None, &values.bytes),
        Step::Index(index) => {
            let item = |&span: &Span| {
                let (mut place, mut found) = (0, Span::default());
                let walked = Json::of(&values.bytes, span).items(span.start(), 0, |item| {
                    found = if place == *index { item } else { found };
                    place += 1;
                });
                if walked.is_ok() { found } else { Span::default() }
            };
            values.with_spans(values.spans.iter().map(item).collect())
        }
    }
}

/// Each text without the space around it if it is one JSON value, and otherwise empty.
pub fn whole_values(texts: &Texts) -> Texts {
    let value = |&span: &Span| {
        let json = Json::of(&texts.bytes, span);
        json.value(span.start(), 0).ok().filter(|value| json.token(value.end()).0 == span.end()).unwrap_or_default()
    };
    texts.with_spans(texts.spans.iter().map(value).collect())
}
