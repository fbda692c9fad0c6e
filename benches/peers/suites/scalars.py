"""A case or two for each family of functions. The answers are small, so that the function is the work."""

from decimal import Decimal

import polars as pl
from case import Case
from polars import col


def tally(table: pl.LazyFrame, key: pl.Expr) -> pl.LazyFrame:
    return table.group_by(key.alias("k")).len()


def tally_of(key: str, source: str = "requests") -> str:
    return f"select {key} as k, count(*) as n from {source} group by k"


CASES = [
    Case(
        "numbers",
        "`sqrt`, `ln`, `abs`, `floor` and `%`",
        "select sum(sqrt(down) + ln(up)) as a, sum(abs(up - down) % 1000) as b, sum(floor(seconds * 8)) as c from flows",
        lambda t: t.select(
            a=(col("down").sqrt() + col("up").log()).sum(),
            b=((col("up") - col("down")).abs() % 1000).sum(),
            c=(col("seconds") * 8).floor().sum(),
        ),
    ),
    Case(
        "decimals",
        "exact products and sums",
        "select region, sum(price * 1.25) as gross, max(price - 0.99) as most from requests group by region",
        lambda t: t.group_by("region").agg(
            gross=(col("price").cast(pl.Decimal(18, 4)) * pl.lit(Decimal("1.25"))).sum(),
            most=(col("price") - pl.lit(Decimal("0.99"))).max(),
        ),
    ),
    Case(
        "conditions",
        "`case`, `in`, `between` and `greatest`",
        tally_of(
            "case when port in (80, 443, 993) then 'web' when greatest(up, down) between 1000 and 50000 then 'middling'"
            " when status >= 400 or protocol = 'ICMP' then 'odd' else 'other' end",
            "flows",
        ),
        lambda t: tally(
            t,
            pl.when(col("port").is_in([80, 443, 993]))
            .then(pl.lit("web"))
            .when(pl.max_horizontal("up", "down").is_between(1000, 50000))
            .then(pl.lit("middling"))
            .when((col("status") >= 400) | (col("protocol") == "ICMP"))
            .then(pl.lit("odd"))
            .otherwise(pl.lit("other")),
        ),
    ),
    Case(
        "text_parts",
        "`upper`, `substr`, `split_part` and concatenation",
        tally_of("upper(substr(app, 1, 4)) || '/' || split_part(host, '.', 1)", "flows"),
        lambda t: tally(
            t, col("app").str.head(4).str.to_uppercase() + "/" + col("host").str.split_exact(".", 1).struct[0]
        ),
    ),
    Case(
        "text_search",
        "`lower`, `contains`, `replace` and `length`",
        "select sum(length(replace(url, 'www.', ''))) as n from requests where contains(lower(agent), 'android')",
        lambda t: t.filter(col("agent").str.to_lowercase().str.contains("android", literal=True)).select(
            col("url").str.replace_all("www.", "", literal=True).str.len_chars().sum()
        ),
    ),
    Case(
        "url_host",
        "`parse_url`: the host",
        tally_of("parse_url(url, 'HOST')"),
        lambda t: tally(t, col("url").str.split_exact("/", 2).struct[2]),
        duckdb=tally_of("split_part(url, '/', 3)"),
    ),
    Case(
        "url_query",
        "`parse_url` and `url_decode`: a parameter",
        tally_of("url_decode(parse_url(url, 'QUERY', 'q'))"),
        duckdb=tally_of("url_decode(replace(regexp_extract(url, '[?&]q=([^&#]*)', 1), '+', ' '))"),
        beside=("DuckDB",),
    ),
    Case(
        "rlike",
        "`rlike`",
        r"select count(*) as n from requests where url rlike '/(item|offers)/\d+7\?'",
        lambda t: t.filter(col("url").str.contains(r"/(item|offers)/\d+7\?")).select(pl.len()),
        duckdb=r"select count(*) from requests where regexp_matches(url, '/(item|offers)/\d+7\?')",
    ),
    Case(
        "regexp_extract",
        "`regexp_extract`",
        tally_of(r"regexp_extract(url, 'example/([a-z/]+)/\d+', 1)"),
        lambda t: tally(t, col("url").str.extract(r"example/([a-z/]+)/\d+")),
    ),
    Case(
        "regexp_replace",
        "`regexp_replace`",
        tally_of("regexp_replace(url, '[0-9]+', 'N')"),
        lambda t: tally(t, col("url").str.replace_all("[0-9]+", "N")),
        duckdb=tally_of("regexp_replace(url, '[0-9]+', 'N', 'g')"),
    ),
    Case(
        "regexp_split",
        "`regexp_split`",
        tally_of("size(regexp_split(url, '[/?&=]+'))"),
        lambda t: tally(t, col("url").str.split("[/?&=]+", literal=False).list.len()),
        duckdb=tally_of("len(regexp_split_to_array(url, '[/?&=]+'))"),
    ),
    Case("md5", "`md5`", "select max(md5(url)) as h from requests", beside=("DuckDB",)),
    Case("sha256", "`sha256`", "select max(sha256(client)) as h from requests", beside=("DuckDB",)),
    Case(
        "time_buckets",
        "`time_bucket` and `dayofweek`",
        tally_of("time_bucket(interval 15 minute, seen)", "requests where dayofweek(seen) != 1"),
        lambda t: tally(t.filter(col("seen").dt.weekday() != 7), col("seen").dt.truncate("15m")),
        duckdb=tally_of("time_bucket(interval 15 minute, seen)", "requests where dayofweek(seen) != 0"),
    ),
    Case(
        "time_text",
        "`strftime`",
        tally_of("strftime(seen, '%d %b %Y %Hh')"),
        lambda t: tally(t, col("seen").dt.strftime("%d %b %Y %Hh")),
    ),
    Case(
        "time_zones",
        "the hour in another zone, across a change of the clocks",
        "Set timezone = 'Europe/Berlin'; " + tally_of("hour(seen)", "requests with (timezone = 'UTC')"),
        lambda t: tally(t, col("seen").dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin").dt.hour()),
        duckdb=tally_of("hour(timezone('Europe/Berlin', to_timestamp(epoch(seen))))"),
    ),
    Case(
        "in_cidr",
        "`in_cidr`",
        "select count(*) as n from flows where in_cidr(server, '66.64.0.0/10')",
        lambda t: t.filter(
            col("server").str.starts_with("66."),
            col("server").str.split_exact(".", 1).struct[1].cast(pl.Int32).is_between(64, 127),
        ).select(pl.len()),
        duckdb="select count(*) from flows where server ^@ '66.' and split_part(server, '.', 2)::int between 64 and 127",
    ),
    Case(
        "ip_prefix",
        "`ip_prefix`",
        tally_of("ip_prefix(client, 24)", "flows"),
        lambda t: tally(t, col("client").str.strip_chars_end("0123456789") + "0/24"),
        duckdb=tally_of("rtrim(client, '0123456789') || '0/24'", "flows"),
    ),
    Case(
        "arrays",
        "`split`, `array_contains` and `size`",
        tally_of("size(split(tags, '|'))", "requests where array_contains(split(tags, '|'), 'sale')"),
        lambda t: tally(
            t.select(col("tags").str.split("|")).filter(col("tags").list.contains("sale")), col("tags").list.len()
        ),
        duckdb=tally_of("len(split(tags, '|'))", "requests where array_contains(split(tags, '|'), 'sale')"),
    ),
    Case(
        "json_path",
        "`get_json_object`",
        tally_of("get_json_object(details, '$.device.system')", "events"),
        lambda t: tally(
            t,
            col("details").str.json_decode(pl.Struct({"device": pl.Struct({"system": pl.String})})).struct[0].struct[0],
        ),
        duckdb=tally_of("details ->> '$.device.system'", "events"),
    ),
]
