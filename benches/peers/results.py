"""What was measured. It is all that the tables and the chart need, and is kept as JSON."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from engines.task import Cost


def is_peer(engine: str) -> bool:
    return not engine.startswith("weir")


@dataclass
class Result:
    suite: str
    name: str
    title: str
    charted: bool
    tiny: bool
    rows: int  # of the first input
    size: int  # of all the inputs, in bytes
    runs: dict[str, list[float]] = field(default_factory=dict)  # each engine's seconds
    stopped: dict[str, str] = field(default_factory=dict)  # peers that ran out of time
    faults: dict[str, str] = field(default_factory=dict)  # engines that failed, or whose answer is not weir's
    cpu_seconds: dict[str, list[float]] = field(default_factory=dict)  # of the engines that tell
    mebibytes: dict[str, list[float]] = field(default_factory=dict)  # their peak memory

    def add(self, engine: str, cost: Cost) -> None:
        figures = (self.runs, cost.seconds), (self.cpu_seconds, cost.cpu_seconds), (self.mebibytes, cost.mebibytes)
        for kept, figure in figures:
            if figure is not None:
                kept.setdefault(engine, []).append(figure)

    def forget_runs(self) -> None:
        self.runs, self.cpu_seconds, self.mebibytes = {}, {}, {}

    @property
    def seconds(self) -> dict[str, float]:
        return {engine: statistics.median(times) for engine, times in self.runs.items()}

    @property
    def fastest_peer(self) -> str | None:
        return min(filter(is_peer, self.runs), key=self.seconds.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        if self.faults or not self.fastest_peer:
            return None
        return self.seconds[self.fastest_peer] / self.seconds["weir"]


@dataclass
class Sitting:
    machine: str
    versions: str
    options: str
    results: list[Result] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Sitting":
        fields = json.loads(path.read_text())
        return Sitting(**fields | {"results": [Result(**result) for result in fields["results"]]})
