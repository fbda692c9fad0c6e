"""weir, as a whole process."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from case import with_scans
from inputs import Data
from inputs.source import PROTO, Source

from engines.components import component
from engines.task import Task

TYPES = {
    "String": "string",
    "Int32": "int",
    "Int64": "long",
    "Float64": "double",
    "Decimal": "decimal(12,2)",
    "Date": "date",
    "Datetime": "timestamp",
}
USAGE = f"proto = '{PROTO}', message = 'Usage'"


@dataclass(frozen=True)
class Weir:
    binary: Path
    language: str = "rust"  # of users' functions; if empty, plain QL takes their place
    infers: bool = False

    def time(self, task: Task) -> float:
        script = task.folder / "script.ql"
        script.write_text(self.script(task))
        start = time.perf_counter()
        self.run(script)
        return time.perf_counter() - start

    def run(self, *arguments: str | Path) -> None:
        outcome = subprocess.run(
            [self.binary, "run", "--quiet", *arguments], capture_output=True, text=True, check=False
        )
        if outcome.returncode:
            raise RuntimeError(outcome.stderr.strip() or f"status {outcome.returncode}")

    def script(self, task: Task) -> str:
        lines = []
        if task.case.component and self.language:
            lines.append(f"LoadUdf '{component(self.binary, self.language, task.case.component, task.data.root)}'")
        for query, path in task.outputs:
            ql = with_scans(query.ql if self.language else query.plain_ql, lambda source: self.scan(source, task.data))
            if query.writes == "table":
                lines.append(f"Set warehouse = '{path}'")
                lines.append(f"create table if not exists usage partition by (app) stored as pb with ({USAGE})")
                lines.append(f"Insert into usage {ql}")
            elif query.writes == "pb":
                lines.append(f"{ql} tofile '{path}' with ({USAGE}, framing = 'varint')")
            else:
                lines.append(f"{ql} tofile '{path}'")
        return f"# {task.case.title}\n" + "".join(f"{line};\n" for line in lines)

    def scan(self, source: Source, data: Data) -> str:
        options = [source.options] if source.options else []
        if source.declared and not self.infers:
            columns = data.folder / f"{source.name}.cols"
            fields = enumerate(source.spell_types(TYPES).items())
            columns.write_text("".join(f"{index}, {name}, , {kind}\n" for index, (name, kind) in fields))
            options.append(f"columns = '{columns}'")
        return f"'{data.path(source)}'" + (f" with ({', '.join(options)})" if options else "")

    def decode(self, path: Path) -> Path:
        """Turns an answer in protobuf, or a warehouse, into Parquet."""
        parquet = path.with_suffix(".parquet")
        source = "usage" if path.is_dir() else f"'{path}' with ({USAGE}, framing = 'varint')"
        settings = ["--set", f"warehouse={path}"] if path.is_dir() else []
        self.run(*settings, "-e", f"Select * from {source} tofile '{parquet}'")
        return parquet
