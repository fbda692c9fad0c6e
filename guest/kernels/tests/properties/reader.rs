//! The SIMD reader against the `csv` crate, and against bytes that are not CSV at all.

use proptest::{collection::vec, option, prelude::*, sample::select};
use weir_kernels::{
    column::padded,
    delimited::{Reader, find_record, sniff},
    read::Records,
};
use weir_spec::{Dialect, ReadOptions, SniffRequest, TextLayout, Type};

type Rows = Vec<Vec<String>>;

fn layout(delimiter: &str, width: usize) -> TextLayout {
    let dialect = Dialect { delimiter: delimiter.into(), ..Dialect::default() };
    TextLayout { dialect, width, keeps_empty_rows: true, ..TextLayout::default() }
}

/// Reads as the host does: what a block leaves unread begins the next. Gives the rows and lines, or the first fault.
fn read_in_blocks(layout: &TextLayout, bytes: &[u8], block_sizes: &[usize]) -> Result<(Rows, usize), String> {
    let (mut reader, mut rows, mut lines) = (Reader::new(layout.clone()).unwrap(), Rows::new(), 0);
    let (mut start, mut end, mut sizes) = (0, 0, block_sizes.iter().cycle());
    while end < bytes.len() {
        end = bytes.len().min(end + sizes.next().unwrap());
        let (records, extent) = reader.read(padded(&bytes[start..end]), usize::MAX, end == bytes.len());
        let columns: Vec<_> =
            (0..layout.width).map(|position| records.cells(position, None, &Type::String).0).collect();
        for row in 0..records.rows() {
            rows.push(columns.iter().map(|column| column.str(row).to_owned()).collect());
        }
        if let Some(bad) = extent.bad.first() {
            return Err(bad.fault.message.clone());
        }
        (start, lines) = (start + extent.len, lines + extent.lines);
    }
    assert_eq!(start, bytes.len(), "bytes were left unread without a fault");
    Ok((rows, lines))
}

fn read_with_csv_crate(text: &str, delimiter: u8) -> Rows {
    let reader = csv::ReaderBuilder::new().has_headers(false).delimiter(delimiter).from_reader(text.as_bytes());
    reader.into_records().map(|record| record.unwrap().iter().map(Into::into).collect()).collect()
}

/// A field as it stands in a file. Tables without quotes, with them, and with stray ones each take a path of their own.
fn field(quoted: u32, stray: u32) -> impl Strategy<Value = String> {
    let quote = |text: String| format!("\"{}\"", text.replace('"', "\"\""));
    prop_oneof![
        8 => "[a-z0-9 ]{0,9}",
        1 => "[a-zé流🙂]{0,80}",
        quoted => prop_oneof![4 => "[a,;\t\"\r\né]{0,8}", 1 => "[a-z,\"\n]{50,140}"].prop_map(quote),
        stray => "[a-z][a\"]{0,4}",
    ]
}

/// Rows of raw fields, each with its line end. One column is left out: there an empty line is a row only to weir.
fn table() -> impl Strategy<Value = Vec<(Vec<String>, &'static str)>> {
    let line_ends = select(vec![vec!["\n"], vec!["\r\n"], vec!["\n", "\r\n", "\n\n"]]);
    (2..9usize, select(vec![(0, 0), (6, 0), (6, 1)]), line_ends)
        .prop_flat_map(|(width, (quoted, stray), ends)| vec((vec(field(quoted, stray), width), select(ends)), 1..30))
}

fn block_sizes() -> impl Strategy<Value = Vec<usize>> {
    vec(prop_oneof![1..70usize, 1..5000usize], 1..6)
}

fn written(table: &[(Vec<String>, &str)], delimiter: &str) -> String {
    table.iter().map(|(fields, end)| fields.join(delimiter) + end).collect()
}

/// Mostly the bytes that shape a file, so that chance finds the odd arrangements of them.
fn noise() -> impl Strategy<Value = Vec<u8>> {
    let shaping = || select(&b"\",,,\n\n\r\t;| aa1"[..]);
    let piece = prop_oneof![30 => shaping().prop_map(|byte| vec![byte]), 1 => Just("\u{FEFF}".into())];
    prop_oneof![
        vec(piece, 0..200).prop_map(|pieces| pieces.concat()),
        vec(prop_oneof![9 => shaping(), 1 => any::<u8>()], 0..200),
    ]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn tables_read_as_the_csv_crate_reads_them(
        table in table(),
        delimiter in select(vec![",", "\t", ";"]),
        ends_with_a_line_end: bool,
        block_sizes in block_sizes(),
    ) {
        let text = written(&table, delimiter);
        let text = if ends_with_a_line_end { &text } else { text.trim_end_matches(['\r', '\n']) };
        let lines = text.matches('\n').count() + usize::from(!ends_with_a_line_end);
        let read = read_in_blocks(&layout(delimiter, table[0].0.len()), text.as_bytes(), &block_sizes);
        prop_assert_eq!(read, Ok((read_with_csv_crate(text, delimiter.as_bytes()[0]), lines)));
    }

    #[test]
    fn a_long_delimiter_reads_as_a_comma_would(
        table in table(),
        delimiter in select(vec!["||", "¦", "<=>"]),
        block_sizes in block_sizes(),
    ) {
        let text = written(&table, delimiter);
        let read = read_in_blocks(&layout(delimiter, table[0].0.len()), text.as_bytes(), &block_sizes);
        prop_assert_eq!(read.map(|(rows, _)| rows), Ok(read_with_csv_crate(&written(&table, ","), b',')));
    }

    #[test]
    fn a_file_cut_inside_quotes_is_a_fault(table in table(), block_sizes in block_sizes()) {
        let text = written(&table, ",") + "a,\"cut\nshort";
        let read = read_in_blocks(&layout(",", table[0].0.len()), text.as_bytes(), &block_sizes);
        prop_assert!(read.as_ref().is_err_and(|message| message.contains("never closed")), "{read:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..crate::seeded() })]

    #[test]
    fn any_bytes_read_the_same_in_blocks_as_whole(
        bytes in noise(),
        short in 0..200usize,
        delimiter in select(vec![",", ",,", ";"]),
        width in 1..4usize,
        block_sizes in block_sizes(),
    ) {
        let (bytes, layout) = (&bytes[..bytes.len().min(short)], layout(delimiter, width));
        let whole = read_in_blocks(&layout, bytes, &[bytes.len()]);
        prop_assert_eq!(read_in_blocks(&layout, bytes, &block_sizes).ok(), whole.ok());
        prop_assert!(find_record(&layout, bytes, 0).is_none_or(|start| bytes[start - 1] == b'\n'));
    }

    #[test]
    fn sniffing_any_bytes_gives_a_layout_within_them_or_a_fault(
        bytes in noise(),
        whole: bool,
        delimiter in option::weighted(0.3, select(vec![",", ",,", " "])),
        line_separator in option::weighted(0.3, select(vec!["\r", "\r\n", "|", ";;"])),
        header in option::of(any::<bool>()),
        skip in option::weighted(0.2, 0..3u64),
    ) {
        let (delimiter, line_separator) = (delimiter.map(Into::into), line_separator.map(Into::into));
        let options = ReadOptions { delimiter, line_separator, header, skip, ..ReadOptions::default() };
        let request = SniffRequest { options, census: true, ..SniffRequest::default() };
        match sniff(&request, &bytes, whole) {
            Ok(Some(sniffed)) => {
                prop_assert!(sniffed.data_offset <= bytes.len() as u64);
                prop_assert_eq!(sniffed.census.len(), sniffed.format.as_ref().and_then(|format| format.text()).map_or(0, |text| text.width));
            }
            Ok(None) => prop_assert!(!whole, "it asked for more of a file that has ended"),
            Err(fault) => prop_assert!(fault.hint.is_some()),
        }
    }
}
