"""The aggregates beyond counts and sums."""

from case import Case
from polars import col

CASES = [
    Case(
        "stddev",
        "`stddev` and `variance`",
        "select app, stddev(seconds) as a, variance(packets) as b from flows group by app",
        lambda t: t.group_by("app").agg(col("seconds").std(), col("packets").var()),
    ),
    Case(
        "max_by",
        "`max_by`",
        "select region, max_by(url, ms) as slowest from requests group by region",
        lambda t: t.group_by("region").agg(col("url").max_by("ms")),
    ),
    Case(
        "percentile_few",
        "exact percentiles of few distinct values",
        "select app, median(packets) as a, percentile(packets, 0.99) as b from flows group by app",
        lambda t: t.group_by("app").agg(a=col("packets").median(), b=col("packets").quantile(0.99, "linear")),
        duckdb="select app, q[1], q[2] from (select app, quantile_cont(packets, [0.5, 0.99]) as q from flows group by app)",
    ),
    Case(
        "percentile_many",
        "an exact percentile of values that nearly all differ",
        "select region, percentile(ms, 0.95) as slow from requests group by region",
        lambda t: t.group_by("region").agg(col("ms").quantile(0.95, "linear")),
        duckdb="select region, quantile_cont(ms, 0.95) from requests group by region",
    ),
    Case(
        "approx_percentile",
        "`approx_percentile` (exact in Polars)",
        "select protocol, approx_percentile(seconds, 0.95) as slow from flows group by protocol",
        lambda t: t.group_by("protocol").agg(col("seconds").quantile(0.95, "higher")),
        duckdb="select protocol, approx_quantile(seconds, 0.95) from flows group by protocol",
        tolerance=0.05,
    ),
    Case(
        "approx_distinct",
        "`approx_count_distinct`",
        "select protocol, approx_count_distinct(client) as clients from flows group by protocol",
        lambda t: t.group_by("protocol").agg(col("client").approx_n_unique()),
        # DuckDB's sketch has 64 registers, so its standard error is 13%.
        tolerance=0.35,
    ),
    Case(
        "collect_list",
        "`collect_list`, sorted",
        "select visitor, size(l) as n, l[0] as lowest from "
        "(select visitor, collect_list(bytes) as l from requests group by visitor)",
        lambda t: (
            t.group_by("visitor")
            .agg(col("bytes").sort())
            .select("visitor", n=col("bytes").list.len(), lowest=col("bytes").list.first())
        ),
        duckdb="select visitor, len(l), l[1] from "
        "(select visitor, list_sort(list(bytes)) as l from requests group by visitor)",
    ),
    Case(
        "collect_set",
        "`collect_set`, sorted",
        "select cell, size(s) as n, s[0] as lowest from (select cell, collect_set(app) as s from flows group by cell)",
        lambda t: (
            t.select("cell", "app")
            .unique()
            .group_by("cell")
            .agg(col("app").sort())
            .select("cell", n=col("app").list.len(), lowest=col("app").list.first())
        ),
        duckdb="select cell, len(s), s[1] from "
        "(select cell, list_sort(list(app)) as s from (select distinct cell, app from flows) group by cell)",
    ),
]
