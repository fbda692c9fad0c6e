"""The Spark application behind `weir run --spark`. It knows nothing of queries.

weir sends it commands over a socket. It has the executors run `weir spark-task`, keeps what the tasks give on their
disks, and shuffles that to later tasks. `frames.rs` describes the bytes, and `driver.rs` the commands.
"""

from __future__ import annotations

import json
import os
import queue
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, takewhile
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from pyspark import RDD, Broadcast, SparkContext, SparkFiles, StorageLevel

# A lot's stage, partition and number, and its bytes.
Lot = tuple[int, int, int, bytes]
# The stage of the lots that are for weir itself.
MAIL = 0xFFFF_FFFF


def write_frames(stream: IO[bytes], frames: Iterable[bytes]) -> None:
    for frame in chain(frames, [b""]):
        stream.write(struct.pack("<Q", len(frame)))
        stream.write(frame)
    stream.flush()


def read_frames(stream: IO[bytes]) -> Iterator[bytes]:
    while len(header := stream.read(8)) == 8 and (size := struct.unpack("<Q", header)[0]):
        yield stream.read(size)


def run_task(program: str, orders: Broadcast[bytes], index: int, inputs: Iterable[bytes]) -> Iterator[Lot]:
    """Runs on an executor. The task takes all its input before it gives anything, and ends if its input is closed."""
    cache = os.path.join(SparkFiles.getRootDirectory(), "weir-cache")
    scratch = os.environ["SPARK_LOCAL_DIRS"].split(",")[0]
    environment = {"WEIR_CACHE": cache, **os.environ, "TMPDIR": scratch}
    command, pipe = [SparkFiles.get(program), "spark-task"], subprocess.PIPE
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, env=environment) as task,
    ):
        assert task.stdin and task.stdout
        with suppress(BrokenPipeError):
            write_frames(task.stdin, chain([orders.value, struct.pack("<Q", index)], inputs))
        frames = read_frames(task.stdout)
        for address, lot in zip(frames, frames, strict=False):
            stage, partition, number = struct.unpack("<III", address)
            yield stage, partition, number, lot
        if task.wait():
            errors.seek(0)
            raise RuntimeError(f"exit status {task.returncode}\n{errors.read().decode(errors='replace')}")


def sent_to(stage: int, accepted: frozenset[int], index: int, lots: Iterable[Lot]) -> Iterator[tuple[int, bytes]]:
    if index in accepted:
        yield from ((partition, lot) for to, partition, _, lot in lots if to == stage)


def mail(first: int, end: int, lots: Iterable[Lot]) -> list[bytes]:
    letters = takewhile(lambda lot: lot[2] < end, (lot for lot in lots if lot[0] == MAIL))
    return [lot for _, _, number, lot in letters if number >= first]


class Commands:
    """Each method is a command. A round is a set of tasks, which run when their mail is first fetched."""

    def __init__(self, spark: SparkContext, program: Path) -> None:
        spark.addFile(program.as_uri())
        self.spark, self.program = spark, program.name
        self.rounds: list[RDD[Lot]] = []

    def tasks(self, inputs: RDD[bytes], orders: bytes) -> RDD[Lot]:
        return inputs.mapPartitionsWithIndex(partial(run_task, self.program, self.spark.broadcast(orders)))

    def slots(self) -> list[bytes]:
        return [b"%d" % self.spark.defaultParallelism]

    def map(self, orders: bytes, *tasks: bytes) -> None:
        inputs = self.spark.parallelize(tasks, len(tasks))
        self.rounds.append(self.tasks(inputs, orders).persist(StorageLevel.DISK_ONLY))

    def reduce(
        self, orders: bytes, dealing: bytes = b"", *, stage: int, senders: list[tuple[int, list[int]]], tasks: int
    ) -> None:
        sent = [self.rounds[at].mapPartitionsWithIndex(partial(sent_to, stage, frozenset(of))) for at, of in senders]
        lots = self.spark.union(sent or [self.spark.parallelize([], 1)])
        if dealing:
            lots = self.tasks(lots.values(), dealing).map(itemgetter(1, 3))
        inputs = lots.partitionBy(tasks, int).values()
        self.rounds.append(self.tasks(inputs, orders).persist(StorageLevel.DISK_ONLY))

    def fetch(self, *, at: int, tasks: list[int], first: int, end: int) -> list[bytes]:
        return self.spark.runJob(self.rounds[at], partial(mail, first, end), tasks)

    def forget(self) -> None:
        while self.rounds:
            self.rounds.pop().unpersist()


def serve(commands: Commands, requests: queue.Queue[list[bytes]], replies: IO[bytes]) -> None:
    while True:
        header, *frames = requests.get()
        arguments: dict[str, Any] = json.loads(header)
        try:
            reply = [b"done", *(getattr(commands, arguments.pop("command"))(*frames, **arguments) or [])]
        except Exception as error:  # noqa: BLE001 - weir reports it
            reply = [b"failed", f"{type(error).__name__}: {error}".encode(errors="replace")]
        write_frames(replies, reply)


def main(address: str, program: str) -> None:
    """Spark works on another thread, so that this one stops it as soon as weir hangs up or dies."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        incoming, replies = connection.makefile("rb"), connection.makefile("wb")
        requests: queue.Queue[list[bytes]] = queue.Queue()
        with SparkContext() as spark, suppress(ConnectionError):
            commands = Commands(spark, Path(program))
            threading.Thread(target=serve, args=(commands, requests, replies), daemon=True).start()
            while request := list(read_frames(incoming)):
                requests.put(request)


if __name__ == "__main__":
    main(*sys.argv[1:])
