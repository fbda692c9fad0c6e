"""What an engine is told."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from case import Case
from inputs import Data


@dataclass(frozen=True)
class Task:
    case: Case
    data: Data
    folder: Path  # for the answers

    @property
    def outputs(self) -> list[tuple[Case, Path]]:
        """Each query, with the path of its answer."""
        return [(query, self.folder / f"{query.name}.{query.writes}") for query in self.case.queries]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float | None = None
    mebibytes: float | None = None  # of memory, at the peak


class Engine(Protocol):
    def time(self, task: Task) -> Cost:
        """Writes the answers, and gives what this took."""
