//! Functions that take text apart by a regular expression.

use super::{Args, Call, Function, Kernel, doc, kernel, takes, text::check_len, text_by_row};
use crate::{
    Result,
    column::{Buffer, Column, List, Span, Texts, Values, any_null},
    search::{Haystack, Searcher},
    values::text::Text,
};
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

/// The number, if the pattern has such a group.
#[inline(always)]
fn group(searcher: &Searcher, number: i64) -> Result<usize> {
    usize::try_from(number).ok().filter(|&number| number < searcher.groups()).ok_or_else(|| {
        Fault::new(format!("'{}' has no group {number}", excerpt(searcher.pattern().as_bytes())))
            .hint("groups are in parentheses, and count from 1")
    })
}

/// A call's second argument, compiled: the constant, or the latest patterns that rows have had.
enum Searchers {
    One(Box<Searcher>),
    Many(HashMap<String, Searcher>),
}

impl Searchers {
    const MOST: usize = 256;

    /// `check` is given the constant, if it is one.
    fn new(call: &Call, check: impl FnOnce(&Searcher) -> Result<()>) -> Result<RefCell<Searchers>> {
        let constant = call.constant_text(1).map(Searcher::new).transpose()?;
        constant.as_ref().map(check).transpose()?;
        Ok(RefCell::new(
            constant.map_or_else(|| Searchers::Many(HashMap::new()), |constant| Searchers::One(constant.into())),
        ))
    }

    #[inline(always)]
    fn of_row(&mut self, args: Args, row: usize) -> Result<&mut Searcher> {
        match self {
            Searchers::One(searcher) => Ok(searcher),
            Searchers::Many(known) => Searchers::compiled(known, args[1].texts().str(row)),
        }
    }

    fn compiled<'a>(known: &'a mut HashMap<String, Searcher>, pattern: &str) -> Result<&'a mut Searcher> {
        if !known.contains_key(pattern) {
            if known.len() == Self::MOST {
                known.clear();
            }
            known.insert(pattern.into(), Searcher::new(pattern)?);
        }
        Ok(known.get_mut(pattern).expect("it has been added"))
    }
}

#[inline(always)]
fn within(texts: &Texts, row: usize, part: Range<usize>) -> Span {
    Span::new(texts.spans[row].start() + part.start, part.len())
}

fn present(args: Args) -> impl Iterator<Item = usize> {
    let nulls = any_null(args);
    (0..args[0].rows()).filter(move |&row| !nulls.as_ref().is_some_and(|nulls| nulls[row]))
}

fn extract(call: &Call) -> Result<Kernel> {
    let searchers = Searchers::new(call, |searcher| match call.constants.get(2) {
        Some(Some(Value::Int(number))) => group(searcher, *number).map(drop),
        _ => Ok(()),
    })?;
    kernel(move |args| {
        let (texts, mut searchers) = (args[0].texts(), searchers.borrow_mut());
        let mut spans = vec![Span::default(); texts.spans.len()];
        for row in present(args) {
            let searcher = searchers.of_row(args, row)?;
            let number = args.get(2).map_or(i64::from(searcher.groups() > 1), |numbers| numbers.as_slice()[row]);
            let group = group(searcher, number)?;
            if searcher.find(&mut Haystack::new(Text::at(texts, row)), 0, group > 0) {
                spans[row] = within(texts, row, searcher.taken(group));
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
                    let (mut number, mut after) = (group(searcher, (digit - b'0').into())?, after);
                    // A further digit is part of the number only if there is such a group.
                    while let [digit @ b'0'..=b'9', more @ ..] = after
                        && let Ok(longer) = group(searcher, number as i64 * 10 + i64::from(digit - b'0'))
                    {
                        (number, after) = (longer, more);
                    }
                    pieces.push((std::mem::take(&mut piece), Some(number)));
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
            let (searcher, mut end, own) = (searchers.of_row(args, row)?, 0, &mut None);
            let template = match &constant {
                Some(constant) => constant,
                None => own.insert(Template::new(args[2].texts().str(row), searcher)?),
            };
            searcher.each(Text::at(texts, row), template.has_groups(), |searcher| {
                out.push_span(&texts.bytes, within(texts, row, end..searcher.taken(0).start));
                for (piece, group) in &template.0 {
                    out.push_span(piece.padded(), Span::new(0, piece.len()));
                    if let Some(group) = group {
                        out.push_span(&texts.bytes, within(texts, row, searcher.taken(*group)));
                    }
                    check_len(out.len())?;
                }
                end = searcher.taken(0).end;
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
            let (text, before, mut end) = (Text::at(texts, row), parts.len(), 0);
            searchers.of_row(args, row)?.each(text, false, |searcher| {
                let found = searcher.taken(0);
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
