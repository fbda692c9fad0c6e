"""weir, as a whole process."""

import re
import resource
import time
from dataclasses import dataclass
from pathlib import Path

from case import with_scans
from inputs import Data
from inputs.source import PROTO, Source

from engines.commands import output_of
from engines.components import component
from engines.task import Cost, Task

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
MEBIBYTES = {"MiB": 1, "GiB": 1024}
PEAK = re.compile(rf"^memory +([\d.]+) ({'|'.join(MEBIBYTES)})", re.MULTILINE)


@dataclass(frozen=True)
class Weir:
    binary: Path
    language: str = "rust"  # of users' functions; if empty, plain QL takes their place
    infers: bool = False

    def time(self, task: Task) -> Cost:
        script = task.folder / "script.ql"
        script.write_text(self.script(task))
        cpu_before, start = children_cpu_seconds(), time.perf_counter()
        stats = self.execute(script, task)
        seconds, cpu_seconds = time.perf_counter() - start, children_cpu_seconds() - cpu_before
        # The system's figure for a child would be at least the memory of this process, from which it was forked.
        peak = PEAK.search(stats)
        return Cost(seconds, cpu_seconds, float(peak[1]) * MEBIBYTES[peak[2]] if peak else None)

    def execute(self, script: Path, task: Task) -> str:
        return self.run(script)

    def run(self, *arguments: str | Path, **variables: str) -> str:
        return output_of([self.binary, "run", "--quiet", "--stats", *arguments], variables=variables).stderr

    def script(self, task: Task) -> str:
        lines = []
        if task.case.memory_limit:
            lines += [f"Set memory_limit = {task.case.memory_limit}", f"Set scratch = '{task.folder}'"]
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
        return f"'{self.locate(source, data)}'" + (f" with ({', '.join(options)})" if options else "")

    def locate(self, source: Source, data: Data) -> str:
        return str(data.path(source))

    def decode(self, path: Path) -> Path:
        """Turns an answer in protobuf, or a warehouse, into Parquet."""
        parquet = path.with_suffix(".parquet")
        source = "usage" if path.is_dir() else f"'{path}' with ({USAGE}, framing = 'varint')"
        settings = ["--set", f"warehouse={path}"] if path.is_dir() else []
        self.run(*settings, "-e", f"Select * from {source} tofile '{parquet}'")
        return parquet


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
