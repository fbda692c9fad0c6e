"""Reading and writing the other formats."""

from case import FOUR_PEERS, Case
from inputs.logs import PATTERN

from suites.text import USAGE, by_two_texts, usage


def preset(name: str, key: str, size: str, duckdb: str = "") -> Case:
    ql = f"select {key}, count(*) as n, sum({size}) as total from {name} group by {key}"
    return Case(name, f"the preset `{name}`", ql, duckdb=duckdb, beside=("DuckDB",))


CASES = [
    Case("gzip", "group four gzip files", *by_two_texts("flows_gzip"), beside=FOUR_PEERS, charted=True),
    Case(
        "jsonl", "group JSON lines", *by_two_texts("flows_json"), beside=(*FOUR_PEERS, "weir (inferring)"), charted=True
    ),
    Case("inferred", "group CSV, declared and inferred", *by_two_texts("flows"), beside=("weir (inferring)",)),
    Case(
        "protobuf_nested",
        "group protobuf by a nested field",
        "select client.system, region, count(*) as n, sum(micros) as spent from views group by client.system, region",
        beside=("ClickHouse",),
        charted=True,
    ),
    Case(
        "protobuf_repeated",
        "count the items of a repeated field",
        "select banner, count(*) as n from views lateral view explode(banners) b as banner group by banner",
        sql="select arrayJoin(banners) as banner, count(*) from views group by banner",
        beside=("ClickHouse",),
    ),
    preset(
        "combined",
        "method",
        "bytes",
        "select split_part(request, ' ', 1), count(*), sum(bytes) from combined group by 1",
    ),
    preset("zeek", "service", "resp_bytes"),
    preset("hive", "app", "down"),
    preset("nfdump", "pr", "ibyt"),
    preset("vpc", "action", "bytes"),
    Case(
        "pattern",
        "a `pattern`",
        "select verb, count(*) as n, sum(bytes) as total from messages group by verb",
        duckdb="select m.verb, count(*), sum(m.bytes::bigint) from (select regexp_extract(line, "
        f"'{PATTERN}', ['seen', 'verb', 'visitor', 'status', 'bytes']) as m from messages) group by 1",
        beside=("DuckDB",),
    ),
    Case("write_jsonl", "write JSON lines", f"{USAGE} from flows", usage, writes="jsonl"),
    Case("write_parquet", "write Parquet", f"{USAGE} from flows", usage, writes="parquet", charted=True),
    Case("write_protobuf", "write protobuf", f"{USAGE}, app from flows", writes="pb", beside=("ClickHouse",)),
    Case(
        "insert",
        "insert into 40 partitions (Parquet in DuckDB)",
        f"{USAGE}, app from flows",
        writes="table",
        beside=("DuckDB",),
    ),
]
