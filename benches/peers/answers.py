"""Compares two engines' answers, whatever their columns are called and however they spell numbers and times."""

from pathlib import Path

import polars as pl
import polars.selectors as cs
from case import Case
from engines.weir import Weir


def load(path: Path, weir: Weir) -> pl.DataFrame:
    if path.suffix == ".csv":
        return pl.read_csv(path, try_parse_dates=True, infer_schema_length=2000)
    if path.suffix == ".jsonl":
        return pl.read_ndjson(path)
    if path.suffix == ".parquet" or any(path.glob("*/*.parquet")):
        return pl.read_parquet(path)
    return pl.read_parquet(weir.decode(path))


def difference(ours: pl.DataFrame, theirs: pl.DataFrame, query: Case) -> str | None:
    if ours.is_empty():
        return "weir's answer is empty, so the case shows nothing"
    if ours.shape != theirs.shape:
        return f"weir has {ours.shape} rows and columns, and this has {theirs.shape}"
    theirs = theirs.rename(dict(zip(theirs.columns, ours.columns, strict=True)))
    inexact = [name for name in ours.columns if ours[name].dtype.is_float() or theirs[name].dtype.is_float()]
    if query.tolerance > Case.tolerance:
        inexact = ours.columns[1:]
    left, right = (digest(table, inexact, query.ordered) for table in (ours, theirs))
    if not left["_exact"].equals(right["_exact"]):
        return "the rows differ" + (", or their order" if query.ordered else "")
    for name in inexact:
        close = left[name].is_close(right[name], rel_tol=query.tolerance, abs_tol=1e-12)
        wrong = ~close.fill_null(left[name].is_null() & right[name].is_null())
        if wrong.any():
            return f"`{name}` is {left[name].filter(wrong)[0]} in weir, and {right[name].filter(wrong)[0]} in this"
    return None


def digest(table: pl.DataFrame, inexact: list[str], ordered: bool) -> pl.DataFrame:
    """One hash stands for each row's exact columns, so that millions of rows are quickly sorted."""
    exact = table.drop(inexact).with_columns(cs.integer().cast(pl.Int64), cs.temporal().cast(pl.Datetime("us")))
    hashes = exact.hash_rows() if exact.width else pl.zeros(table.height, eager=True)
    rows = pl.DataFrame([hashes.alias("_exact"), *(table[name].cast(pl.Float64) for name in inexact)])
    return rows if ordered else rows.sort(rows.columns)
