//! Times to and from text, by a pattern.

use super::{Call, Function, Kernel, Signature, doc, takes, text_by_row, unary_kernel};
use crate::{
    Result,
    column::Column,
    values::{
        clock::Clock,
        parse::{Mode, Parser},
        render::in_slots,
        time,
        time_layout::TimeLayout,
    },
};
use weir_spec::{Expr, Fault, Spelling, Type, excerpt};

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc(
            "strftime",
            "strftime(time, 'pattern')",
            "The time, written by a [pattern](times.md#patterns).",
            ("strftime('2027-02-28 23:58:30', '%d %b %Y %Hh')", "28 Feb 2027 23h"),
        ),
        signature: |args| with_pattern(args, Type::Timestamp, Type::String),
        prepare: write,
    },
    Function {
        doc: doc(
            "strptime",
            "strptime(text, 'pattern')",
            "The timestamp that the text spells. Text that does not match is an error.",
            ("strptime('31.12.2026 18h05', '%d.%m.%Y %Hh%M')", "2026-12-31 18:05:00"),
        ),
        signature: |args| with_pattern(args, Type::String, Type::Timestamp),
        prepare: |call| read(call, true),
    },
    Function {
        doc: doc(
            "try_strptime",
            "try_strptime(text, 'pattern')",
            "The same, but text that does not match is NULL.",
            ("try_strptime('never', '%Y%m%d')", ""),
        ),
        signature: |args| with_pattern(args, Type::String, Type::Timestamp),
        prepare: |call| read(call, false),
    },
];

fn with_pattern(args: &[Expr], from: Type, to: Type) -> Option<Signature> {
    takes(args, &[from, Type::String], 0, to).filter(|_| args[1].as_text().is_some())
}

fn no_pattern(text: &str) -> Fault {
    Fault::new(format!("'{}' is not a time pattern", excerpt(text.as_bytes())))
        .hint("write one like '%Y-%m-%d %H:%M:%S'")
}

fn write(call: &Call) -> Result<Kernel> {
    let (pattern, clock) = (call.constant_text(1).unwrap_or_default().to_owned(), Clock::new(&call.expr.zone));
    if !pattern.contains('%') {
        return Err(no_pattern(&pattern));
    }
    if let Some(layout) = TimeLayout::new(&pattern).filter(TimeLayout::can_write) {
        return unary_kernel(move |times| {
            let texts = in_slots(clock.readings(times, &Type::Timestamp).as_slice(), |reading, slot| {
                layout.write(reading, slot);
                0..layout.len
            });
            Ok(Column::of_texts(texts, times.nulls.clone()))
        });
    }
    time::format(0, &clock, &pattern)?;
    unary_kernel(move |times| {
        // In a log, many rows in turn have the same time.
        let mut latest = None;
        text_by_row(std::slice::from_ref(times), |row, out| {
            let instant = times.as_slice()[row];
            let text = match latest.take() {
                Some((known, text)) if known == instant => text,
                _ => time::format(instant, &clock, &pattern)?,
            };
            out.push(latest.insert((instant, text)).1.as_bytes());
            Ok(())
        })
    })
}

fn read(call: &Call, must_fit: bool) -> Result<Kernel> {
    let (pattern, zone) = (call.constant_text(1).unwrap_or_default(), call.expr.zone.clone());
    let format =
        Spelling::parse(pattern).filter(|format| matches!(format, Spelling::Pattern(_) | Spelling::Epoch { .. }));
    let format = format.ok_or_else(|| no_pattern(pattern))?;
    if let Spelling::Pattern(pattern) = &format {
        // What the pattern writes, it must be able to read.
        let sample = time::format(0, &Clock::new(&weir_spec::UTC), pattern)?;
        time::parse_with_format(sample.trim_ascii().as_bytes(), &format).ok_or_else(|| {
            Fault::new(format!("'{}' cannot be read as a time", excerpt(pattern.as_bytes())))
                .hint("a pattern needs a year, a month and a day, and no zone but an offset (%z)")
        })?;
    }
    unary_kernel(move |texts| {
        let parser = Parser { ty: &Type::Timestamp, format: Some(&format), mode: Mode::Cast, zone: &zone };
        let (times, misfits) = parser.column(texts.texts(), texts.nulls.clone());
        misfits.first().filter(|_| must_fit).map_or(Ok(times), |&row| {
            let text = excerpt(texts.texts().get(row as usize));
            Err(Fault::new(format!("\"{text}\" is not a time like '{format}'"))
                .hint("try_strptime gives NULL for what does not match"))
        })
    })
}
