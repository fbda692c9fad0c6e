use super::support::{Reply, Server};
use serde_json::{Value, json};

fn names(columns: &Value) -> Vec<String> {
    let name = |column: &Value| format!("{} {}", column["name"].as_str().unwrap(), column["type"].as_str().unwrap());
    columns.as_array().unwrap().iter().map(name).collect()
}

#[test]
fn a_check_finds_the_mistake_and_runs_nothing() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    let check = |script: &str| acme.post("/v1/check", json!({"script": script})).json();
    assert_eq!(check("Select 1 tofile 'a.csv'"), json!({"error": null, "notes": []}));
    assert_eq!(check("Select lowr('A')")["error"]["hint"], "did you mean `lower`?");
    assert!(acme.listed("hidden=true").is_empty() && acme.get("/v1/jobs").json()["jobs"] == json!([]));
}

#[test]
fn files_and_tables_tell_their_columns() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    acme.put("it's.csv", "1,10.0.0.1\n2,10.0.0.2\n");
    acme.put("a.cols", "0, n, a count, int\n1, source, , ip\n");
    acme.put("hit.proto", "message Hit { optional string page = 1; repeated int64 ads = 2; }");
    let columns = |query: &str| names(&acme.get(&format!("/v1/columns?{query}")).json()["columns"]);
    assert_eq!(columns("path=it's.csv"), ["c0 long", "c1 ip"]);
    assert_eq!(columns("path=*.csv&columns=a.cols"), ["n int", "source ip"]);
    assert_eq!(columns("path=it's.csv&format=lines"), ["line string"]);

    assert_eq!(acme.get("/v1/tables").json(), json!({"tables": []}));
    acme.run("create table hit stored as pb");
    let table = &acme.get("/v1/tables").json()["tables"][0];
    assert_eq!(table["name"], "hit");
    assert_eq!([names(&table["columns"]), columns("table=hit")], [["page string", "ads array<long>"]; 2]);
    acme.get("/v1/columns?table=hit`;drop table hit;Describe `hit").assert_is(400, &[]);
    acme.get("/v1/columns?path=none.csv").assert_is(400, &["none.csv"]);
    assert_eq!(columns("table=hit").len(), 2);
}

#[test]
fn the_language_comes_from_the_function_table() {
    let server = Server::start();
    let language = server.tenant("acme", &[]).get("/v1/language").json();
    let lower = language["functions"].as_array().unwrap().iter().find(|function| function["name"] == "lower").unwrap();
    assert!(lower["signature"].as_str().unwrap().starts_with("lower(") && lower["about"] != "");
    assert!(language["keywords"].as_array().unwrap().contains(&json!("tofile")));
}

#[test]
fn every_described_route_exists_and_needs_a_token() {
    let server = Server::start();
    let (stranger, mut routes) = (server.bearing("wrong"), 0);
    let api = stranger.get("/openapi.json");
    for (path, item) in api.json()["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            assert!(operation["responses"].as_object().unwrap().values().all(|reply| reply["description"].is_string()));
            let request = stranger.request(method.to_uppercase().parse().unwrap(), &path.replace(['{', '}'], ""));
            Reply::to(request).assert_is(401, &["the token is wrong"]);
            routes += 1;
        }
    }
    assert_eq!(routes, 15);
    for reference in api.text().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(api.json()["components"]["schemas"][name].is_object(), "{name}");
    }
}
