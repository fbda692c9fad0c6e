use super::support::{Server, Tenant};
use crate::support::{Folder, numbers};
use serde_json::json;
use std::io::{self, Cursor};

const DATA: &str = r#"{"text": "=1+1", "id": 9007199254740993, "at": "2027-03-28T00:30:00Z", "ip": "10.0.0.1", "tags": ["a", null]}
{"text": "<b>a,\"b\"</b>\t|\nc", "id": -1, "at": "2027-07-01T12:00:00.25Z", "ip": "::1", "tags": []}
{"text": "", "id": null, "at": null, "ip": null, "tags": null}
"#;
const EVERY_TYPE: &str = "Set timezone = 'Europe/Paris'
    Select *, id / 3 as third, cast(id as decimal(30,2)) as money, id > 0 as positive, to_date(at) as day,
    cast(text as binary) as bytes, array(ip) as ips, array(at) as times, null as nothing from 'in.jsonl'";

fn tenant_and_twin(server: &Server) -> (Tenant, Folder) {
    let (acme, twin) =
        (server.tenant("acme", &[]), Folder::new().with("in.jsonl", DATA).with("n.csv", numbers(300_000)));
    twin.files().iter().for_each(|(name, bytes)| acme.put(name, bytes));
    (acme, twin)
}

/// The path of the script's first result.
fn result_of(tenant: &Tenant, script: &str) -> String {
    let id = tenant.submit(script);
    assert_eq!(tenant.wait(&id)["error"], json!(null));
    format!("/v1/jobs/{id}/results/1")
}

#[test]
fn every_format_is_what_the_command_line_prints() {
    let server = Server::start();
    let (acme, twin) = tenant_and_twin(&server);
    let others = ["Select * from 'n.csv'", "Select n from 'n.csv' where n < 0", "Describe 'in.jsonl'", "array(1, 2)"];
    for script in [EVERY_TYPE, "Select text from 'in.jsonl'"].into_iter().chain(others) {
        let result = result_of(&acme, script);
        for format in ["csv", "tsv", "json", "jsonl", "markdown"] {
            let printed = twin.weir(&["run", "-e", script, "--format", format]);
            assert!(acme.get(&format!("{result}?format={format}")).text() == printed.printed(), "{format}: {script}");
        }
    }
}

#[test]
fn a_workbook_is_what_tofile_writes_and_a_formula_stays_text() {
    let server = Server::start();
    let (acme, twin) = tenant_and_twin(&server);
    let part = |workbook: &[u8], name: &str| {
        io::read_to_string(zip::ZipArchive::new(Cursor::new(workbook)).unwrap().by_name(name).unwrap()).unwrap()
    };
    let served = acme.get(&format!("{}?format=xlsx", result_of(&acme, EVERY_TYPE)));
    assert_eq!(served.headers["content-disposition"], "attachment; filename=\"result-1.xlsx\"");
    twin.run(&format!("{EVERY_TYPE} tofile 'out.xlsx'")).printed();
    for name in ["xl/worksheets/sheet1.xml", "xl/styles.xml"] {
        assert_eq!(part(&served.body, name), part(&twin.files()["out.xlsx"], name));
    }
    let sheet = part(&served.body, "xl/worksheets/sheet1.xml");
    assert!(sheet.contains("<t>=1+1</t>") && !sheet.contains("<f>"));
}

#[test]
fn a_format_that_cannot_hold_the_result_is_refused() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    let result = result_of(&acme, "Select 1 as a, lpad('', 40000, 'x') as a");
    acme.get(&format!("{result}?format=json")).assert_is(400, &["two columns are called `a`"]);
    acme.get(&format!("{result}?format=xlsx")).assert_is(400, &["32,767"]);
    acme.get(&format!("{result}?format=pdf")).assert_is(400, &["cannot be downloaded as `pdf`", "`csv`"]);
    acme.get(&format!("{result}?format=parquet")).assert_is(400, &["tofile", "/v1/files/result.parquet"]);
}

#[test]
fn a_page_has_its_types_and_exact_cells() {
    let server = Server::start();
    let (acme, _) = tenant_and_twin(&server);
    let page = acme.get(&format!("{}/rows", result_of(&acme, "Select text, id, ip, tags from 'in.jsonl'"))).json();
    let types: Vec<_> = page["columns"].as_array().unwrap().iter().map(|column| &column["type"]).collect();
    assert_eq!(types, ["string", "long", "ip", "array<string>"]);
    assert_eq!(page["rows"][0], json!(["=1+1", "9007199254740993", "10.0.0.1", r#"["a",null]"#]));
    assert_eq!(page["rows"][2], json!(["", null, null, null]));
    assert_eq!(acme.get(&format!("{}/rows", result_of(&acme, "1 + 1"))).json()["rows"], json!([["2"]]));
}

#[test]
fn pages_begin_at_any_row_and_are_bounded() {
    let server = Server::start();
    let (acme, _) = tenant_and_twin(&server);
    let result = result_of(&acme, "Select n from 'n.csv'");
    for offset in [0, 4095, 123_457, 299_990, 300_000, u64::MAX] {
        let page = acme.get(&format!("{result}/rows?offset={offset}&limit=99999")).json();
        let rows: Vec<_> = (offset..300_000).take(10_000).map(|row| [(row + 1).to_string()]).collect();
        assert!(page["rows"] == json!(rows) && page["total"] == 300_000, "from {offset}");
    }
    let long = result_of(&acme, "Select lpad('', 100000, 'x') from 'n.csv' where n <= 100");
    assert_eq!(acme.get(&format!("{long}/rows")).json()["rows"].as_array().unwrap().len(), 42);
}
