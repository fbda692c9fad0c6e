//! Functions of URLs. A request's path, such as `/a?b=1`, is a URL without a scheme or a host.

use super::{Call, Function, Kernel, doc, kernel, takes, unary_kernel};
use crate::{
    Result,
    column::{Buffer, Column, Span, Texts, any_null},
    simd,
    values::text::Text,
};
use weir_spec::{Fault, Type, excerpt};
use wide::u8x16;

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc(
            "parse_url",
            "parse_url(url, 'part' [, key])",
            "Its PROTOCOL, AUTHORITY, USERINFO, HOST, FILE (path and query), PATH, QUERY or REF, undecoded; NULL if it has \
             none. With QUERY and a key, that key's first value.",
            ("parse_url('https://a.example/b?c=1&d=2', 'QUERY', 'd')", "2"),
        ),
        signature: |args| {
            takes(args, &[Type::String, Type::String, Type::String], 1, Type::String)
                .filter(|_| args[1].as_text().is_some())
        },
        prepare: parse_url,
    },
    Function {
        doc: doc(
            "url_decode",
            "url_decode(text)",
            "With each `%xx` decoded and each `+` a space. Bytes that are not UTF-8 become `�`.",
            ("url_decode('caf%C3%A9+100%')", "café 100%"),
        ),
        signature: |args| takes(args, &[Type::String], 0, Type::String),
        prepare: |_| {
            unary_kernel(|texts| {
                let coded = texts.texts().rows_with(any_of(b"%+"));
                let decoded =
                    texts.texts().clone().rewritten(&coded, |_, bytes, span, out| decode(Text { bytes, span }, out));
                Ok(Column::of_texts(decoded, texts.nulls.clone()))
            })
        },
    },
];

#[inline(always)]
fn any_of<const N: usize>(marks: &[u8; N]) -> impl Fn(u8x16) -> u8x16 + Copy {
    move |bytes| marks.iter().fold(u8x16::splat(0), |hits, &mark| hits | bytes.simd_eq(u8x16::splat(mark)))
}

/// What comes before the first of the marks, and the rest, which begins with that mark.
#[inline(always)]
fn until<'a, const N: usize>(text: Text<'a>, marks: &[u8; N]) -> (Text<'a>, Text<'a>) {
    let at = simd::find(text.bytes, text.span.start(), text.len(), any_of(marks)).unwrap_or(text.len());
    (text.first(at), text.after(at))
}

#[inline(always)]
fn past_mark(rest: Text<'_>) -> Option<Text<'_>> {
    (!rest.is_empty()).then(|| rest.after(1))
}

/// The scheme, and what follows its `://`.
#[inline(always)]
fn scheme(url: Text<'_>) -> Option<(Text<'_>, Text<'_>)> {
    let (scheme, rest) = until(url, b":/?# ");
    let has_slashes = simd::array(rest.bytes, rest.span.start()) == b"://";
    (has_slashes & (!scheme.is_empty()) & (rest.len() >= 3)).then(|| (scheme, rest.after(3)))
}

#[inline(always)]
fn authority(url: Text<'_>) -> Option<Text<'_>> {
    Some(until(scheme(url)?.1, b"/?#").0)
}

/// The user, and the host with its port.
#[inline(always)]
fn user_and_server(authority: Text<'_>) -> (Option<Text<'_>>, Text<'_>) {
    let mut server = authority;
    while let Some(rest) = past_mark(until(server, b"@").1) {
        server = rest;
    }
    ((authority.len() - server.len()).checked_sub(1).map(|len| authority.first(len)), server)
}

#[inline(always)]
fn host(url: Text<'_>) -> Option<Text<'_>> {
    let server = user_and_server(authority(url)?).1;
    let host = match simd::item(server.bytes, server.span.start()) {
        b'[' => server.first((until(server, b"]").0.len() + 1).min(server.len())),
        _ => until(server, b":").0,
    };
    (!host.is_empty()).then_some(host)
}

#[inline(always)]
fn from_path(url: Text<'_>) -> Text<'_> {
    scheme(url).map_or(url, |(_, rest)| until(rest, b"/?#").1)
}

#[inline(always)]
fn query(url: Text<'_>) -> Option<Text<'_>> {
    let rest = until(url, b"?#").1;
    Some(until(past_mark(rest).filter(|_| simd::item(rest.bytes, rest.span.start()) == b'?')?, b"#").0)
}

#[inline(always)]
fn value_of<'a>(mut query: Text<'a>, key: Text) -> Option<Text<'a>> {
    loop {
        let (pair, rest) = until(query, b"&");
        if pair.len() > key.len()
            && simd::item(pair.bytes, pair.span.start() + key.len()) == b'='
            && pair.starts_with(key)
        {
            return Some(pair.after(key.len() + 1));
        }
        query = past_mark(rest)?;
    }
}

#[inline(never)]
fn parts(urls: &Texts, nulls: Option<Vec<bool>>, part: impl for<'a> Fn(Text<'a>, usize) -> Option<Text<'a>>) -> Column {
    let mut nulls = nulls.unwrap_or_else(|| vec![false; urls.spans.len()]);
    let spans = Text::all(urls).zip(&mut nulls).enumerate().map(|(row, (url, null))| {
        let found = part(url, row);
        *null |= found.is_none();
        found.map_or(Span::default(), |text| text.span)
    });
    Column::of_texts(urls.with_spans(spans.collect()), Some(nulls))
}

fn part(part: impl for<'a> Fn(Text<'a>) -> Option<Text<'a>> + 'static) -> Result<Kernel> {
    unary_kernel(move |urls| Ok(parts(urls.texts(), urls.nulls.clone(), |url, _| part(url))))
}

fn parse_url(call: &Call) -> Result<Kernel> {
    let name = call.constant_text(1).unwrap_or_default();
    match (&name.to_ascii_uppercase()[..], call.constants.len()) {
        ("QUERY", 3) => kernel(|args| {
            let keys = args[2].texts();
            Ok(parts(args[0].texts(), any_null(args), |url, row| value_of(query(url)?, Text::at(keys, row))))
        }),
        (_, 3) => Err(Fault::new("only 'QUERY' takes a key")),
        ("PROTOCOL", _) => part(|url| Some(scheme(url)?.0)),
        ("AUTHORITY", _) => part(authority),
        ("USERINFO", _) => part(|url| user_and_server(authority(url)?).0),
        ("HOST", _) => part(host),
        ("FILE", _) => part(|url| Some(until(from_path(url), b"#").0)),
        ("PATH", _) => part(|url| Some(until(from_path(url), b"?#").0)),
        ("QUERY", _) => part(query),
        ("REF", _) => part(|url| past_mark(until(url, b"#").1)),
        _ => Err(Fault::new(format!("'{}' is not a part of a URL", excerpt(name.as_bytes())))
            .hint("the parts are: PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY, REF")),
    }
}

fn decode(mut text: Text, out: &mut Buffer) {
    let (start, mut all_bits) = (out.len(), 0);
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    loop {
        let (plain, rest) = until(text, b"%+");
        plain.push_to(out);
        let (byte, taken) = match *rest.as_bytes() {
            [] => break,
            [b'+', ..] => (b' ', 1),
            [_, high, low, ..] => digit(high).zip(digit(low)).map_or((b'%', 1), |(high, low)| (high << 4 | low, 3)),
            _ => (b'%', 1),
        };
        out.push_byte(byte);
        (text, all_bits) = (rest.after(taken), all_bits | byte);
    }
    if !all_bits.is_ascii() && str::from_utf8(&out.filled()[start..]).is_err() {
        let mended = String::from_utf8_lossy(&out.filled()[start..]).into_owned();
        out.truncate(start);
        out.push(mended.as_bytes());
    }
}
