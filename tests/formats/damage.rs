//! Damaged bytes, through the kernels as native code, where every read is checked against its buffer.

use super::{
    chance::Chance,
    json::{random_struct, random_value, written},
    random_proto::{encoded_records, framed, schema},
};
use weir_kernels::{
    column::padded,
    json, protobuf,
    read::{Extent, Records, find_record, sniff},
};
use weir_spec::{Field, Format, FormatName, Framing, Origin, ReadOptions, SniffRequest, Type};

fn fields(record: &Type) -> Vec<Field> {
    let Type::Struct(fields) = record else { unreachable!() };
    fields.iter().enumerate().map(|(at, (name, ty))| Field::plain(name, Origin::Column(at), ty.clone())).collect()
}

/// Decodes everything, and says whether anything was amiss. Whatever was decoded must print as JSON.
fn is_faulty(records: &dyn Records, extent: &Extent, fields: &[Field], len: usize) -> bool {
    assert!(extent.len == len || extent.bad.iter().any(|bad| bad.fatal), "bytes were left unread without a fault");
    let misfits = fields.iter().map(|field| {
        let decoded = records.decode(field, None);
        let texts = json::to_json(&decoded.column, &field.ty);
        (0..records.rows()).for_each(|row| drop(serde_json::from_slice::<serde_json::Value>(texts.get(row)).unwrap()));
        decoded.misfits.len()
    });
    misfits.sum::<usize>() + extent.bad.len() > 0
}

fn look_at(bytes: &[u8], format: &Format, request: SniffRequest) {
    assert!(
        find_record(format, bytes, bytes.len() / 3)
            .is_none_or(|start| (bytes.len() / 3..=bytes.len()).contains(&start))
    );
    for whole in [false, true] {
        assert!(!matches!(sniff(&request, bytes, whole), Ok(None)) || !whole);
    }
}

#[test]
fn damaged_protobuf_is_refused_wherever_prost_refuses_it() {
    for seed in 0..30 {
        let chance = &mut Chance(seed);
        let (folder, descriptor) = schema(chance);
        let messages = weir_proto::Search { folder: folder.path(), paths: &[] }
            .in_file("in.proto", Some("M0"))
            .unwrap()
            .messages();
        let (fields, records) = (fields(&messages.record_type()), encoded_records(chance, &descriptor, 3));
        for _ in 0..100 {
            let framing = chance.pick(&Framing::ALL);
            let mut bytes =
                if framing == Framing::Single { records[0].clone() } else { framed(&framing.to_string(), &records) };
            chance.damage(&mut bytes, &[0, 0x80, 0xFF, 0x0B, 0x0C, 0x0A]);
            let reader = protobuf::Reader::new(&fields, messages.clone().into(), framing);
            let (found, extent) = reader.read(padded(&bytes), usize::MAX, true);
            let is_faulty = is_faulty(&found, &extent, &fields, bytes.len());
            // A value that a later one replaces is never decoded, so only a record's own shape must be judged alike.
            let is_shapeless =
                <() as prost::Message>::decode(&bytes[..]).is_err_and(|error| !error.to_string().contains("varint"));
            assert!(framing != Framing::Single || !is_shapeless || is_faulty, "seed {seed}: {bytes:02X?}");
            let options = ReadOptions { format: Some(FormatName::Protobuf(framing)), ..ReadOptions::default() };
            look_at(
                &bytes,
                &Format::Protobuf(framing),
                SniffRequest { options, messages: messages.clone(), ..SniffRequest::default() },
            );
        }
    }
}

#[test]
fn damaged_json_is_read_or_refused() {
    for seed in 0..30 {
        let chance = &mut Chance(seed);
        let ty = random_struct(chance, 0);
        let (fields, records) = (fields(&ty), (0..3).map(|_| random_value(chance, &ty)).collect::<Vec<_>>());
        for _ in 0..100 {
            let mut bytes = written(chance, &records).into_bytes();
            let array = bytes[0] == b'[';
            chance.damage(&mut bytes, b"{}[]\",:\\\n ue-0");
            let mut reader = json::Reader::new(&fields, array, &[]);
            let (found, extent) = reader.read(padded(&bytes), usize::MAX, true);
            is_faulty(&found, &extent, &fields, bytes.len());
            let options = ReadOptions { format: Some(FormatName::Json), ..ReadOptions::default() };
            look_at(
                &bytes,
                &Format::Json { array, nulls: Vec::new() },
                SniffRequest { options, census: true, ..SniffRequest::default() },
            );
        }
    }
}

#[test]
fn a_damaged_value_is_json_just_when_serde_json_says_so() {
    let chance = &mut Chance(1);
    for _ in 0..5000 {
        let mut bytes = format!("{:#}", random_value(chance, &Type::Json)).into_bytes();
        chance.damage(&mut bytes, b"{}[]\",:\\ ue-0.");
        // Logs have raw tabs in their strings, which are let pass.
        if str::from_utf8(&bytes).is_ok() && bytes.iter().all(|&byte| byte >= b' ' || byte == b'\n') {
            let (column, bad) = json::parse(&weir_kernels::column::Texts::repeat(&bytes, 1), None, &Type::Json);
            let read = (!bad[0]).then(|| serde_json::from_slice::<serde_json::Value>(column.texts().get(0)).unwrap());
            assert_eq!(read, serde_json::from_slice(&bytes).ok(), "{}", bytes.escape_ascii());
        }
    }
}
