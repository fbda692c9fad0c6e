"""The engines that need the MinIO, HDFS or Spark of `cargo xtask services`."""

import os
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from inputs import Data
from inputs.source import Source

from engines.commands import output_of
from engines.task import Cost, Task
from engines.weir import TYPES, Weir

MASTER = "WEIR_TEST_SPARK"


def restart_beside_them() -> None:
    """Returns only if the services are there already."""
    if MASTER not in os.environ:
        print("starting again under `cargo xtask services`", file=sys.stderr, flush=True)
        os.execvp("cargo", ["cargo", "xtask", "services", sys.executable, *sys.orig_argv[1:]])


@dataclass(frozen=True, kw_only=True)
class FromStore(Weir):
    variable: str  # holds the store's URL

    def locate(self, source: Source, data: Data) -> str:
        url = f"{os.environ[self.variable]}/{data.folder.name}/{source.file}"
        upload(Weir(self.binary), source, data, url)
        return url


@cache
def upload(weir: Weir, source: Source, data: Data, url: str) -> None:
    weir.run("-e", f"Select * from {weir.scan(source, data)} tofile '{url}'")
    # Otherwise the store's writing would be timed with the reading.
    os.sync()


class OnSpark(Weir):
    def execute(self, script: Path, task: Task) -> str:
        return self.run(script, "--spark", os.environ[MASTER])


class SparkSql:
    """A whole application, as weir's is."""

    def time(self, task: Task) -> Cost:
        [(query, answer)], [source] = task.outputs, task.case.sources
        # QL's names for types are also Spark's.
        columns = ", ".join(f"{name} {kind}" for name, kind in source.spell_types(TYPES).items())
        options = f"path '{task.data.path(source)}', header {source.header}"
        view = f"create temporary view {source.name} ({columns}) using csv options ({options})"
        submit = Path(os.environ["SPARK_HOME"]) / "bin/spark-submit"
        application = Path(__file__).with_name("spark_application.py")
        start = time.perf_counter()
        output_of(
            [submit, "--master", os.environ[MASTER], application, view, query.sql or query.ql, answer], task.folder
        )
        return Cost(time.perf_counter() - start)
