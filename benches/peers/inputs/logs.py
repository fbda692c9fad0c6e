"""The flows and the requests, with the fields that well-known programs give them."""

import polars as pl
from polars import col, lit

from inputs.draw import Draw
from inputs.traffic import flows
from inputs.web import requests

ZEEK_FIELDS = {
    "ts": "time",
    "uid": "string",
    "id.orig_h": "addr",
    "id.orig_p": "port",
    "id.resp_h": "addr",
    "id.resp_p": "port",
    "proto": "enum",
    "service": "string",
    "duration": "interval",
    "orig_bytes": "count",
    "resp_bytes": "count",
}
ZEEK_HEAD = (
    "#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n#path\tconn\n"
    + "\t".join(["#fields", *ZEEK_FIELDS])
    + "\n"
    + "\t".join(["#types", *ZEEK_FIELDS.values()])
    + "\n"
)
PATTERN = (
    r"^(?P<seen>\S+ \S+) \[(?P<verb>\w+)\] visitor=(?P<visitor>\d+) status=(?P<status>\d+) sent (?P<bytes>\d+) bytes"
)


def zeek(draw: Draw) -> pl.DataFrame:
    table = flows(draw).select(
        pl.format("{}.{}", col("began").dt.epoch("s"), draw.uniform(100_000, 1_000_000)),
        pl.format("C{}", draw.uniform(10**16, 10**17)).alias("uid"),
        *("client", "client_port", "server", "port", "protocol"),
        draw.with_gaps(col("app"), 20),
        *("seconds", "up", "down"),
    )
    return table.rename(dict(zip(table.columns, ZEEK_FIELDS, strict=True)))


def nfdump(draw: Draw) -> pl.DataFrame:
    return flows(draw).select(
        ts="began",
        te=col("began") + pl.duration(seconds=col("seconds").cast(pl.Int64)),
        td="seconds",
        sa="client",
        da="server",
        sp="client_port",
        dp="port",
        pr="protocol",
        flg=lit("...AP.SF"),
        ipkt="packets",
        ibyt="down",
    )


def vpc(draw: Draw) -> pl.DataFrame:
    start = col("began").dt.epoch("s")
    return flows(draw).select(
        version=lit(2),
        account=lit("012345678901"),
        interface=pl.format("eni-0a1b2c3d{}", "cell"),
        srcaddr="client",
        dstaddr="server",
        srcport="client_port",
        dstport="port",
        protocol=col("protocol").replace_strict({"TCP": 6, "UDP": 17, "ICMP": 1}),
        packets="packets",
        bytes="down",
        start=start,
        finish=start + 60,
        action=draw.weighted({"ACCEPT": 93, "REJECT": 7}),
        outcome=lit("OK"),
    )


def combined(draw: Draw) -> pl.DataFrame:
    """The columns are those that a CSV reader sees between the spaces."""
    return requests(draw).select(
        "client",
        identity=lit("-"),
        login=lit("-"),
        clock=col("seen").dt.strftime("[%d/%b/%Y:%H:%M:%S"),
        zone=lit("+0000]"),
        request=pl.format('"{} /{} HTTP/1.1"', "verb", col("url").str.splitn("/", 4).struct[3]),
        status="status",
        bytes="bytes",
        referer=lit('"https://www.shop.example/"'),
        agent=pl.format('"{}"', "agent"),
    )


def messages(draw: Draw) -> pl.DataFrame:
    """Lines that `PATTERN` matches."""
    fields = (col("seen").dt.strftime("%F %T"), "verb", "visitor", "status", "bytes", "url")
    return requests(draw).select(line=pl.format("{} [{}] visitor={} status={} sent {} bytes for {}", *fields))
