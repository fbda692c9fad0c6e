//! What a user's function gives: a type, a JSON value on each line and, after a zero byte, damage to do to their
//! buffers. Sound buffers must give the values back, and damaged ones be refused or make a sound column.

#![no_main]

use weir_fuzz::{
    columns::{checked, shown, texts},
    first_line,
};
use weir_kernels::{
    json,
    udf::{from_buffers, to_buffers},
};
use weir_spec::Buffers;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((ty, rest)) = first_line(data) else { return };
    let (lines, edits) = rest.split_at(rest.iter().position(|&byte| byte == 0).unwrap_or(rest.len()));
    let (Ok((ty, _)), Ok(lines)) = (weir_ql::parse_type(ty), str::from_utf8(lines)) else { return };
    let (column, _) = json::parse(&texts(lines.lines()), None, &ty);
    let mut batch = to_buffers([(&column, &ty)].into_iter(), column.rows());
    assert_eq!(from_buffers(batch.clone(), &ty).map(|again| shown(&again, &ty)), Ok(shown(&column, &ty)));

    edits.get(1..).unwrap_or_default().as_chunks().0.iter().for_each(|&edit| damage(&mut batch, edit));
    let rows = batch.rows as usize;
    if let Ok(column) = from_buffers(batch, &ty) {
        assert_eq!(checked(column, &ty).len(), rows);
    }
});

fn damage(Buffers { rows, buffers }: &mut Buffers, [kind, buffer, place, byte]: [u8; 4]) {
    let (buffer, place) = (usize::from(buffer) % buffers.len().max(1), usize::from(place));
    match (kind % 8, buffers.get_mut(buffer)) {
        (0, _) => *rows = u32::from(byte) << (place % 32),
        (1, _) | (_, None) => buffers.insert(buffer, vec![byte; place]),
        (2, _) => drop(buffers.remove(buffer)),
        (3, Some(bytes)) => bytes.resize(place, byte),
        (4, Some(bytes)) => bytes.iter_mut().skip(place).for_each(|old| *old = byte),
        (_, Some(bytes)) => bytes.iter_mut().skip(place).take(1).for_each(|old| *old = byte),
    }
}
