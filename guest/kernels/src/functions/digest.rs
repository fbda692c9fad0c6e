//! Bytes as hexadecimal digits, and their hashes.

use super::{Function, Kernel, Signature, doc, kernel, takes, text_by_row};
use crate::{Result, column::Buffer, simd};
use md5::Md5;
use sha2::{Digest, Sha256};
use weir_spec::{Expr, Type};
use wide::u8x16;

const CAPITALS: &[u8; 16] = b"0123456789ABCDEF";
const SMALL: &[u8; 16] = b"0123456789abcdef";

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc(
            "hex",
            "hex(text, binary or integer)",
            "The bytes, or the number, in hexadecimal.",
            ("hex(255)", "FF"),
        ),
        signature: |args| of_bytes(args).or_else(|| takes(args, &[Type::Long], 0, Type::String)),
        prepare: |call| match call.arg_type(0) {
            Type::Long => kernel(|args| {
                text_by_row(args, |row, out| {
                    let number = args[0].as_slice::<i64>()[row];
                    let zeros = (number | 1).leading_zeros() as usize / 4;
                    let digits = sixteen_digits((number << (4 * zeros)).to_be_bytes(), CAPITALS);
                    simd::store(out.append(16 - zeros), 0, digits);
                    Ok(())
                })
            }),
            _ => kernel(|args| {
                let texts = args[0].texts();
                text_by_row(args, |row, out| {
                    push_digits(&texts.bytes[texts.spans[row].start()..], texts.spans[row].len(), CAPITALS, out);
                    Ok(())
                })
            }),
        },
    },
    Function {
        doc: doc(
            "md5",
            "md5(text or binary)",
            "The MD5 hash, in hexadecimal.",
            ("md5('abc')", "900150983cd24fb0d6963f7d28e17f72"),
        ),
        signature: of_bytes,
        prepare: |_| hash::<Md5>(),
    },
    Function {
        doc: doc(
            "sha256",
            "sha256(text or binary)",
            "The SHA-256 hash, in hexadecimal.",
            ("substr(sha256('abc'), 1, 8)", "ba7816bf"),
        ),
        signature: of_bytes,
        prepare: |_| hash::<Sha256>(),
    },
];

fn of_bytes(args: &[Expr]) -> Option<Signature> {
    [Type::String, Type::Binary].into_iter().find_map(|ty| takes(args, &[ty], 0, Type::String))
}

#[inline(always)]
fn sixteen_digits(bytes: [u8; 8], digits: &[u8; 16]) -> u8x16 {
    let word = u64::from_le_bytes(bytes);
    let [high, low] = [word >> 4, word].map(|halves| bytemuck::cast::<_, u8x16>([halves & 0x0F0F_0F0F_0F0F_0F0F, 0]));
    u8x16::from_array(*digits).shuffle_zeroing(high.interleave_low(low))
}

/// Of the first `len` bytes. They are read eight at a time.
#[inline(always)]
fn push_digits(bytes: &[u8], len: usize, digits: &[u8; 16], out: &mut Buffer) {
    let out = out.append(2 * len);
    (0..len).step_by(8).for_each(|at| simd::store(out, 2 * at, sixteen_digits(*simd::array(bytes, at), digits)));
}

fn hash<Hash: Digest>() -> Result<Kernel> {
    kernel(|args| {
        text_by_row(args, |row, out| {
            let hash = Hash::digest(args[0].texts().get(row));
            push_digits(&hash, hash.len(), SMALL, out);
            Ok(())
        })
    })
}
