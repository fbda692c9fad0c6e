//! Checks that a block is UTF-8.

use crate::simd::{self, set_bits};
use weir_spec::Fault;
use wide::u8x16;

pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// The place after each line feed in the first `len` bytes, and whether those are surely ASCII.
#[inline(never)]
pub fn line_starts(block: &[u8], len: usize) -> (Vec<u32>, bool) {
    let (chunks, mut all) = (&block.as_chunks::<64>().0[..len.div_ceil(64)], u8x16::splat(0));
    let mut masks = vec![0u64; chunks.len()];
    for (chunk, mask) in chunks.iter().zip(bytemuck::cast_slice_mut::<u64, [u16; 4]>(&mut masks)) {
        for (part, mask) in mask.iter_mut().enumerate() {
            let bytes = simd::load(chunk, part * 16);
            (*mask, all) = (simd::matches(bytes, b'\n') as u16, all | bytes);
        }
        simd::settle(all);
    }
    let mut starts = set_bits(&masks);
    starts.truncate(starts.partition_point(|&feed| (feed as usize) < len));
    starts.iter_mut().for_each(|start| *start += 1);
    (starts, all.to_bitmask() == 0)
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
