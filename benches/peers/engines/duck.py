"""DuckDB: as a library, with functions in Python, and as a command."""

import subprocess
from collections.abc import Callable
from importlib.resources import files

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from case import with_scans
from duckdb.func import ARROW
from inputs import Data
from inputs.source import Source

from engines.task import Task

TYPES = {
    "String": "varchar",
    "Int32": "integer",
    "Int64": "bigint",
    "Float64": "double",
    "Decimal": "decimal(12,2)",
    "Date": "date",
    "Datetime": "timestamp",
}
FORMATS = {
    "csv": "format csv",
    "jsonl": "format json",
    "parquet": "format parquet, compression snappy",
    "table": "format parquet, compression snappy, partition_by (app)",
}


def scan(source: Source, data: Data) -> str:
    common = f"'{data.glob(source)}', columns = {source.spell_types(TYPES)}"
    if source.format == "jsonl":
        return f"read_json({common}, format = 'newline_delimited')"
    return (
        f"read_csv({common}, auto_detect = false, delim = '{source.delimiter}', quote = '\"', escape = '\"', "
        f"header = {source.header}, nullstr = '{source.null}', skip = {len(source.preamble.splitlines())})"
    )


def statements(task: Task) -> str:
    copies = (
        f"copy ({query.duckdb or query.sql or query.ql}) to '{path}' ({FORMATS[query.writes]});"
        for query, path in task.outputs
    )
    return with_scans("".join(copies), lambda source: scan(source, task.data))


def library() -> Callable[[Task], object]:
    return on(connect())


def within_limit() -> Callable[[Task], object]:
    def run(task: Task) -> None:
        # A database cannot change its folder for scratch files once it has used one.
        with connect(memory_limit=task.case.memory_limit, temp_directory=str(task.folder / "scratch")) as database:
            database.execute(statements(task))

    return run


def command() -> Callable[[Task], object]:
    # The package's own launcher would add the start of Python.
    binary = str(files("duckdb_cli") / "duckdb")
    return lambda task: subprocess.run([binary, "-c", statements(task)], check=True)


def with_row_functions() -> Callable[[Task], object]:
    database = connect()
    database.create_function("charge", lambda up, down: up * 3 + down // 7, ["bigint", "bigint"], "bigint")
    database.create_function("site", lambda host: host[host.find(".") + 1 :], ["varchar"], "varchar")
    return on(database)


def with_arrow_functions() -> Callable[[Task], object]:
    def charge(up: pa.Array, down: pa.Array) -> pa.Array:
        return pc.add(pc.multiply(up, 3), pc.divide(down, 7))

    def site(host: pa.Array) -> pa.Array:
        return pc.list_element(pc.split_pattern(host, ".", max_splits=1), 1)

    database = connect()
    database.create_function("charge", charge, ["bigint", "bigint"], "bigint", type=ARROW)
    database.create_function("site", site, ["varchar"], "varchar", type=ARROW)
    return on(database)


def connect(**settings: str) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False, **settings})
    database.execute("set timezone = 'UTC'; set enable_progress_bar = false")
    # DuckDB takes a CSV file without a sample for a short one, and would try every pair of an ASOF join.
    database.execute("set asof_loop_join_threshold = 0")
    return database


def on(database: duckdb.DuckDBPyConnection) -> Callable[[Task], object]:
    return lambda task: database.execute(statements(task))
