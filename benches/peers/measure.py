"""Times one case on each of its engines, and checks that they agree."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import answers
from case import Case
from engines.task import Engine, Task
from engines.weir import Weir
from inputs import Data
from results import Result, is_peer

TINY_ROWS = 10_000
CLOSE = 1.5  # a peer within this factor of the fastest may yet overtake it
LONG_SECONDS = 1.5


@dataclass(frozen=True)
class Bench:
    weir: Weir
    engines: dict[str, Engine]
    data: Data
    runs: int

    @property
    def tiny_data(self) -> Data:
        return replace(self.data, rows=TINY_ROWS)

    def data_for(self, case: Case) -> Data:
        return self.tiny_data if case.tiny else self.data

    def measure(self, suite: str, case: Case) -> Result:
        data = self.data_for(case)
        size = sum(file.stat().st_size for source in case.sources for file in data.files(source))
        result = Result(suite, case.name, case.title, case.charted, case.tiny, data.rows_of(case.sources[0]), size)
        for source in case.sources:
            data.load_into_page_cache(source)
        with tempfile.TemporaryDirectory(dir=data.root) as scratch:
            names = [name for name in ("weir", *case.beside) if name in self.engines]
            tasks = {name: Task(case, data, Path(scratch) / str(number)) for number, name in enumerate(names)}
            if not case.once:
                # A run on tiny data loads libraries and compiles components.
                self.take_turns({name: replace(task, data=self.tiny_data) for name, task in tasks.items()}, result)
                result.forget_runs()
            for _ in range(1 if case.once else self.runs * 5 if case.tiny else self.runs):
                self.take_turns({name: task for name, task in tasks.items() if is_racing(name, result)}, result)
            if "weir" in result.runs:
                self.check({name: tasks[name] for name in result.runs}, result)
        return result

    def take_turns(self, tasks: dict[str, Task], result: Result) -> None:
        for name, task in tasks.items():
            shutil.rmtree(task.folder, ignore_errors=True)
            task.folder.mkdir()
            try:
                result.add(name, self.engines[name].time(task))
            except (TimeoutError, RuntimeError) as error:
                (result.stopped if isinstance(error, TimeoutError) else result.faults)[name] = str(error)
                result.runs.pop(name, None)

    def check(self, tasks: dict[str, Task], result: Result) -> None:
        """Every engine is compared with weir, which also shows that none was given an easier job."""
        weir = tasks.pop("weir")
        for number, (query, path) in enumerate(weir.outputs if tasks else []):
            ours = answers.load(path, self.weir)
            for name, task in tasks.items():
                if fault := answers.difference(ours, answers.load(task.outputs[number][1], self.weir), query):
                    result.faults[name] = f"another answer to {query.name}: {fault}"


def is_racing(engine: str, result: Result) -> bool:
    """Runs that are slow and have no part in the ratio are not repeated."""
    if engine in result.faults or engine in result.stopped:
        return False
    if engine in ("weir", result.fastest_peer) or engine not in result.runs or result.tiny:
        return True
    if is_peer(engine) and result.fastest_peer:
        return result.seconds[engine] < CLOSE * result.seconds[result.fastest_peer]
    return result.seconds[engine] < LONG_SECONDS
