//! Checks that a block is UTF-8.

use crate::simd;
use weir_spec::Fault;
use wide::u8x16;

pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// How many line feeds the first `len` bytes hold, and whether they are UTF-8.
#[inline(never)]
pub fn lines_and_utf8(block: &[u8], len: usize) -> (usize, bool) {
    let ((chunks, rest), mut lines, mut all) = (block[..len].as_chunks::<64>(), 0, u8x16::splat(0));
    // A lane counts up to 255, so it is emptied after 60 chunks.
    for lot in chunks.chunks(60) {
        let mut counts = u8x16::splat(0);
        for chunk in lot {
            for bytes in [0, 16, 32, 48].map(|at| simd::load(chunk, at)) {
                (counts, all) = (counts - bytes.simd_eq(u8x16::splat(b'\n')), all | bytes);
            }
        }
        lines += counts.to_array().iter().map(|&count| usize::from(count)).sum::<usize>();
    }
    // What follows `len` may spoil the last chunk, which the slow check then sorts out.
    let is_valid = (all.to_bitmask() == 0 && rest.is_ascii())
        || is_utf8(block, len)
        || simdutf8::basic::from_utf8(&block[..len]).is_ok();
    (lines + rest.iter().filter(|&&byte| byte == b'\n').count(), is_valid)
}

/// Most text is nearly all ASCII, so only the stretches that are not are gathered and checked.
#[inline(never)]
pub fn is_utf8(block: &[u8], len: usize) -> bool {
    let chunks = &block.as_chunks::<64>().0[..len.div_ceil(64)];
    let has_high = |chunk: &[u8; 64]| {
        [16, 32, 48].iter().fold(simd::load(chunk, 0), |all, &at| all | simd::load(chunk, at)).to_bitmask() != 0
    };
    let others = crate::column::positions(&chunks.iter().map(has_high).collect::<Vec<_>>());
    if others.len() > chunks.len() / 2 {
        return simdutf8::basic::from_utf8(&block[..len]).is_ok();
    }
    let (mut kept, mut count) = (vec![[0; 16]; others.len() * 5], 0);
    for (at, &chunk) in others.iter().enumerate() {
        let mut ended_high = chunk > 0 && simd::item(block, chunk as usize * 64 - 1) >= 0x80;
        for &bytes in chunks[chunk as usize].as_chunks::<16>().0 {
            let high = u8x16::from_array(bytes).to_bitmask();
            kept[count] = bytes;
            // The vector after one that ends in a high byte is kept too, or that byte would meet the wrong ones.
            count += usize::from((high != 0) | ended_high);
            ended_high = high >= 0x8000;
        }
        kept[count] = [0; 16];
        count += usize::from(ended_high & (others.get(at + 1) != Some(&(chunk + 1))));
    }
    simdutf8::basic::from_utf8(kept[..count].as_flattened()).is_ok()
}

pub fn not_utf8(line: &str) -> Fault {
    Fault::new(format!("this row is not valid UTF-8: {line}"))
        .hint("name the file's encoding, for example: with (encoding = 'windows-1252') or (encoding = 'gbk')")
}
