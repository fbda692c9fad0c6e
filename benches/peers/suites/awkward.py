"""Data that is less regular than flow records."""

from functools import partial

import polars as pl
from case import FOUR_PEERS, Case
from polars import col

from suites.text import by_two_texts

Job = partial(Case, beside=FOUR_PEERS)


def ad_jobs(source: str, dialect: str) -> list[Case]:
    return [
        Job(
            f"{source}_days",
            f"{dialect}: sums of decimals and signed numbers by day",
            f"select day, sum(cost) as spent, sum(adjustment) as adjusted, min(score) as worst from {source} group by day",
            lambda t: t.group_by("day").agg(col("cost", "adjustment").sum(), col("score").min()),
        ),
        Job(
            f"{source}_texts",
            f"{dialect}: group by two texts with quotes and accents",
            f"select campaign, city, count(clicks) as n, sum(shown) as seen from {source} group by campaign, city",
            lambda t: t.group_by("campaign", "city").agg(col("clicks").count(), col("shown").sum()),
        ),
        Job(
            f"{source}_write",
            f"{dialect}: write a fifth of the rows",
            f"select day, campaign, city, agent, cost from {source} where adjustment < -2800",
            lambda t: t.filter(col("adjustment") < -2800).select("day", "campaign", "city", "agent", "cost"),
        ),
    ]


CASES = [
    *ad_jobs("ads", "ad logs, inferred"),
    *ad_jobs("ads_quoted", "all text quoted, CRLF"),
    Job(
        "floats",
        "read doubles of 17 digits",
        "select sensor, avg(x) as a, sum(y * weight) as b, max(z) as c from readings group by sensor",
        lambda t: t.group_by("sensor").agg(col("x").mean(), (col("y") * col("weight")).sum(), col("z").max()),
    ),
    Job(
        "write_floats",
        "write doubles of 17 digits",
        "select sensor, y * weight as scaled from readings",
        lambda t: t.select("sensor", col("y") * col("weight")),
    ),
    Job(
        "long_keys",
        "the top 100 of 400,000 keys of 130 bytes",
        "select path, sum(bytes) as total from objects group by path order by total desc, path limit 100",
        lambda t: t.group_by("path").agg(col("bytes").sum()).sort("bytes", "path", descending=[True, False]).head(100),
        ordered=True,
    ),
    Job(
        "many_groups",
        "write 5 million groups",
        "select auction, count(*) as n, max(offer) as best from bids group by auction",
        lambda t: t.group_by("auction").agg(pl.len(), col("offer").max()),
    ),
    Job(
        "wide_rows",
        "three of 200 columns",
        "select f101, sum(f4) as a, avg(f198) as b from wide group by f101",
        lambda t: t.group_by("f101").agg(col("f4").sum(), col("f198").mean()),
    ),
    Job("one_gzip", "group one large gzip file", *by_two_texts("flows_one_gzip")),
]
