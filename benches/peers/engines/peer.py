"""Keeps a peer warm in a process of its own, where it can be stopped and cannot slow another."""

import importlib
import multiprocessing
import signal
import time
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from suites import CASES

from engines.task import Cost, Task


class Peer:
    def __init__(self, module: str, opener: str, limit: float) -> None:
        self.module, self.opener, self.limit = module, opener, limit
        self.running: tuple[BaseProcess, Connection] | None = None

    def start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=serve, args=(self.module, self.opener, theirs), daemon=True)
        process.start()
        theirs.close()
        return process, ours

    def time(self, task: Task) -> Cost:
        process, pipe = self.running or self.start()
        self.running = None
        try:
            pipe.send((task.case.name, task.data, task.folder))
            if not pipe.poll(self.limit):
                process.kill()
                process.join()
                raise TimeoutError(f"stopped after {self.limit:g} s")
            seconds: float = pipe.recv()
        except (EOFError, ConnectionError):
            raise RuntimeError("its process failed; standard error says why") from None
        self.running = process, pipe
        return Cost(seconds)


def serve(module: str, opener: str, pipe: Connection) -> None:
    # Ctrl-C is for the main process, which stops this one as it ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    run = getattr(importlib.import_module(f"engines.{module}"), opener)()
    while True:
        try:
            case, data, folder = pipe.recv()
        except EOFError:
            return
        start = time.perf_counter()
        run(Task(CASES[case], data, folder))
        pipe.send(time.perf_counter() - start)
