//! Each language's functions against the same ones in Rust.

use super::LANGUAGES;
use crate::support::{Folder, numbers, repository};

const RUST: [&str; 3] = ["examples/udf/billing.wasm", "examples/udf/words.wasm", "tests/udf/mirror.wasm"];

const WORDS: &str = "n,text\n2,ant bee\n3,\n,www.流量.example\n0,\"  \"\n9,😀😀 é.x\n7,\u{feff}ant\n";

/// Values of `mirror`'s struct, one a line.
const EVERYTHING: &str = r#"{"flag":true,"small":-8,"large":18014398509481986,"real":0.1,"exact":-1.5,"text":"é😀\u0000","bytes":"00FF","day":"2027-01-31","at":"1969-12-31 23:59:59.999501","any":{"a":[null,9007199254740993,1.5,"é"]},"grid":[[true,null],null,[]],"index":{"9":["a"],"10":null}}
{}
{"flag":false,"small":-2147483648,"large":-9223372036854775808,"real":"NaN","exact":-9999999999.99,"text":"","bytes":"","day":"0001-01-01","at":"0001-01-01 00:00:00","any":"","grid":[],"index":{}}
null
{"small":2147483646,"large":9223372036854775806,"real":-0.0,"exact":0,"text":"plain","day":"9999-12-30","at":"9999-12-31 23:59:59.000001","any":false,"grid":[[false,true,true,false,true,null,true,true,false]]}"#;

const ADDRESSES: &str = "text\n0.0.0.0\n10.0.1.2\n255.255.255.255\n::\n::1\n1::\n::ffff:1.2.3.4\n2001:db8::1:0:0:1\n\
    10:0:0:10:0:0:0:10\n1:0:2:3:4:5:6:7\nFFFF:ffff:ffff:ffff:ffff:ffff:ffff:ffff\n64:ff9b::1.2.3.4\n";

const QUERIES: [&str; 17] = [
    "Select charge(n, n * 1000000007) as c, site(text) as s, to_array(text, 'é\"') as a from 'words.csv'",
    "Select n, word from 'words.csv' lateral view outer tokens(text) t as word",
    "Process longest(text) as l from 'words.csv'",
    "Process longest(text) as l, weighted(n, 1) as w from 'words.csv' where n > 9",
    "Process count(distinct l) as texts, max(l) as last from (Process longest(n) as l from 'many.csv' group by n)",
    "MapReduce map count_words(text) combine add_up reduce add_up from 'words.csv' order by key",
    "MapReduce map count_words(parity || ' ' || n % 3000) combine add_up reduce add_up from 'many.csv' order by key",
    "Select mirror(it) as m, nudged(it) as n from (Select cast(text as struct<flag:bool,small:int,large:long,
        real:double,exact:decimal(12,2),text:string,bytes:binary,day:date,at:timestamp,any:json,
        grid:array<array<bool>>,index:map<int,array<string>>>) as it from 'all.tsv')",
    "Select mirror('{\"text\":\"constant\",\"grid\":[[true]]}') as m from 'words.csv'",
    "Select negated(cast(n || '234567890123456789012345678.0123456789' as decimal(38,10))) as d from 'words.csv'",
    "Select spelled(cast(text as ip)) as s, address(text) as a from 'addresses.csv'",
    "Select total(cast('[1,' || n || ']' as array<long>)) as t, or_else(n, -1) as o, or_else(null, 5) as p from 'words.csv'",
    "Select text, listed(text, file('list.txt')) as l from 'words.csv'",
    "Process count(*) as rows, sum(square) as total from 'words.csv' lateral view squares(n * 5000) s",
    "Select root from 'words.csv' lateral view squares(1000000000000) s limit 2",
    "Process weighted(n, 2) as a, weighted(distinct n % 4, null) as b from 'many.csv' group by parity order by parity",
    "MapReduce map by_remainder(20001 - n, 2) reduce leaps(3) from 'many.csv' where n not between 101 and 110 order by key, value",
];

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn every_kind_and_type_gives_what_rust_does() {
    let folder = Folder::new().with("words.csv", WORDS).with("many.csv", numbers(20_000));
    let folder = folder.with("all.tsv", format!("text\tn\n{}\t1\n", EVERYTHING.replace('\n', "\t1\n")));
    let folder = folder.with("addresses.csv", ADDRESSES).with("list.txt", "ant bee\n😀😀 é.x");
    let rust = RUST.map(|path| format!("LoadUdf '{}';", repository().join(path).display())).concat();
    for query in QUERIES {
        let script = format!("Set split_size = 64KiB; {query}");
        let expected = folder.run(&format!("{rust} {script}"));
        assert!(expected.printed().lines().count() > 1, "{query}");
        for language in LANGUAGES {
            assert_eq!(language.run(&folder, &script).printed(), expected.stdout, "{query}");
        }
    }
}

#[test]
#[ignore = "needs Python, Node.js and their registries"]
fn the_signatures_are_those_of_rust() {
    let folder = Folder::new();
    let inspect =
        |path: &std::path::Path| folder.weir(&["udf", "inspect", path.to_str().unwrap()]).printed().to_owned();
    let rust = RUST.map(|path| inspect(&repository().join(path))).concat();
    for language in LANGUAGES {
        let listed = inspect(language.component());
        rust.lines().for_each(|line| assert!(listed.lines().any(|own| own == line), "no {line:?} in:\n{listed}"));
    }
}
