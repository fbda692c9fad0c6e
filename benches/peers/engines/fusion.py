"""DataFusion."""

from collections.abc import Callable

import polars as pl
import pyarrow as pa
from datafusion import SessionContext
from inputs import Data
from inputs.source import Source

from engines.task import Task


def register(context: SessionContext, source: Source, data: Data) -> None:
    fields = source.sample.head(0).to_arrow(compat_level=pl.CompatLevel.oldest()).schema
    schema = pa.schema(field.with_type(pa.string()) if field.type == pa.large_string() else field for field in fields)
    path = data.path(source)
    if source.format == "jsonl":
        context.register_json(source.name, path, schema, file_extension=path.suffix)
    elif source.parts:
        context.register_csv(source.name, path, schema, file_extension=".gz", file_compression_type="gzip")
    else:
        context.register_csv(source.name, path, schema, delimiter=source.delimiter, file_extension=path.suffix)


def run(task: Task) -> None:
    context = SessionContext()
    for source in task.case.sources:
        register(context, source, task.data)
    for query, path in task.outputs:
        context.sql(query.sql or query.ql).write_csv(path, with_header=True)


def library() -> Callable[[Task], object]:
    return run
