//! Column files. One that is read must be written as one that reads the same.

#![no_main]

use weir_ql::column_file::{parse, write};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(columns) = parse(text, "in.cols") else { return };
    // Control characters are written as spaces.
    if !text.contains(|c: char| c.is_control() && c != '\n') {
        let written = write(&columns);
        assert_eq!(parse(&written, "out.cols").map_err(|error| error.message), Ok(columns), "{written}");
    }
});
