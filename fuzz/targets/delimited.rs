//! Delimited text, presets and patterns: options, then a file. Plain CSV must read as the `csv` crate reads it.

#![no_main]

use weir_fuzz::{file::File, reading::Reading};
use weir_spec::{Dialect, Field, Format, Origin, TextLayout, Type};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(file) = File::open("in.csv", data) else { return };
    let Format::Delimited(layout) = file.format.clone() else { return };
    let reading = file.read();
    if reading.rows.len() < 100 {
        file.check_inference(&reading);
    }
    compare_with_csv_crate(file, &layout);
});

fn compare_with_csv_crate(file: File, sniffed: &TextLayout) {
    let (&[delimiter], Some(quote), width @ 2..) =
        (sniffed.dialect.delimiter.as_bytes(), sniffed.dialect.quote, sniffed.width)
    else {
        return;
    };
    // To the crate a lone carriage return ends a line, and a byte-order mark is nothing.
    let is_lone_return = |(at, &byte): (usize, &u8)| byte == b'\r' && file.body.get(at + 1) != Some(&b'\n');
    if file.body.iter().enumerate().any(is_lone_return)
        || file.body.starts_with("\u{FEFF}".as_bytes())
        || [delimiter, quote].iter().any(|mark| b"\r\n".contains(mark))
    {
        return;
    }
    let mut csv = csv::ReaderBuilder::new();
    let records = csv.has_headers(false).delimiter(delimiter).quote(quote).from_reader(file.body).into_records();
    let Ok(records) = records.collect::<Result<Vec<_>, _>>() else { return };
    let dialect = Dialect { delimiter: sniffed.dialect.delimiter.clone(), quote: Some(quote), ..Dialect::default() };
    let positions = (0..width).map(Some).collect();
    let layout = TextLayout { dialect, width, keeps_empty_rows: true, positions, ..TextLayout::default() };
    let fields = (0..width).map(|at| Field::plain("", Origin::Column(at), Type::String)).collect();
    let Reading { rows, bad, .. } = File { format: Format::Delimited(layout.into()), fields, ..file }.read();
    // The crate makes what it can of a quote that is out of place.
    if bad.is_empty() && records.iter().all(|record| record.len() == width) {
        let text = |value: &Option<String>| serde_json::from_str::<Option<String>>(value.as_ref()?).unwrap();
        let texts = rows.iter().map(|row| row.values.iter().map(|value| text(value).unwrap_or_default()).collect());
        assert_eq!(texts.collect::<Vec<csv::StringRecord>>(), records);
    }
}
