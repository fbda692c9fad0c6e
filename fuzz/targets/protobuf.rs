//! Files of `record.proto` in each framing: options, then a file. A record that `prost-reflect` takes must read the
//! same once that has written it again, in order and with each field once.

#![no_main]

use prost_reflect::{DynamicMessage, prost::Message};
use serde_json::Value;
use weir_fuzz::{file::File, reading::Row, script::RECORD};
use weir_spec::{Format, Framing};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(mut file) = File::open("in.pb", data) else { return };
    let Format::Protobuf(framing) = file.format else { return };
    let reading = file.read();
    if framing != Framing::Single {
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
