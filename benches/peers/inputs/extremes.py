"""Tables of unusual shapes."""

import polars as pl

from inputs.draw import Draw, scatter


def readings(draw: Draw) -> pl.DataFrame:
    """Doubles with all of their digits, some with exponents."""
    return pl.select(
        sensor=draw.popular(500),
        x=draw.normal(0, 1),
        y=draw.normal(1000, 300),
        z=draw.sizes(1e-7, 4),
        weight=draw.sizes(1, 1),
    )


def objects(draw: Draw) -> pl.DataFrame:
    """Keys of about 130 bytes that differ only near their ends."""
    folder = "archive/production/eu-north-1/customer-uploads/unprocessed/high-resolution/originals/by-account"
    number = draw.popular(draw.rows // 4)
    return pl.select(
        path=pl.format(f"{folder}/{{}}/scan-{{}}.tiff", number % 1000, scatter(number, 10**15)),
        bytes=draw.counts(2e6, 1),
    )


def tokens(draw: Draw) -> pl.DataFrame:
    """Short texts that all differ."""
    return pl.select(realm=1, token=pl.format("t{}", scatter(draw.serial(), 10**10)), uses=draw.uniform(0, 1000))


def widest(draw: Draw) -> pl.DataFrame:
    return pl.select(id=scatter(draw.serial(), 10**9), **{f"f{n}": draw.uniform(0, 1000) for n in range(1, 2000)})


def wide(draw: Draw) -> pl.DataFrame:
    kinds = (
        lambda: draw.popular(1000),
        lambda: draw.among(["red", "green", "blue", "black", "white"]),
        lambda: draw.normal(50, 20).round(2),
        lambda: draw.with_gaps(draw.uniform(0, 100_000), 50),
    )
    return pl.select(**{f"f{n}": kinds[n % len(kinds)]() for n in range(200)})
