"""The example, the twins of `mirror`, and functions that go wrong."""

import os
import random
import socket
import sys
import time
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated

import example  # noqa: F401
import humanize
import mirror  # noqa: F401
import weir_udf
from weir_udf import Digits, Int32


@weir_udf.scalar
def attempt(what: str, target: str) -> str:
    match what:
        case "loop":
            while True:
                pass
        case "sleep":
            while True:
                time.sleep(3600)
        case "hog":
            held = []
            while True:
                held.append(bytearray(1 << 20))
        case "recursion":
            return attempt(what, target)
        case "read":
            with open(target) as file:
                return file.read()
        case "write":
            with open(target, "w") as file:
                return str(file.write("changed"))
        case "connect":
            with socket.socket() as connection:
                connection.connect(("127.0.0.1", int(target)))
                return "connected"
        case "environment":
            return os.environ[target]
        case "exit":
            sys.exit(0)
        case "import":
            return __import__(target).__name__
    raise NotImplementedError(what)


@weir_udf.scalar
def chance() -> str:
    return f"{datetime.now(UTC).year} {random.random()}"


@weir_udf.scalar
def with_package(milliseconds: int) -> str:
    return humanize.precisedelta(milliseconds / 1000)


@weir_udf.scalar
def misfit(which: str) -> tuple[Int32, int]:
    return {"int": (2**31, 0), "long": (0, 2**63), "fraction": (0, 0.5), "text": (0, "1"), "pair": (1, 2, 3)}[which]


@weir_udf.aggregate
class Forgetful:
    kept: int = 0

    def add(self, value: int) -> None:
        self.lost = value

    def merge(self, other: "Forgetful") -> None:
        pass

    def finish(self) -> int:
        return self.kept


@weir_udf.scalar
def parsed(text: str, pattern: str) -> datetime:
    return datetime.strptime(text, pattern)


@weir_udf.scalar
def rounded(text: str) -> Annotated[Decimal, Digits(4, 2)]:
    return Decimal(text)


@weir_udf.scalar
def pushed(items: list[int], item: int) -> int:
    items.append(item)
    return len(items)


@weir_udf.table
def unlisted(text: str) -> list[str]:
    return text
