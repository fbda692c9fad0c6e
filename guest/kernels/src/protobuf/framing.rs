//! The lengths between records: following them, checking that they are of the framing named, and finding one in the
//! middle of a file.

use super::wire::{self, accepts};
use crate::{
    Result,
    column::{Span, padded},
    simd,
};
use weir_spec::{Fault, Format, Framing, LONGEST_RECORD, Message, Sniffed};

/// The message after the length at `at`, which may run past the bytes. An error is a length that no record can have.
#[inline(always)]
pub fn frame(framing: Framing, bytes: &[u8], at: usize) -> Result<Span, u64> {
    let (start, len) = match (framing, *simd::array::<4, _>(bytes, at)) {
        (Framing::Le32, prefix) => (at + 4, u32::from_le_bytes(prefix).into()),
        (Framing::Be32, prefix) => (at + 4, u32::from_be_bytes(prefix).into()),
        (_, [len @ ..0x80, ..]) => (at + 1, len.into()),
        _ => wire::varint(bytes, at).map_or((at, u64::MAX), |prefix| (prefix.end(), wire::varint_value(bytes, prefix))),
    };
    if len < LONGEST_RECORD as u64 - 16 { Ok(Span::new(start, len as usize)) } else { Err(len) }
}

/// How some bytes read under a framing, as far as they go.
#[derive(Default)]
struct Trial {
    records: usize,
    empty_records: usize,
    known_fields: usize,
    unknown_fields: usize,
    failed: bool,
}

impl Trial {
    fn add_message(&mut self, message: &Message, bytes: &[u8], span: Span, end: usize) {
        let mut at = span.start();
        while at < span.end().min(end) && !self.failed {
            // A field that the bytes end in the middle of says nothing.
            let Some((tag, _, next)) = wire::field(bytes, at, span.end().min(end), 0) else {
                return self.failed = span.end() <= end || matches!(bytes[at] & 7, 4 | 6 | 7) || bytes[at] < 8;
            };
            match message.fields.iter().find(|field| field.number == tag >> 3) {
                Some(field) if accepts(field, tag & 7) => self.known_fields += 1,
                _ => self.unknown_fields += 1,
            }
            at = next;
        }
    }

    /// `bytes` are padded after `end`, and `whole` says that the file ends there.
    fn of(framing: Framing, message: &Message, bytes: &[u8], end: usize, whole: bool) -> Trial {
        const RECORDS: usize = 64;
        let (mut trial, mut at) = (Trial::default(), 0);
        while at < end && trial.records < RECORDS {
            let all = Span::new(0, if whole { end } else { LONGEST_RECORD.max(end + 1) });
            let span = if framing == Framing::Single { Ok(all) } else { frame(framing, bytes, at) };
            match span {
                Ok(span) if span.end() <= end || !whole => trial.add_message(message, bytes, span, end),
                _ => trial.failed = whole || at + 10 <= end,
            }
            let Some(span) = span.ok().filter(|_| !trial.failed) else { break };
            (trial.records, at) = (trial.records + 1, span.end());
            trial.empty_records += usize::from(span.is_empty());
        }
        trial
    }

    fn is_flawless(&self) -> bool {
        !self.failed && self.known_fields > 0 && self.unknown_fields == 0
    }
}

/// Refuses a file that reads better under another framing. Any other damage is left for the scan to report.
pub fn sniff(framing: Framing, message: &Message, head: &[u8], whole: bool) -> Result<Sniffed> {
    let bytes = padded(head);
    let trial = |framing| Trial::of(framing, message, &bytes, head.len(), whole);
    let named = trial(framing);
    let is_better = |other: &Trial| match named.failed {
        true => {
            !other.failed && other.known_fields > named.known_fields && other.known_fields * 4 >= other.unknown_fields
        }

        false => other.is_flawless() && !named.is_flawless() && other.known_fields > named.known_fields,
    };
    // As varints, the zeros of a four-byte length read as empty records.
    let is_zero_padded =
        framing == Framing::Varint && named.empty_records * 2 > named.records && matches!(head, [0, 0, 0, 1..0x80, ..]);
    let fits = |other: Framing| match trial(other) {
        trial if is_zero_padded && other == Framing::Be32 => !trial.failed,
        trial => is_better(&trial),
    };
    if let Some(other) = Framing::ALL.into_iter().find(|&other| other != framing && fits(other)) {
        return Err(Fault::new(format!("its records are not framed as '{framing}', but they fit '{other}'"))
            .hint(format!("say so: with (framing = '{other}')")));
    }
    Ok(Sniffed { format: (!head.is_empty()).then_some(Format::Protobuf(framing)), ..Sniffed::default() })
}

/// Guesses where the first record from `from` on begins. It looks for a run of records from the start of the bytes,
/// well before that, since a run that begins at a false place soon fails or falls in with the true one.
pub fn find_record(framing: Framing, bytes: &[u8], from: usize) -> Option<usize> {
    const RECORDS_AFTER: usize = 4;
    let (end, bytes, mut effort) = (bytes.len(), padded(bytes), 8 * bytes.len());
    let mut follow = |mut at: usize| {
        let (mut found, mut after) = (None, 0);
        while at < end && after < RECORDS_AFTER {
            let span = frame(framing, &bytes, at).ok()?;
            if span.end() > end {
                break;
            }
            let mut field = span.start();
            effort = effort.checked_sub(1)?;
            while field < span.end() {
                (field, effort) = (wire::field(&bytes, field, span.end(), 0)?.2, effort.checked_sub(1)?);
            }
            (found, after) = (found.or((at >= from).then_some(at)), after + usize::from(at >= from));
            at = span.end();
        }
        found
    };
    (0..=from).take_while(|_| framing != Framing::Single).find_map(&mut follow)
}
