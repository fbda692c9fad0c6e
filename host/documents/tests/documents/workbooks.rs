//! Workbooks, read back from their XML.

use crate::tables::{Disk, array, block, block_of, decimal, named};
use regex::{Captures, Regex};
use serde_json::{Value as Json, json};
use std::io::{Cursor, ErrorKind, read_to_string};
use weir_documents::{Error, Sheet, check_sheet_name, write_workbook};
use weir_kernels::column::Column;
use weir_spec::Type;

const DAY: i64 = 86_400_000_000;

fn sheet(name: &str, ty: &Type, values: &Json, header: bool) -> Sheet {
    let mut sheet = Sheet::new(name, &named(&[("x", ty.clone())]), header).unwrap();
    sheet.push(block(ty, values)).unwrap();
    sheet
}

fn part(sheets: &[&Sheet], name: &str) -> String {
    let mut out = Vec::new();
    write_workbook(sheets, &mut out).unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(out)).unwrap();
    read_to_string(archive.by_name(&format!("xl/{name}.xml")).unwrap()).unwrap()
}

fn all(pattern: &str, xml: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(xml).map(|found| found[1].into()).collect()
}

fn unescape(text: &str) -> String {
    let text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let character = |code: &Captures| char::from_u32(u32::from_str_radix(&code[1], 16).unwrap()).unwrap().to_string();
    Regex::new("_x([0-9A-Fa-f]{4})_").unwrap().replace_all(&text, character).into()
}

/// The cells of column A, down to the last that is not empty.
fn cells(xml: &str) -> Json {
    let cell = Regex::new(r#"(?s)<c r="A(\d+)"(?: s="\d+")?(?: t="(\w+)")?>(?:<v>)?(.*?)(?:</v>)?</c>"#).unwrap();
    let mut cells = Vec::new();
    for found in cell.captures_iter(xml) {
        cells.resize(found[1].parse::<usize>().unwrap() - 1, Json::Null);
        cells.push(match found.get(2).map(|kind| kind.as_str()) {
            None => json!(found[3].parse::<f64>().unwrap()),
            Some("b") => json!(&found[3] == "1"),
            Some("inlineStr") => {
                all("<t[^>]*>([^<]*)</t>", &found[3]).iter().map(|run| unescape(run)).collect::<String>().into()
            }
            Some(other) => panic!("a cell of type {other}"),
        });
    }
    cells.into()
}

fn written(ty: Type, values: Json) -> Json {
    cells(&part(&[&sheet("s", &ty, &values, false)], "worksheets/sheet1"))
}

#[test]
fn text_stays_text() {
    let values = json!([
        "=1+1",
        "007",
        "http://example.com",
        "+1",
        "TRUE",
        "2027-01-01",
        null,
        " <a> & b ",
        "\0\u{1b}[0m\r\n\t",
        "_x0041_",
        "_x0041_x0042_",
        "_x0041\u{1}",
        "a_xface\r\n <_x0041_ _",
        "_x005F_",
        "\u{FFFF}",
        "日本😀"
    ]);
    assert_eq!(written(Type::String, values.clone()), values);
}

#[test]
fn numbers_that_a_cell_would_change_are_text() {
    assert_eq!(
        written(Type::Long, json!([-999_999_999_999_999i64, null, 1_000_000_000_000_001i64, i64::MIN])),
        json!([-999_999_999_999_999.0, null, "1000000000000001", "-9223372036854775808"])
    );
    assert_eq!(
        written(decimal(38, 18), json!(["1500000000000000000", "1", "1000000000000000001"])),
        json!([1.5, 1e-18, "1.000000000000000001"])
    );
    assert_eq!(
        written(Type::Double, json!([0.30000000000000004, 0, 1e300, "NaN", "inf", "-inf", "5e-324"])),
        json!([0.30000000000000004, 0.0, 1e300, "NaN", "inf", "-inf", "5e-324"])
    );
}

#[test]
fn times_are_dates_where_a_sheet_has_them() {
    assert_eq!(
        written(Type::Date, json!([0, null, -25_508, -25_509, 2_932_896])),
        json!([25_569.0, null, 61.0, "1900-02-28", 2_958_465.0])
    );
    assert_eq!(
        written(Type::Timestamp, json!([DAY / 4, -DAY / 4, -30_000 * DAY, 47_482 * DAY + DAY / 2, 47_482 * DAY + 1])),
        json!([25_569.25, 25_568.75, "1887-11-12 00:00:00", 73_051.5, "2100-01-01 00:00:00.000001"])
    );
    let serial = written(Type::Timestamp, json!([20_819 * DAY + 123_456_789]))[0].as_f64().unwrap();
    assert_eq!((serial.trunc(), (serial.fract() * DAY as f64).round()), (46_388.0, 123_456_789.0));
}

#[test]
fn other_types_are_as_csv_has_them() {
    assert_eq!(written(Type::Bool, json!([true, null, false])), json!([true, null, false]));
    assert_eq!(written(Type::Null, json!([null])), json!([]));
    assert_eq!(written(Type::Binary, json!([null, "\u{1}z"])), json!([null, "017A"]));
    assert_eq!(written(array(Type::String), json!([null, ["a", null]])), json!([null, "[\"a\",null]"]));
}

#[test]
fn the_header_is_bold_and_frozen_and_times_have_a_format_and_room() {
    let mut times = sheet("s", &Type::Timestamp, &json!([0, null]), true);
    assert_eq!(all(r#"formatCode="(.*?)""#, &part(&[&times], "styles")), ["yyyy-mm-dd hh:mm:ss", "@"]);
    times.push(block(&Type::Timestamp, &json!([500_000]))).unwrap();
    let (xml, styles) = (part(&[&times], "worksheets/sheet1"), part(&[&times], "styles"));
    assert_eq!(all(r#"formatCode="(.*?)""#, &styles), ["yyyy-mm-dd hh:mm:ss.000", "@"]);
    let formats = all("<xf (.*?)>", &all("<cellXfs(.*)</cellXfs>", &styles)[0]);
    let format = |cell| &formats[all(&format!(r#"<c r="{cell}" s="(\d+)""#), &xml)[0].parse::<usize>().unwrap()];
    assert!(format("A1").contains(r#"fontId="1""#) && all("<font>(.*?)</font>", &styles)[1].contains("<b/>"));
    assert!(format("A2").contains(r#"numFmtId="164""#));
    assert!(all("<pane (.*?)>", &xml)[0].contains(r#"ySplit="1""#));
    assert!(all(r#"<col [^>]*width="(.*?)""#, &xml)[0].parse::<f64>().unwrap() > 24.0);
}

#[test]
fn sheets_fill_in_any_order_and_can_be_written_again() {
    let mut first = sheet("first", &Type::Int, &json!([1]), true);
    let mut second = sheet("R&D", &Type::String, &json!(["a"]), false);
    first.push(block(&Type::Int, &json!([2, 3]))).unwrap();
    assert_eq!(cells(&part(&[&first], "worksheets/sheet1")), json!(["x", 1.0, 2.0, 3.0]));
    second.push(block(&Type::String, &json!(["b"]))).unwrap();
    let empty = sheet("empty", &Type::Int, &json!([]), true);
    let sheets = [&first, &second, &empty];
    assert_eq!(all(r#"<sheet name="(.*?)""#, &part(&sheets, "workbook")), ["first", "R&amp;D", "empty"]);
    let contents = [1, 2, 3].map(|number| cells(&part(&sheets, &format!("worksheets/sheet{number}"))));
    assert_eq!(contents, [json!(["x", 1.0, 2.0, 3.0]), json!(["a", "b"]), json!(["x"])]);
}

#[test]
fn limits_are_met_as_rows_arrive() {
    for header in [false, true] {
        let mut sheet = sheet("s", &Type::Bool, &json!([]), header);
        sheet.push(block_of(vec![Column::of(vec![true; (1 << 20) - usize::from(header)], None)])).unwrap();
        let error = sheet.push(block(&Type::Bool, &json!([true]))).unwrap_err();
        assert!(error.to_string().contains("more rows than a sheet holds"));
    }
    let wide = |columns| Sheet::new("s", &vec![("x".into(), Type::Int); columns], true).err().map(|e| e.to_string());
    assert_eq!(wide(16_384), None);
    assert_eq!(wide(16_385).unwrap(), "the result has 16385 columns, and a sheet holds 16,384");

    let longest = json!(["é".repeat(32_767)]);
    assert_eq!(written(Type::String, longest.clone()), longest);
    let error = sheet("s", &Type::String, &longest, true).push(block(&Type::String, &json!(["😀".repeat(16_384)])));
    assert_eq!(error.unwrap_err().to_string(), "`x` in row 2 is longer than the 32,767 characters that a cell holds");
}

#[test]
fn unfit_names_are_refused() {
    for (name, rule) in [
        ("", "empty"),
        (&"x".repeat(32), "31 characters"),
        ("2027/01", "any of"),
        ("'a", "begin or end"),
        ("a\nb", "control character"),
        ("History", "Excel keeps"),
    ] {
        assert!(check_sheet_name(name).unwrap_err().to_string().contains(rule), "{name}");
    }
    check_sheet_name(&"é".repeat(31)).unwrap();
    let [lower, upper] = ["é", "É"].map(|name| sheet(name, &Type::Int, &json!([]), true));
    assert_eq!(
        write_workbook(&[&lower, &upper], &mut Vec::new()).unwrap_err().to_string(),
        "two sheets are named \"É\""
    );
}

#[test]
fn a_full_disk_is_reported() {
    let sheet = sheet("s", &Type::Int, &(0..20_000).collect(), true);
    for room in [0, 3000, 50_000] {
        let error = write_workbook(&[&sheet], &mut Disk(room)).unwrap_err();
        assert!(matches!(&error, Error::Output(error) if error.kind() == ErrorKind::StorageFull), "{error:?}");
    }
}
