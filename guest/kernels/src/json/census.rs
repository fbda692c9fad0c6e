//! Takes a census of JSON values, and of all that is inside them.

use super::{
    strings::{inside, key_text},
    syntax::Json,
};
use crate::{
    column::{Span, Texts},
    simd,
    values::look::look_as,
};
use std::collections::HashMap;
use weir_spec::{Census, Contents, Look, Spelling};

/// Below this, values are left as `json`.
const DEEPEST: usize = 48;

/// An empty value is an absent one.
pub fn survey(values: &Texts, date_format: Option<&Spelling>, census: &mut Census) {
    Surveyor { values, date_format }.add(&values.spans, 0, census);
}

struct Surveyor<'a> {
    values: &'a Texts,
    date_format: Option<&'a Spelling>,
}

impl Surveyor<'_> {
    fn add(&self, spans: &[Span], depth: usize, census: &mut Census) {
        let (bytes, mut objects, mut items) = (&self.values.bytes[..], Vec::new(), None);
        for &span in spans {
            match span.of(bytes) {
                b"" | b"null" => {}
                [b'"', ..] => {
                    let text = inside(span).of(bytes);
                    let look = look_as(text, self.date_format);
                    census.count(if look == Look::Empty { Look::Marker } else { look }, text);
                    census.quoted += 1;
                }
                [b'{', ..] => objects.push(span),
                [b'[', ..] => {
                    let items: &mut Vec<_> = items.get_or_insert_default();
                    let _ = Json::of(bytes, span).items(span.start(), 0, |item| items.push(item));
                }
                text => {
                    census.count(look_as(text, self.date_format), text);
                    census.bare += 1;
                }
            }
        }
        if objects.is_empty() && items.is_none() {
            return;
        }
        let contents = census.contents.get_or_insert_default();
        contents.objects += objects.len() as u64;
        if depth < DEEPEST {
            items.into_iter().for_each(|items| self.add(&items, depth + 1, contents.items.get_or_insert_default()));
            self.add_members(&objects, depth + 1, contents);
        }
    }

    fn add_members(&self, objects: &[Span], depth: usize, contents: &mut Contents) {
        let bytes = &self.values.bytes[..];
        let (mut by_key, mut places) = (Vec::<(Span, Vec<Span>)>::new(), HashMap::new());
        for &object in objects {
            let mut next = 0;
            let _ = Json::of(bytes, object).members(object.start(), 0, |key, value| {
                // Keys mostly come in the order in which they first did.
                let is_next = by_key.get(next).is_some_and(|(known, _)| {
                    known.len() == key.len() && simd::equal(bytes, known.start(), bytes, key.start(), key.len())
                });
                let at = if is_next { next } else { *places.entry(key.of(bytes)).or_insert(by_key.len()) };
                if at == by_key.len() {
                    by_key.push((key, Vec::new()));
                }
                by_key[at].1.push(value);
                next = at + 1;
            });
        }
        let mut places: HashMap<_, _> = contents.members.iter().map(|(name, _)| name.clone()).zip(0..).collect();
        for (key, values) in by_key {
            let name = key_text(key.of(bytes));
            if !places.contains_key(&name) && places.len() < Contents::MOST_KEYS {
                places.insert(name.clone(), places.len());
                contents.members.push((name.clone(), Census::default()));
            }
            match places.get(&name) {
                Some(&at) => self.add(&values, depth, &mut contents.members[at].1),
                None => self.add(&values, depth, contents.other_members.get_or_insert_default()),
            }
        }
    }
}
