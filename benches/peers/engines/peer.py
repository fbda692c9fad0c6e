"""Keeps a peer warm in a process of its own, where it can be stopped and cannot slow another."""

import importlib
import multiprocessing
import time
from collections.abc import Callable
from functools import cache
from multiprocessing.pool import Pool
from pathlib import Path

from inputs import Data
from suites import CASES

from engines.task import Task


class Peer:
    def __init__(self, module: str, opener: str, limit: float) -> None:
        self.module, self.opener, self.limit = module, opener, limit
        self.process: Pool | None = None

    def time(self, task: Task) -> float:
        self.process = self.process or multiprocessing.get_context("spawn").Pool(1)
        arguments = (self.module, self.opener, task.case.name, task.data, task.folder)
        try:
            return self.process.apply_async(time_here, arguments).get(self.limit)
        except multiprocessing.TimeoutError:
            self.process.terminate()
            self.process = None
            raise TimeoutError(f"stopped after {self.limit:g} s") from None


@cache
def opened(module: str, opener: str) -> Callable[[Task], object]:
    run: Callable[[Task], object] = getattr(importlib.import_module(f"engines.{module}"), opener)()
    return run


def time_here(module: str, opener: str, case: str, data: Data, folder: Path) -> float:
    try:
        run, task = opened(module, opener), Task(CASES[case], data, folder)
        start = time.perf_counter()
        run(task)
        return time.perf_counter() - start
    except Exception as error:
        # Not every library's exceptions can be sent to another process.
        raise RuntimeError(f"{type(error).__name__}: {error}") from error
