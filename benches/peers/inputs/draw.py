"""Seeded random columns, as Polars expressions."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import polars as pl

MIDNIGHT = datetime(2026, 3, 2)


class Draw:
    def __init__(self, rows: int, seed: Sequence[int]) -> None:
        self.rows = rows
        self.random = np.random.default_rng(seed)

    def serial(self) -> pl.Expr:
        return pl.int_range(self.rows)

    def uniform(self, low: int, high: int) -> pl.Expr:
        return pl.lit(pl.Series(self.random.integers(low, high, self.rows)))

    def popular(self, count: int) -> pl.Expr:
        """Numbers below `count`. The first eighth of them gets half of the rows."""
        return pl.lit(pl.Series(self.random.power(1 / 3, self.rows) * count)).cast(pl.Int64)

    def sizes(self, median: float, spread: float) -> pl.Expr:
        """Positive doubles with a long tail."""
        return pl.lit(pl.Series(median * np.exp(self.random.normal(0, spread, self.rows))))

    def counts(self, median: float, spread: float) -> pl.Expr:
        return self.sizes(median, spread).ceil().cast(pl.Int64)

    def normal(self, mean: float, deviation: float) -> pl.Expr:
        return pl.lit(pl.Series(self.random.normal(mean, deviation, self.rows)))

    def among(self, values: Sequence[object]) -> pl.Expr:
        """The earlier values are the more popular."""
        return pl.lit(pl.Series(values)).gather(self.popular(len(values)))

    def weighted(self, percents: dict[str, int] | dict[int, int]) -> pl.Expr:
        hundred = [value for value, percent in percents.items() for _ in range(percent)]
        return pl.lit(pl.Series(hundred)).gather(self.uniform(0, 100))

    def times(self, days: int) -> pl.Expr:
        """Whole seconds, in order, as a log has them."""
        return pl.lit(MIDNIGHT) + pl.duration(seconds=self.uniform(0, days * 86_400).sort())

    def with_gaps(self, column: pl.Expr, percent: int) -> pl.Expr:
        return pl.when(self.uniform(0, 100) >= percent).then(column)


def scatter(ids: pl.Expr, span: int) -> pl.Expr:
    """Spreads small numbers over `span`, so that neighbours share no digits. Different ones stay different."""
    return ids * 6_180_339_887 % span


def address(number: pl.Expr) -> pl.Expr:
    """An IPv4 address as text."""
    octets = pl.lit(pl.Series([str(octet) for octet in range(256)]))
    return pl.concat_str([octets.gather(number // 256**place % 256) for place in (3, 2, 1, 0)], separator=".")
