"""Polars: the lazy API on the streaming engine."""

from collections.abc import Callable
from pathlib import Path

import polars as pl
from inputs import Data
from inputs.source import TIME_FORMAT, Source

from engines.task import Task


def scan(source: Source, data: Data) -> pl.LazyFrame:
    # Polars reads times sooner as text that is then parsed by a known format.
    times = [name for name, kind in source.sample.schema.items() if kind == pl.Datetime]
    schema = {name: pl.String() if name in times else kind for name, kind in source.sample.schema.items()}
    if source.format == "jsonl":
        table = pl.scan_ndjson(data.glob(source), schema=schema)
    else:
        table = pl.scan_csv(data.glob(source), schema=schema, separator=source.delimiter, has_header=source.header)
    return table.with_columns(pl.col(name).str.to_datetime(TIME_FORMAT) for name in times)


def sink(answer: pl.LazyFrame, path: Path) -> pl.LazyFrame:
    if path.suffix == ".parquet":
        return answer.sink_parquet(path, compression="snappy", lazy=True)
    if path.suffix == ".jsonl":
        return answer.sink_ndjson(path, lazy=True)
    return answer.sink_csv(path, datetime_format=TIME_FORMAT, lazy=True)


def run(task: Task) -> None:
    tables = [scan(source, task.data) for source in task.case.sources]
    # Given all the queries at once, Polars can share their scan.
    sinks = [sink(query.polars(*tables), path) for query, path in task.outputs if query.polars]
    pl.collect_all(sinks, engine="streaming")


def library() -> Callable[[Task], object]:
    return run
