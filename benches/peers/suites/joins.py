"""Joins of each kind."""

import polars as pl
from case import Case
from polars import col

PREFIX_LENGTHS = (24, 20, 16)


def sql_address(octets: str) -> str:
    return " + ".join(f"{octets}[{n + 1}]::bigint * {256 ** (3 - n)}" for n in range(4))


def polars_address(text: pl.Expr) -> pl.Expr:
    octets = text.str.split_exact(".", 3).struct
    return pl.sum_horizontal(octets[n].cast(pl.Int64) * 256 ** (3 - n) for n in range(4))


# Neither peer comes with addresses, so they make numbers of them, and join once for each length that the table has.
def sql_longest_prefix() -> str:
    joins = " ".join(
        f"left join (from n where bits = {bits}) as n{bits} on f.ip >> {32 - bits} = n{bits}.ip >> {32 - bits}"
        for bits in PREFIX_LENGTHS
    )
    return f"""
        with f as (select {sql_address("o")} as ip, down from (select split(server, '.') as o, down from flows)),
        n as materialized (select {sql_address("o")} as ip, o[5]::int as bits, owner
            from (select split(replace(network, '/', '.'), '.') as o, owner from networks))
        select coalesce({", ".join(f"n{bits}.owner" for bits in PREFIX_LENGTHS)}), sum(down) from f {joins} group by 1"""


def polars_longest_prefix(flows: pl.LazyFrame, networks: pl.LazyFrame) -> pl.LazyFrame:
    parts = col("network").str.split_exact("/", 1).struct
    networks = networks.select("owner", ip=polars_address(parts[0]), bits=parts[1].cast(pl.Int32))
    flows = flows.select("down", ip=polars_address(col("server")))
    for bits in PREFIX_LENGTHS:
        prefix = (col("ip") // 2 ** (32 - bits)).alias("prefix")
        owners = networks.filter(bits=bits).select(prefix, col("owner").alias(str(bits)))
        flows = flows.with_columns(prefix).join(owners, on="prefix", how="left")
    return flows.group_by(pl.coalesce(map(str, PREFIX_LENGTHS))).agg(col("down").sum())


def polars_ranges(flows: pl.LazyFrame, blocks: pl.LazyFrame) -> pl.LazyFrame:
    numbers = flows.select(col("msisdn").cast(pl.Int64), "down").sort("msisdn")
    nearest = numbers.join_asof(blocks.sort("low"), left_on="msisdn", right_on="low")
    return nearest.filter(col("msisdn") <= col("high")).group_by("carrier").agg(col("down").sum())


CASES = [
    Case(
        "lookup_small",
        "a lookup among 5,000 cells",
        "select town, sum(down) as bytes from flows join cells as c on cell = c.id group by town",
        lambda t, cells: t.join(cells, left_on="cell", right_on="id").group_by("town").agg(col("down").sum()),
    ),
    Case(
        "lookup_large",
        "a lookup among 500,000 subscribers",
        "select tariff, sum(down) as bytes from flows join subscribers as s on msisdn = s.number group by tariff",
        lambda t, s: t.join(s, left_on="msisdn", right_on="number").group_by("tariff").agg(col("down").sum()),
    ),
    Case(
        "ranges",
        "a lookup among 100,000 ranges",
        "select carrier, sum(down) as bytes from flows "
        "join blocks as b on cast(msisdn as long) between b.low and b.high group by carrier",
        polars_ranges,
        duckdb="select carrier, sum(down) from (select msisdn::bigint as n, down from flows) "
        "asof join blocks as b on n >= b.low where n <= b.high group by carrier",
    ),
    Case(
        "longest_prefix",
        "the longest prefix among 200,000 networks",
        "select owner, sum(down) as bytes from flows left join networks as n on in_cidr(server, n.network) group by owner",
        polars_longest_prefix,
        duckdb=sql_longest_prefix(),
    ),
    Case(
        "join_inner",
        "5 million rows with 2.5 million: inner",
        "select exchange, count(*) as n, sum(offer - paid) as saved from bids "
        "join wins as w on auction = w.won group by exchange",
        lambda bids, wins: (
            bids.join(wins, left_on="auction", right_on="won")
            .group_by("exchange")
            .agg(pl.len(), (col("offer") - col("paid")).sum())
        ),
    ),
    Case(
        "join_full",
        "5 million rows with 2.5 million: full",
        "select exchange, count(*) as n, sum(offer) as offered, max(paid) as most from bids "
        "full join wins as w on auction = w.won group by exchange",
        lambda bids, wins: (
            bids.join(wins, left_on="auction", right_on="won", how="full")
            .group_by("exchange")
            .agg(pl.len(), col("offer").sum(), col("paid").max())
        ),
    ),
]
