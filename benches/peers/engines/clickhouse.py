"""ClickHouse, as the library chdb."""

from collections.abc import Callable

from case import with_scans
from chdb.session import Session
from inputs import Data
from inputs.source import PROTO, Source

from engines.task import Task

TYPES = {
    "String": "String",
    "Int32": "Int32",
    "Int64": "Int64",
    "Float64": "Float64",
    "Decimal": "Decimal(12,2)",
    "Date": "Date",
    "Datetime": "DateTime",
    "Struct": "Tuple(system String, version String)",
    "List": "Array(Int32)",
}
READERS = {"csv": "CSVWithNames", "jsonl": "JSONEachRow", "pb": "Protobuf"}
WRITERS = {
    "csv": f"CSVWithNames settings format_schema = '{PROTO}:View', format_csv_null_representation = ''",
    "pb": f"Protobuf settings format_schema = '{PROTO}:Usage'",
}


def scan(source: Source, data: Data) -> str:
    # Nullable columns are slower, so only those with gaps are.
    columns = ", ".join(
        f"{name} Nullable({kind})" if source.sample[name].has_nulls() else f"{name} {kind}"
        for name, kind in source.spell_types(TYPES).items()
    )
    return f"file('{data.glob(source)}', {READERS[source.format]}, '{columns}')"


def library() -> Callable[[Task], object]:
    session = Session()
    session.query("set session_timezone = 'UTC'")

    def run(task: Task) -> None:
        for query, path in task.outputs:
            sql = with_scans(query.clickhouse or query.sql or query.ql, lambda source: scan(source, task.data))
            session.query(f"{sql} into outfile '{path}' format {WRITERS[query.writes]}")

    return run
