"""The twins of the functions in `tests/udf/mirror`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from ipaddress import ip_address
from typing import Annotated, NamedTuple

import weir_udf
from weir_udf import Digits, Int32, Ip, Json, Prepared


@dataclass(frozen=True)
class Everything:
    flag: bool | None
    small: Int32 | None
    large: int | None
    real: float | None
    exact: Annotated[Decimal, Digits(12, 2)] | None
    text: str | None
    bytes: bytes | None
    day: date | None
    at: datetime | None
    any: Json | None
    grid: list[list[bool | None] | None] | None
    index: dict[Int32, list[str] | None] | None


@weir_udf.scalar
def mirror(all: Everything) -> Everything:
    return all


@weir_udf.scalar
def nudged(all: Everything) -> Everything:
    """A value that is misread and then miswritten in the same way would pass through `mirror`, but not through this."""
    nudges = {
        "flag": lambda flag: not flag,
        "small": lambda small: small // 2,
        "large": lambda large: large // 2,
        "real": lambda real: real / 2,
        "exact": lambda exact: exact + Decimal("0.01"),
        "text": lambda text: text.removeprefix("é"),
        "bytes": lambda data: data[1:],
        "day": lambda day: day + timedelta(days=1),
        "at": lambda at: at + timedelta(milliseconds=1),
        "any": lambda value: [value],
        "grid": lambda grid: grid[::-1],
        "index": lambda index: {key + 1: value for key, value in index.items()},
    }
    return Everything(**{name: None if value is None else nudges[name](value) for name, value in vars(all).items()})


@weir_udf.scalar
def negated(number: Annotated[Decimal, Digits(38, 10)]) -> Annotated[Decimal, Digits(38, 10)]:
    return number.copy_negate()


@weir_udf.scalar
def spelled(address: Ip) -> str:
    return str(address)


@weir_udf.scalar
def address(text: str) -> Ip:
    return ip_address(text)


@weir_udf.scalar
def total(numbers: list[int]) -> int:
    return sum(numbers)


@weir_udf.scalar
def or_else(number: Int32 | None, fallback: Int32) -> Int32:
    return fallback if number is None else number


def checked(number: int) -> int:
    if number % 2:
        raise ValueError(f"{number} is odd")
    return number


@weir_udf.scalar
def half(number: int) -> int:
    return checked(number) // 2


@weir_udf.scalar
def noisy(number: int) -> int:
    print("saw", number)
    return number


class Words:
    def __init__(self, data: bytes) -> None:
        print("prepared")
        self.known = set(data.decode().splitlines())


@weir_udf.scalar
def listed(word: str, words: Prepared[Words]) -> bool:
    return word in words.known


class Square(NamedTuple):
    root: int
    square: int


@weir_udf.table
def squares(count: int) -> Iterator[Square]:
    for root in range(1, count + 1):
        yield Square(root, root * root)


@weir_udf.aggregate
class Weighted:
    sum: int = 0
    seen: list[int] = field(default_factory=list)

    def add(self, value: int, weight: int | None) -> None:
        self.merge(Weighted(value * (1 if weight is None else weight), [value]))

    def merge(self, other: "Weighted") -> None:
        self.sum += other.sum
        self.seen += other.seen

    def finish(self) -> "Weighted":
        return Weighted(self.sum, sorted(self.seen)[:3])


@weir_udf.mapper
def by_remainder(number: int, divisor: int) -> list[tuple[int, int]] | None:
    return [(number % divisor, number)] if divisor else None


@weir_udf.reducer
class Leaps:
    """Each value that is at least `least` above the one before, and then the number of values, negated."""

    def __init__(self, key: int, least: int) -> None:
        self.key, self.least, self.last, self.count = key, least, None, 0

    def add(self, value: int) -> Iterator[tuple[int, int]]:
        if self.last is not None and value - self.last >= self.least:
            yield self.key, value
        self.last = value
        self.count += 1

    def finish(self) -> list[tuple[int, int]]:
        return [(self.key, -self.count)]
