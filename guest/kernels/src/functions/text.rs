//! Functions of text. Places and lengths count characters, from 1.

use super::{Args, Function, Kernel, Signature, by_row, doc, kernel, takes, text_by_row, unary_kernel};
use crate::{
    Result,
    column::{Column, RowBuilder, Texts, TextsBuilder, any_null},
    values::text::Text,
};
use weir_spec::{Expr, Fault, Type};
use wide::u8x16;

const TEXT: Type = Type::String;

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc("length", "length(text)", "How many characters.", ("length('流量')", "2")),
        signature: |args| takes(args, &[TEXT], 0, Type::Long),
        prepare: |_| {
            unary_kernel(|x| {
                Ok(Column::of(Text::all(x.texts()).map(|text| text.chars() as i64).collect(), x.nulls.clone()))
            })
        },
    },
    Function {
        doc: doc("lower", "lower(text)", "In small letters.", ("lower('ÉCHO')", "écho")),
        signature: |args| takes(args, &[TEXT], 0, TEXT),
        prepare: |_| change_case(b'A', str::to_lowercase),
    },
    Function {
        doc: doc("upper", "upper(text)", "In capitals.", ("upper('tcp')", "TCP")),
        signature: |args| takes(args, &[TEXT], 0, TEXT),
        prepare: |_| change_case(b'a', str::to_uppercase),
    },
    Function {
        doc: doc("trim", "trim(text)", "Without the spaces at both ends.", ("trim('  a b ')", "a b")),
        signature: |args| takes(args, &[TEXT], 0, TEXT),
        prepare: |_| part(|text, _, _| text.trimmed()),
    },
    Function {
        doc: doc(
            "substr",
            "substr(text, from [, count])",
            "A part; a negative `from` counts from the end.",
            ("substr('video', 2, 3)", "ide"),
        ),
        signature: |args| takes(args, &[TEXT, Type::Long, Type::Long], 1, TEXT),
        prepare: |_| {
            part(|text, args, row| {
                text.substr(int(args, 1, row), if args.len() > 2 { int(args, 2, row) } else { i64::MAX })
            })
        },
    },
    Function {
        doc: doc(
            "concat",
            "concat(a, b, …), a || b",
            "Joined; NULL if any is NULL. Takes any type.",
            ("'port ' || 80", "port 80"),
        ),
        signature: anything_as_text,
        prepare: |_| kernel(concat),
    },
    Function {
        doc: doc(
            "concat_ws",
            "concat_ws(separator, a, b, …)",
            "Joined with a separator, leaving NULLs out.",
            ("concat_ws('/', 'a', null, 'b')", "a/b"),
        ),
        signature: anything_as_text,
        prepare: |_| kernel(concat_ws),
    },
    Function {
        doc: doc(
            "replace",
            "replace(text, old, new)",
            "With every `old` replaced.",
            ("replace('a-b-c', '-', '')", "abc"),
        ),
        signature: |args| takes(args, &[TEXT, TEXT, TEXT], 0, TEXT),
        prepare: |_| kernel(replace),
    },
    Function {
        doc: doc(
            "split_part",
            "split_part(text, separator, n)",
            "The nth part, from the end if negative; empty if there is none.",
            ("split_part('www.a.example', '.', 2)", "a"),
        ),
        signature: |args| takes(args, &[TEXT, TEXT, Type::Long], 0, TEXT),
        prepare: |_| part(|text, args, row| text.split_part(text_of(args, 1, row), int(args, 2, row))),
    },
    Function {
        doc: doc("instr", "instr(text, part)", "Where `part` first comes, or 0.", ("instr('a.b', '.')", "2")),
        signature: |args| takes(args, &[TEXT, TEXT], 0, Type::Long),
        prepare: |_| {
            kernel(|args| {
                by_row(args, |row| {
                    let text = text_of(args, 0, row);
                    Ok(Some(text.find(text_of(args, 1, row)).map_or(0, |at| text.first(at).chars() as i64 + 1)))
                })
            })
        },
    },
    Function {
        doc: doc(
            "lpad",
            "lpad(text, length, fill)",
            "Filled on the left, or cut, to the length.",
            ("lpad('7', 3, '0')", "007"),
        ),
        signature: |args| takes(args, &[TEXT, Type::Long, TEXT], 0, TEXT),
        prepare: |_| kernel(lpad),
    },
    Function {
        doc: doc(
            "starts_with",
            "starts_with(text, part)",
            "Whether it begins so.",
            ("starts_with('video_1', 'video')", "true"),
        ),
        signature: two_texts,
        prepare: |_| test(|text, part| text.starts_with(part)),
    },
    Function {
        doc: doc("ends_with", "ends_with(text, part)", "Whether it ends so.", ("ends_with('a.csv', '.gz')", "false")),
        signature: two_texts,
        prepare: |_| test(|text, part| text.ends_with(part)),
    },
    Function {
        doc: doc("contains", "contains(text, part)", "Whether `part` comes in it.", ("contains('a.b', '.')", "true")),
        signature: two_texts,
        prepare: |call| match call.constant_text(1).map(|part| Texts::repeat(part.as_bytes(), 1)) {
            Some(part) => unary_kernel(move |x| {
                Ok(Column::of(Text::each_contains(x.texts(), Text::at(&part, 0)), x.nulls.clone()))
            }),
            None => test(|text, part| text.find(part).is_some()),
        },
    },
];

pub fn two_texts(args: &[Expr]) -> Option<Signature> {
    takes(args, &[TEXT, TEXT], 0, Type::Bool)
}

fn anything_as_text(args: &[Expr]) -> Option<Signature> {
    (!args.is_empty()).then(|| Signature { args: vec![TEXT; args.len()], returns: TEXT })
}

#[inline(always)]
pub fn check_len(bytes: usize) -> Result<()> {
    const MOST: usize = 256 << 20;
    if bytes > MOST { Err(Fault::new("a function made more than 256 MiB of text at once")) } else { Ok(()) }
}

#[inline(always)]
fn text_of(args: Args<'_>, index: usize, row: usize) -> Text<'_> {
    Text::at(args[index].texts(), row)
}

#[inline(always)]
fn int(args: Args, index: usize, row: usize) -> i64 {
    args[index].as_slice()[row]
}

fn test(holds: impl Fn(Text, Text) -> bool + 'static) -> Result<Kernel> {
    kernel(move |args| {
        let pairs = Text::all(args[0].texts()).zip(Text::all(args[1].texts()));
        Ok(Column::of(pairs.map(|(text, part)| holds(text, part)).collect(), any_null(args)))
    })
}

/// A function that gives a part of its first argument, and so copies nothing.
fn part(cut: impl for<'a> Fn(Text<'a>, Args, usize) -> Text<'a> + 'static) -> Result<Kernel> {
    kernel(move |args| {
        let texts = args[0].texts();
        let spans = Text::all(texts).enumerate().map(|(row, text)| cut(text, args, row).span);
        Ok(Column::of_texts(texts.with_spans(spans.collect()), any_null(args)))
    })
}

/// Flips the case of the 26 letters from `first`, and leaves text that is not ASCII to `general`.
fn change_case(first: u8, general: fn(&str) -> String) -> Result<Kernel> {
    unary_kernel(move |x| {
        let mut packed = TextsBuilder::default();
        packed.extend(x.texts());
        let (len, mut bytes, mut all) = (packed.buffer.len(), packed.buffer.into_padded(), u8x16::splat(0));
        for vector in &mut bytes.as_chunks_mut().0[..len.div_ceil(16)] {
            let old = u8x16::from_array(*vector);
            let letters = (old - u8x16::splat(first)).simd_lt(u8x16::splat(26));
            (*vector, all) = ((old ^ (letters & u8x16::splat(0x20))).to_array(), all | old);
        }
        let others = if all.to_bitmask() == 0 { Vec::new() } else { x.texts().rows_with(|bytes| bytes) };
        let texts = Texts { bytes: bytes.into(), spans: packed.spans }.rewritten(&others, |row, _, _, out| {
            out.push(general(&String::from_utf8_lossy(x.texts().get(row as usize))).as_bytes());
        });
        Ok(Column::of_texts(texts, x.nulls.clone()))
    })
}

fn concat(args: Args) -> Result<Column> {
    let parts = || args.iter().map(|arg| arg.texts());
    check_len(parts().flat_map(|texts| &texts.spans).fold(0, |sum: usize, span| sum.saturating_add(span.len())))?;
    let mut rows = RowBuilder::new(args[0].rows(), 0, parts());
    parts().for_each(|texts| rows.push_texts(texts, |bytes| bytes, b""));
    Ok(Column::of_texts(rows.finish(), any_null(args)))
}

fn concat_ws(args: Args) -> Result<Column> {
    text_by_row(&args[..1], |row, out| {
        for (place, arg) in (1..args.len()).filter(|&arg| !args[arg].is_null(row)).enumerate() {
            if place > 0 {
                text_of(args, 0, row).push_to(out);
            }
            text_of(args, arg, row).push_to(out);
        }
        Ok(())
    })
}

fn replace(args: Args) -> Result<Column> {
    let [texts, olds, news] = [0, 1, 2].map(|arg| args[arg].texts());
    text_by_row(args, |row, out| {
        let (mut rest, old) = (Text::at(texts, row), Text::at(olds, row));
        while let Some(at) = rest.find(old).filter(|_| !old.is_empty()) {
            rest.first(at).push_to(out);
            Text::at(news, row).push_to(out);
            check_len(out.len())?;
            rest = rest.after(at + old.len());
        }
        rest.push_to(out);
        Ok(())
    })
}

fn lpad(args: Args) -> Result<Column> {
    text_by_row(args, |row, out| {
        let (text, fill) = (text_of(args, 0, row), text_of(args, 2, row));
        let (wanted, fill_chars) = (int(args, 1, row).clamp(0, i32::MAX.into()) as usize, fill.chars());
        let lacking = wanted.saturating_sub(text.chars());
        if let Some(times) = lacking.checked_div(fill_chars) {
            check_len(times.saturating_mul(fill.len()))?;
            (0..times).for_each(|_| fill.push_to(out));
            fill.first(fill.offset_of(lacking % fill_chars)).push_to(out);
        }
        text.first(text.offset_of(wanted)).push_to(out);
        Ok(())
    })
}
