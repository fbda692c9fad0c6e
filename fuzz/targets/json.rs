//! JSON and its inference: options, then a file. What `serde_json` takes for objects must read as the same objects.

#![no_main]

use serde_json::{Deserializer, Map, Value};
use weir_fuzz::file::File;
use weir_spec::{Field, Format, Origin, Type};

type Object = Map<String, Value>;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(file) = File::open("in.json", data) else { return };
    let Format::Json { array, .. } = file.format else { return };
    let reading = file.read();
    let objects: Result<Vec<Object>, _> = match array {
        true => serde_json::from_slice(file.body),
        false => Deserializer::from_slice(file.body).into_iter().collect(),
    };
    let Ok(objects) = objects else { return };
    assert_eq!((reading.rows.len(), &reading.bad[..]), (objects.len(), &[][..]));
    if file.body.iter().filter(|byte| b",:[".contains(byte)).count() < 100 {
        file.check_inference(&reading);
    }
    compare_members(file, &objects);
});

fn compare_members(file: File, objects: &[Object]) {
    let as_json = |key: &String| Field { inferred: true, ..Field::plain(key, Origin::Column(0), Type::Json) };
    let file = File { fields: objects.iter().flat_map(Map::keys).take(8).map(as_json).collect(), ..file };
    for (row, object) in file.read().rows.iter().zip(objects) {
        for (field, value) in file.fields.iter().zip(&row.values) {
            let value: Value = serde_json::from_str(value.as_ref().expect("it is JSON")).unwrap();
            assert_eq!(&value, object.get(&field.name).unwrap_or_default());
        }
    }
}
