//! What passes between weir, the Spark driver and the tasks is lists of frames.
//!
//! A frame is its length, in eight bytes with the lowest first, and then that many bytes. An empty one ends a list.

use std::io::{self, Read, Write};

pub fn write(out: &mut impl Write, frame: &[u8]) -> io::Result<()> {
    out.write_all(&(frame.len() as u64).to_le_bytes())?;
    out.write_all(frame)
}

pub fn end(out: &mut impl Write) -> io::Result<()> {
    write(out, &[])?;
    out.flush()
}

/// Nothing at the end of the list. A list that is cut short is an error.
pub fn read(from: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut len = [0; 8];
    from.read_exact(&mut len)?;
    let (len, mut frame) = (u64::from_le_bytes(len), Vec::new());
    frame.try_reserve_exact(len as usize)?;
    if from.take(len).read_to_end(&mut frame)? as u64 != len {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((len > 0).then_some(frame))
}
