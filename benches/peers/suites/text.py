"""Everyday jobs over flow records in CSV."""

from collections.abc import Callable
from functools import partial

import polars as pl
from case import FOUR_PEERS, Case
from polars import col

Job = partial(Case, beside=FOUR_PEERS, charted=True)
CONDITIONS = ("port = 53", "protocol = 'TCP'", "up > 100000", "status != 200")
USAGE = "select msisdn, host, cell, up + down as total"


def by_two_texts(source: str) -> tuple[str, Callable[[pl.LazyFrame], pl.LazyFrame]]:
    """The job that several formats are given."""
    return (
        f"select app, protocol, count(*) as n, sum(down) as bytes, avg(seconds) as mean from {source} group by app, protocol",
        lambda t: t.group_by("app", "protocol").agg(pl.len(), col("down").sum(), col("seconds").mean()),
    )


def usage(flows: pl.LazyFrame) -> pl.LazyFrame:
    return flows.select("msisdn", "host", "cell", total=col("up") + col("down"))


REPORTS = (
    Job(
        "counts",
        "four conditional counts",
        f"Count {', '.join(CONDITIONS)} from flows",
        lambda t: t.select(pl.sql_expr(condition).sum() for condition in CONDITIONS),
        sql=f"select {', '.join(f'count(*) filter (where {condition})' for condition in CONDITIONS)} from flows",
    ),
    Job("few_groups", "group by two short texts", *by_two_texts("flows")),
    Job(
        "top_groups",
        "the top 100 of a million groups",
        "select client, count(*) as n, sum(up) as sent from flows group by client order by sent desc, client limit 100",
        lambda t: (
            t.group_by("client").agg(pl.len(), col("up").sum()).sort("up", "client", descending=[True, False]).head(100)
        ),
        ordered=True,
    ),
    Job(
        "distinct",
        "distinct subscribers in 5,000 cells",
        "select cell, count(distinct msisdn) as subscribers from flows where protocol = 'TCP' group by cell",
        lambda t: t.filter(protocol="TCP").group_by("cell").agg(col("msisdn").n_unique()),
    ),
    Job(
        "like",
        "`like`, and group by hour",
        "select hour(began) as h, sum(down) as bytes, max(seconds) as longest from flows "
        "where host like '%shop2%' group by h",
        lambda t: (
            t.filter(col("host").str.contains("shop2", literal=True))
            .group_by(col("began").dt.hour())
            .agg(col("down").sum(), col("seconds").max())
        ),
        sql="select extract(hour from began) as h, sum(down), max(seconds) from flows where host like '%shop2%' group by h",
    ),
)

CASES = [
    *REPORTS,
    Job(
        "write_few",
        "write 1% of the rows",
        "select began, client, server from flows where port = 22",
        lambda t: t.filter(port=22).select("began", "client", "server"),
    ),
    Job("write_all", "write four columns of every row", f"{USAGE} from flows", usage),
    Job(
        "sort",
        "sort 1.2 million rows",
        "select down, client, client_port from flows where protocol = 'UDP' order by down desc, client, client_port",
        lambda t: (
            t.filter(protocol="UDP")
            .select("down", "client", "client_port")
            .sort("down", "client", "client_port", descending=[True, False, False])
        ),
        ordered=True,
    ),
    Job("script", "the first five in one script", script=REPORTS, charted=False),
    Case("start", "group 10,000 rows", *by_two_texts("flows"), beside=("DuckDB CLI",), tiny=True),
]
