"""A mobile network's flow records, and the tables that they are joined to."""

import polars as pl

from inputs.draw import Draw, address, scatter

APPS = [f"{use}-{n}" for n in range(8) for use in ("stream", "browse", "chat", "play", "sync")]
CELLS = 5000
FIRST_NUMBER, NUMBERS = 46_700_000_000, 100_000_000
FIRST_SERVER, SERVERS = 64 << 24, 1 << 27


def msisdn(subscriber: pl.Expr) -> pl.Expr:
    return (FIRST_NUMBER + scatter(subscriber, NUMBERS)).cast(pl.String)


def flows(draw: Draw) -> pl.DataFrame:
    return pl.select(
        began=draw.times(days=1),
        msisdn=msisdn(draw.popular(draw.rows // 10)),
        client=address((10 << 24) + scatter(draw.popular(draw.rows // 4), 15_000_000)),
        server=address(FIRST_SERVER + scatter(draw.popular(250_000), SERVERS)),
        client_port=draw.uniform(1024, 65_536).cast(pl.Int32),
        port=draw.weighted({443: 64, 80: 17, 53: 11, 123: 4, 993: 3, 22: 1}).cast(pl.Int32),
        protocol=draw.weighted({"TCP": 74, "UDP": 24, "ICMP": 2}),
        app=draw.among(APPS),
        host=pl.format("{}.shop{}.example", draw.among(["www", "m", "static", "video"]), draw.popular(4000)),
        cell=(20_000 + draw.popular(CELLS)).cast(pl.Int32),
        up=draw.counts(1200, 1.8),
        down=draw.counts(9000, 2.4),
        packets=draw.counts(14, 1.4),
        seconds=draw.sizes(6, 1.3).round(3),
        status=draw.weighted({200: 88, 302: 6, 403: 4, 503: 2}).cast(pl.Int32),
    )


def cells(draw: Draw) -> pl.DataFrame:
    number = pl.int_range(CELLS)
    return pl.select(id=(20_000 + number).cast(pl.Int32), town=pl.format("town {}", scatter(number, 97)))


def subscribers(draw: Draw) -> pl.DataFrame:
    return pl.select(number=msisdn(draw.serial()), tariff=pl.format("tariff {}", draw.popular(30)))


def blocks(draw: Draw) -> pl.DataFrame:
    """Ranges of phone numbers, with gaps between them."""
    width = NUMBERS // draw.rows
    low = FIRST_NUMBER + draw.serial() * width
    return pl.select(
        low=low, high=low + draw.uniform(width // 2, width), carrier=pl.format("carrier {}", draw.popular(200))
    )


def networks(draw: Draw) -> pl.DataFrame:
    """Networks of 16, 20 and 24 bits, many of them inside others."""
    bits = draw.weighted({24: 92, 20: 7, 16: 1})
    size = pl.lit(2, pl.Int64).pow(32 - bits)
    first = (FIRST_SERVER + draw.uniform(0, SERVERS)) // size * size
    table = pl.select(network=pl.format("{}/{}", address(first), bits), owner=pl.format("AS{}", draw.popular(500)))
    return table.unique("network", keep="first", maintain_order=True)
