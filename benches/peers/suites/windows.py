"""Window functions, `limit … by` and series."""

import polars as pl
from case import Case
from inputs.draw import MIDNIGHT
from polars import col

VISIT = "partition by visitor order by id"


def window(name: str, title: str, sql: str, polars: pl.Expr) -> Case:
    """The values are summed by region, so that the window is the work, and one in the wrong row still shows."""
    return Case(
        name,
        title,
        f"select region, sum(x) as total from (select region, {sql} as x from requests) group by region",
        lambda t: t.select("region", x=polars).group_by("region").agg(col("x").cast(pl.Float64).sum()),
    )


def polars_bill(flows: pl.LazyFrame) -> pl.LazyFrame:
    start, seconds, offset = col("start"), col("seconds"), col("bucket") * 300 - col("start")
    share = (pl.min_horizontal(seconds, offset + 300) - pl.max_horizontal(0, offset)) / seconds
    sums = (
        flows.select("app", "down", "seconds", start=(col("began") - MIDNIGHT).dt.total_seconds())
        .with_columns(bucket=pl.int_ranges(start // 300, ((start + seconds) / 300).ceil().cast(pl.Int64)))
        .explode("bucket")
        .group_by("app", "bucket")
        .agg(bytes=(col("down") * share).sum())
    )
    grid = sums.select("app").unique().join(pl.LazyFrame({"bucket": range(288)}), how="cross")
    filled = grid.join(sums, on=["app", "bucket"], how="left")
    return filled.group_by("app").agg(col("bytes").fill_null(0).quantile(0.95, "linear"))


CASES = [
    window(
        "lag",
        "`lag`",
        f"abs(bytes - lag(bytes) over ({VISIT}))",
        (col("bytes") - col("bytes").shift().over("visitor", order_by="id")).abs(),
    ),
    window(
        "running_sum",
        "a running sum",
        f"sum(bytes) over ({VISIT} rows between unbounded preceding and current row)",
        col("bytes").cum_sum().over("visitor", order_by="id"),
    ),
    window(
        "moving_mean",
        "a moving mean",
        f"avg(ms) over ({VISIT} rows between 4 preceding and current row)",
        col("ms").rolling_mean(5, min_samples=1).over("visitor", order_by="id"),
    ),
    window(
        "rank",
        "`rank`",
        "rank() over (partition by visitor order by bytes desc)",
        col("bytes").rank("min", descending=True).over("visitor"),
    ),
    window(
        "share",
        "each row's share of its partition",
        "bytes / sum(bytes) over (partition by visitor)",
        col("bytes") / col("bytes").sum().over("visitor"),
    ),
    Case(
        "limit_rows",
        "`limit … by`: each cell's three largest flows",
        "select cell, down, client from flows order by down desc, client limit 3 by cell",
        # This takes half as long as `top_k_by` with two keys.
        lambda t: (
            t.select("cell", "down", "client")
            .filter(col("down") >= col("down").top_k(3).min().over("cell"))
            .sort("down", "client", descending=[True, False])
            .group_by("cell")
            .head(3)
        ),
        duckdb="select cell, down, client from flows "
        "qualify row_number() over (partition by cell order by down desc, client) <= 3",
    ),
    Case(
        "limit_groups",
        "`limit … by`: each app's five busiest hosts",
        "select app, host, sum(down) as bytes from flows group by app, host order by bytes desc, host limit 5 by app",
        lambda t: (
            t.group_by("app", "host")
            .agg(col("down").sum())
            .group_by("app")
            .agg(col("host", "down").top_k_by(["down", "host"], 5, reverse=[False, True]))
            .explode("host", "down")
        ),
        duckdb="select app, host, sum(down) as bytes from flows group by app, host "
        "qualify row_number() over (partition by app order by bytes desc, host) <= 5",
    ),
    Case(
        "spread_fill",
        "a 95th-percentile bill, with `spread` and `fill`",
        """select app, percentile(bytes, 0.95) as billed from (
            select app, time_bucket(interval 5 minute, bucket) as t, sum(down * share) as bytes from flows
            lateral view spread(began, seconds, interval 5 minute) s as bucket, share
            where bucket < '2026-03-03'
            group by app, t fill 0 from '2026-03-02' to '2026-03-03')
        group by app""",
        polars_bill,
        duckdb="""with f as (select app, down, seconds, epoch(began) - epoch(date '2026-03-02') as t0 from flows),
        pieces as (select *, unnest(range(floor(t0 / 300)::int, ceil((t0 + seconds) / 300)::int)) as b from f),
        sums as (select app, b, sum(down * (least(seconds, b * 300 + 300 - t0) - greatest(0, b * 300 - t0)) / seconds)
            as bytes from pieces group by app, b)
        select app, quantile_cont(coalesce(bytes, 0), 0.95)
        from (select distinct app from sums) cross join range(288) as r(b) left join sums using (app, b) group by app""",
    ),
]
