"""The same functions in Rust, Python and JavaScript. `weir` alone stands for Rust."""

from case import Case

LANGUAGES = ("weir (Python)", "weir (JavaScript)")
EVERY_WAY = (*LANGUAGES, "weir (plain QL)", "DuckDB (Python with Arrow)", "DuckDB (Python by row)")
BILL = "select app, sum({}) as due from flows_fifth group by app"
SITES = "select {} as s, count(*) as n from flows_fifth group by s"

CASES = [
    Case(
        "udf_numbers",
        "`charge`, of two numbers",
        BILL.format("charge(up, down)"),
        plain_ql=BILL.format("up * 3 + down div 7"),
        component="billing",
        beside=EVERY_WAY,
    ),
    Case(
        "udf_text",
        "`site`, of text",
        SITES.format("site(host)"),
        plain_ql=SITES.format("substr(host, instr(host, '.') + 1)"),
        component="billing",
        beside=EVERY_WAY,
    ),
    Case(
        "udf_aggregate",
        "the aggregate `longest`",
        "select app, longest(host) as longest from flows_fifth group by app",
        component="words",
        beside=LANGUAGES,
    ),
    Case(
        "udf_mapreduce",
        "a `MapReduce` with a combiner",
        "MapReduce map count_words(host) combine add_up reduce add_up from flows_fifth",
        component="words",
        beside=LANGUAGES,
    ),
    Case(
        "udf_start",
        "the start of a cached run, with one call",
        "select charge(up, down) as due from flows_fifth limit 1",
        plain_ql="select up * 3 + down div 7 as due from flows_fifth limit 1",
        component="billing",
        beside=(*LANGUAGES, "weir (plain QL)"),
        tiny=True,
    ),
]
