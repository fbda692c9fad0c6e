"""One job, as each engine is asked for it."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import polars as pl
from inputs import SOURCES
from inputs.source import Source

FOUR_PEERS = ("DuckDB", "Polars", "ClickHouse", "DataFusion")
MENTION = re.compile(rf"\b(from|join) ({'|'.join(SOURCES)})\b")


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    ql: str = ""  # names its inputs as tables; it is also the SQL of a peer that has no other
    polars: Callable[..., pl.LazyFrame] | None = None  # takes the inputs in the order that `ql` names them
    _: KW_ONLY
    sql: str = ""  # for the peers, where `ql` is not SQL
    duckdb: str = ""
    clickhouse: str = ""
    plain_ql: str = ""  # the same without users' functions
    beside: tuple[str, ...] = ("DuckDB", "Polars")  # the engines that take turns with weir
    script: tuple["Case", ...] = ()  # in place of `ql`, several queries that are given at once
    component: str = ""  # the example whose functions `ql` calls
    writes: str = "csv"  # or jsonl, parquet, pb or table
    ordered: bool = False
    tolerance: float = 1e-9  # relative; if it is wider than this, it holds for integers too, but for the first column
    tiny: bool = False  # runs on the data of the warm-up, to time the start
    once: bool = False  # is too long to repeat, or to gain by a warm-up
    memory_limit: str = ""  # weir's
    charted: bool = False

    @property
    def queries(self) -> tuple["Case", ...]:
        return self.script or (self,)

    @property
    def sources(self) -> list[Source]:
        names = (name for query in self.queries for _, name in MENTION.findall(query.ql))
        return [SOURCES[name] for name in dict.fromkeys(names)]


def with_scans(query: str, scan: Callable[[Source], str]) -> str:
    """Replaces each input's name with an engine's way to read it."""
    scans = MENTION.sub(lambda found: f"{found[1]} {scan(SOURCES[found[2]])}", query)
    # In QL, a query's own options join those of the scan.
    return scans.replace(") with (", ", ")
