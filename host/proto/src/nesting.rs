//! The compiler bounds the nesting of messages, but follows an option's name or value as deep as it goes.

pub const MOST_LEVELS: usize = 200;

/// Whether brackets, or the parts of one dotted name, go past `MOST_LEVELS`.
pub fn is_too_deep(source: &str) -> bool {
    let (mut rest, mut brackets, mut dots) = (source.as_bytes(), 0usize, 0);
    while let [byte, after @ ..] = rest {
        rest = after;
        match (byte, after) {
            (b'/', [b'/', ..]) | (b'#', _) => rest = past(after, b"\n"),
            (b'/', [b'*', inside @ ..]) => rest = past(inside, b"*/"),
            (b'"' | b'\'', _) => rest = past_text(after, *byte),
            (b'{' | b'<', _) => (brackets, dots) = (brackets + 1, 0),
            (b'}' | b'>', _) => brackets = brackets.saturating_sub(1),
            (b'=' | b':' | b',' | b';', _) => dots = 0,
            (b'.', _) => dots += 1,
            _ => {}
        }
        if brackets.max(dots) > MOST_LEVELS {
            return true;
        }
    }
    false
}

fn past<'a>(text: &'a [u8], end: &[u8]) -> &'a [u8] {
    text.windows(end.len()).position(|window| window == end).map_or(&[], |at| &text[at + end.len()..])
}

fn past_text(mut text: &[u8], quote: u8) -> &[u8] {
    loop {
        text = match text {
            [b'\\', _, rest @ ..] => rest,
            [byte, rest @ ..] if *byte == quote || *byte == b'\n' => return rest,
            [_, rest @ ..] => rest,
            [] => return text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_counts() {
        let (open, dots) = ("{<".repeat(MOST_LEVELS), ".a".repeat(MOST_LEVELS + 1));
        assert!(is_too_deep(&format!("/* */ '\\'' // \n option (a) = {open}")));
        assert!(is_too_deep(&format!("option (a){dots} = 1;")));
        assert!(!is_too_deep(&format!("// {open}\n/*/ {dots} */ option a = \"\\\"{open}\";")));
        assert!(!is_too_deep(&"message M { map<string, a.B> b = 1; }".repeat(1000)));
    }
}
