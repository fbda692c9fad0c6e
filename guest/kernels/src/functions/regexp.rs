//! Functions that take text apart by a regular expression.

use super::{Args, Call, Function, Kernel, doc, kernel, pattern::unusable, takes, text::check_len, text_by_row};
use crate::{
    Result,
    column::{Buffer, Column, List, Span, Texts, Values, any_null},
    values::text::Text,
};
use regex::{CaptureLocations, Regex};
use std::{cell::RefCell, collections::HashMap, ops::Range, rc::Rc};
use weir_spec::{Fault, Type, Value, excerpt};

const TEXT: Type = Type::String;

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc(
            "regexp_extract",
            "regexp_extract(text, regex [, group])",
            "What a group took in the first match; empty if there is none. Group 0 is the whole match. The default is 1, if \
             there is such a group.",
            ("regexp_extract('/item/417', 'item/(\\d+)', 1)", "417"),
        ),
        signature: |args| takes(args, &[TEXT, TEXT, Type::Long], 1, TEXT),
        prepare: extract,
    },
    Function {
        doc: doc(
            "regexp_replace",
            "regexp_replace(text, regex, new)",
            "With every match replaced. In `new`, `$1` or `\\1` is a group, and `\\$` a dollar sign.",
            ("regexp_replace('a1b22', '(\\d+)', '<$1>')", "a<1>b<22>"),
        ),
        signature: |args| takes(args, &[TEXT, TEXT, TEXT], 0, TEXT),
        prepare: replace,
    },
    Function {
        doc: doc(
            "regexp_split",
            "regexp_split(text, regex)",
            "The parts between the matches.",
            ("regexp_split('a  b', ' +')[1]", "b"),
        ),
        signature: |args| takes(args, &[TEXT, TEXT], 0, Type::Array(Box::new(TEXT))),
        prepare: split,
    },
];

struct Searcher {
    regex: Regex,
    groups: CaptureLocations,
}

impl Searcher {
    fn new(pattern: &str) -> Result<Searcher> {
        let regex = Regex::new(pattern).map_err(|error| unusable(pattern, &error))?;
        Ok(Searcher { groups: regex.capture_locations(), regex })
    }

    fn group(&self, number: i64) -> Result<usize> {
        usize::try_from(number).ok().filter(|&number| number < self.groups.len()).ok_or_else(|| {
            Fault::new(format!("'{}' has no group {number}", excerpt(self.regex.as_str().as_bytes())))
                .hint("groups are in parentheses, and count from 1")
        })
    }

    /// The first match from a place on. Finding its groups takes longer.
    fn find(&mut self, text: &str, from: usize, with_groups: bool) -> Option<Range<usize>> {
        match with_groups {
            true => self.regex.captures_read_at(&mut self.groups, text, from),
            false => self.regex.find_at(text, from),
        }
        .map(|found| found.range())
    }

    /// What a group took in the latest match.
    fn taken(&self, group: usize, whole: &Range<usize>) -> Range<usize> {
        if group == 0 { whole.clone() } else { self.groups.get(group).map_or(0..0, |(start, end)| start..end) }
    }

    /// Gives `each` every match. As in Java, an empty one may come right after another.
    fn each(
        &mut self,
        text: &str,
        with_groups: bool,
        mut each: impl FnMut(&Searcher, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let mut from = Some(0);
        while let Some(found) = from.and_then(|from| self.find(text, from, with_groups)) {
            let next_char = || text[found.end..].chars().next().map(|next| found.end + next.len_utf8());
            from = if found.is_empty() { next_char() } else { Some(found.end) };
            each(self, found)?;
        }
        Ok(())
    }
}

/// A call's second argument, compiled: the constant, or the latest patterns that rows have had.
enum Searchers {
    One(Searcher),
    Many(HashMap<String, Searcher>),
}

impl Searchers {
    const MOST: usize = 256;

    /// `check` is given the constant, if it is one.
    fn new(call: &Call, check: impl FnOnce(&Searcher) -> Result<()>) -> Result<RefCell<Searchers>> {
        let constant = call.constant_text(1).map(Searcher::new).transpose()?;
        constant.as_ref().map(check).transpose()?;
        Ok(RefCell::new(constant.map_or_else(|| Searchers::Many(HashMap::new()), Searchers::One)))
    }

    fn of_row(&mut self, args: Args, row: usize) -> Result<&mut Searcher> {
        let known = match self {
            Searchers::One(searcher) => return Ok(searcher),
            Searchers::Many(known) => known,
        };
        let pattern = args[1].texts().str(row);
        if !known.contains_key(pattern) {
            if known.len() == Self::MOST {
                known.clear();
            }
            known.insert(pattern.into(), Searcher::new(pattern)?);
        }
        Ok(known.get_mut(pattern).expect("it has been added"))
    }
}

fn within(texts: &Texts, row: usize, part: Range<usize>) -> Span {
    Span::new(texts.spans[row].start() + part.start, part.len())
}

fn present(args: Args) -> impl Iterator<Item = usize> {
    let nulls = any_null(args);
    (0..args[0].rows()).filter(move |&row| !nulls.as_ref().is_some_and(|nulls| nulls[row]))
}

fn extract(call: &Call) -> Result<Kernel> {
    let searchers = Searchers::new(call, |searcher| match call.constants.get(2) {
        Some(Some(Value::Int(group))) => searcher.group(*group).map(drop),
        _ => Ok(()),
    })?;
    kernel(move |args| {
        let (texts, mut searchers) = (args[0].texts(), searchers.borrow_mut());
        let mut spans = vec![Span::default(); texts.spans.len()];
        for row in present(args) {
            let searcher = searchers.of_row(args, row)?;
            let group = args.get(2).map_or(i64::from(searcher.groups.len() > 1), |groups| groups.as_slice()[row]);
            let group = searcher.group(group)?;
            if let Some(found) = searcher.find(texts.str(row), 0, group > 0) {
                spans[row] = within(texts, row, searcher.taken(group, &found));
            }
        }
        Ok(Column::of_texts(texts.with_spans(spans), any_null(args)))
    })
}

/// What replaces a match: pieces of text, each perhaps followed by a group.
struct Template(Vec<(Buffer, Option<usize>)>);

impl Template {
    fn new(text: &str, searcher: &Searcher) -> Result<Template> {
        let (mut pieces, mut piece, mut rest) = (Vec::new(), Buffer::default(), text.as_bytes());
        while !rest.is_empty() {
            rest = match rest {
                [b'$' | b'\\', digit @ b'0'..=b'9', after @ ..] => {
                    let (mut group, mut after) = (searcher.group((digit - b'0').into())?, after);
                    // A further digit is part of the number only if there is such a group.
                    while let [digit @ b'0'..=b'9', more @ ..] = after
                        && let Ok(longer) = searcher.group(group as i64 * 10 + i64::from(digit - b'0'))
                    {
                        (group, after) = (longer, more);
                    }
                    pieces.push((std::mem::take(&mut piece), Some(group)));
                    after
                }
                [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                    piece.push_byte(*byte);
                    after
                }
                [] => rest,
            };
        }
        pieces.push((piece, None));
        Ok(Template(pieces))
    }

    fn has_groups(&self) -> bool {
        self.0.iter().any(|(_, group)| group.is_some_and(|group| group > 0))
    }
}

fn replace(call: &Call) -> Result<Kernel> {
    let mut constant = None;
    let searchers = Searchers::new(call, |searcher| {
        constant = call.constant_text(2).map(|text| Template::new(text, searcher)).transpose()?;
        Ok(())
    })?;
    kernel(move |args| {
        let (texts, mut searchers) = (args[0].texts(), searchers.borrow_mut());
        text_by_row(args, |row, out| {
            let (searcher, mut end, own) = (searchers.of_row(args, row)?, 0, None);
            let own = if constant.is_none() { Some(Template::new(args[2].texts().str(row), searcher)?) } else { own };
            let template = constant.as_ref().or(own.as_ref()).expect("there is one or the other");
            searcher.each(texts.str(row), template.has_groups(), |searcher, found| {
                out.push_span(&texts.bytes, within(texts, row, end..found.start));
                for (piece, group) in &template.0 {
                    out.push_span(piece.padded(), Span::new(0, piece.len()));
                    let taken = group.map_or(0..0, |group| searcher.taken(group, &found));
                    out.push_span(&texts.bytes, within(texts, row, taken));
                    check_len(out.len())?;
                }
                end = found.end;
                Ok(())
            })?;
            Text::at(texts, row).after(end).push_to(out);
            Ok(())
        })
    })
}

fn split(call: &Call) -> Result<Kernel> {
    let searchers = Searchers::new(call, |_| Ok(()))?;
    kernel(move |args| {
        let (texts, mut searchers) = (args[0].texts(), searchers.borrow_mut());
        let (mut parts, mut counts) = (Vec::new(), vec![0; texts.spans.len()]);
        for row in present(args) {
            let (text, before, mut end) = (texts.str(row), parts.len(), 0);
            searchers.of_row(args, row)?.each(text, false, |_, found| {
                // An empty match divides only what is on both sides of it.
                if !found.is_empty() || (end < found.start && found.start < text.len()) {
                    parts.push(within(texts, row, end..found.start));
                    end = found.end;
                }
                Ok(())
            })?;
            parts.push(within(texts, row, end..text.len()));
            counts[row] = parts.len() - before;
        }
        let items = Rc::new(Column::of_texts(texts.with_spans(parts), None));
        Ok(Column::new(Values::List(List { offsets: List::offsets_of(counts.into_iter()), items }), any_null(args)))
    })
}
