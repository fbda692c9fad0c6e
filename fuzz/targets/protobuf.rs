//! Files of `record.proto` in each framing: options, then a file. A record that `prost-reflect` takes must read the
//! same once that has written it again, in order and with each field once.

#![no_main]

use prost_reflect::{
    DynamicMessage,
    prost::{Message, encoding},
};
use serde_json::Value;
use weir_fuzz::{file::File, reading::Row, script::RECORD};
use weir_spec::{Format, Framing};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(mut file) = File::open("in.pb", data) else { return };
    let Format::Protobuf(framing) = file.format else { return };
    let reading = file.read();
    if framing != Framing::Single || has_mistyped_map(file.body) {
        return;
    }
    let Ok(record) = DynamicMessage::decode(RECORD.clone(), file.body) else { return };
    assert!(reading.bad.is_empty(), "a sound record is called damaged");
    let rewritten = record.encode_length_delimited_to_vec();
    (file.format, file.body) = (Format::Protobuf(Framing::Varint), &rewritten);
    for (own, again) in values(&reading.rows[0]).zip(values(&file.read().rows[0])) {
        // A bad value that a later one replaces is gone once the record is rewritten.
        assert!(own.is_none() || own == again, "{own:?} became {again:?}");
    }
});

/// Parsed, since a map's entries are rewritten in any order.
fn values(row: &Row) -> impl Iterator<Item = Option<Value>> {
    row.values.iter().map(|value| serde_json::from_str(value.as_ref()?).ok())
}

/// Such a field is an unknown one to protobuf and to weir, but `prost-reflect` reads it as the map's entry.
fn has_mistyped_map(mut rest: &[u8]) -> bool {
    while let Ok((number, wire)) = encoding::decode_key(&mut rest) {
        if RECORD.get_field(number).is_some_and(|field| field.is_map()) && wire != encoding::WireType::LengthDelimited {
            return true;
        }
        let _ = encoding::skip_field(wire, number, &mut rest, encoding::DecodeContext::default());
    }
    false
}
