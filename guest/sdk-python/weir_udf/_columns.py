"""Reads and writes the buffers of a batch, as `udf.wit` lays them out, a whole column at a time."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat
from types import NoneType
from typing import Any, Protocol

Buffers = Iterator[bytes]
# Which rows hold values, or `None` if all do. The others may hold anything.
Mask = list[bool] | None


class Layout(Protocol):
    """The buffers that follow a column's validity bitmap."""

    # Written in the place of a NULL.
    blank: Any

    def read(self, buffers: Buffers, rows: int, valid: Mask) -> list[Any]: ...

    def write(self, values: Sequence[Any], out: list[bytes]) -> None: ...


@dataclass(frozen=True)
class Type:
    """One of QL's types. `load` and `dump` go between its layout's values and the function's."""

    name: str
    layout: Layout
    accepts: tuple[type, ...]
    load: Callable[[Any], Any] | None = None
    dump: Callable[[Any], Any] | None = None
    nullable: bool = False

    def read(self, buffers: Buffers, rows: int, wanted: Mask = None) -> list[Any]:
        valid = wanted
        if validity := next(buffers):
            present, wanted = _unpack(validity, rows), wanted or [True] * rows
            valid = [a and b for a, b in zip(present, wanted, strict=True)]
            if not self.nullable and valid != wanted:
                raise ValueError(f"an argument holds a NULL {self.name} inside it; add `| None` to that annotation")
        values, load = self.layout.read(buffers, rows, valid), self.load
        if valid is None:
            return [load(value) for value in values] if load else values
        return [(load(value) if load else value) if ok else None for value, ok in zip(values, valid, strict=True)]

    def write(self, values: Sequence[Any], out: list[bytes]) -> None:
        classes, dump = set(map(type, values)), self.dump
        for given in classes - {NoneType}:
            if not issubclass(given, self.accepts):
                raise TypeError(f"it gave a `{given.__name__}` where its annotation promises {self.name}")
        # JSON has a null of its own.
        if NoneType in classes and (self.nullable or self.name != "json"):
            out.append(_pack([value is not None for value in values]))
            values = [self.layout.blank if value is None else dump(value) if dump else value for value in values]
        else:
            out.append(b"")
            values = [dump(value) for value in values] if dump else values
        try:
            self.layout.write(values, out)
        except OverflowError:
            raise ValueError(f"it gave a number that does not fit {self.name}") from None


def _unpack(bitmap: bytes, rows: int) -> list[bool]:
    digits = f"{int.from_bytes(bitmap, 'little'):0{rows}b}"
    return [digit == "1" for digit in digits[::-1][:rows]]


def _pack(flags: Sequence[bool]) -> bytes:
    digits = bytes(flags[::-1]).translate(bytes.maketrans(b"\0\1", b"01"))
    return int(b"0" + digits, 2).to_bytes((len(flags) + 7) // 8, "little")


def _offsets(values: Sequence[Any]) -> bytes:
    return array("I", list(accumulate(map(len, values), initial=0))).tobytes()


def _cut(whole: Any, offsets: bytes) -> list[Any]:
    return [whole[start:end] for start, end in pairwise(array("I", offsets).tolist())]


class Bits:
    blank = False

    def read(self, buffers: Buffers, rows: int, valid: Mask) -> list[bool]:
        return _unpack(next(buffers), rows)

    def write(self, values: Sequence[bool], out: list[bytes]) -> None:
        out.append(_pack(values))


class Numbers:
    blank = 0

    def __init__(self, typecode: str) -> None:
        self.typecode = typecode

    def read(self, buffers: Buffers, rows: int, valid: Mask) -> list[Any]:
        return array(self.typecode, next(buffers)).tolist()

    def write(self, values: Sequence[Any], out: list[bytes]) -> None:
        out.append(array(self.typecode, values).tobytes())


class SixteenBytes:
    blank = bytes(16)

    def read(self, buffers: Buffers, rows: int, valid: Mask) -> list[bytes]:
        data = next(buffers)
        return [data[start : start + 16] for start in range(0, len(data), 16)]

    def write(self, values: Sequence[bytes], out: list[bytes]) -> None:
        out.append(b"".join(values))


class Bytes:
    blank = b""

    def read(self, buffers: Buffers, rows: int, valid: Mask) -> list[bytes]:
        offsets = next(buffers)
        return _cut(next(buffers), offsets)

    def write(self, values: Sequence[bytes], out: list[bytes]) -> None:
        out += [_offsets(values), b"".join(values)]


class Text:
    """In ASCII, offsets count characters too, so a column is decoded or encoded in one piece."""

    blank = ""

    def read(self, buffers: Buffers, rows: int, valid: Mask) -> list[str]:
        offsets, data = next(buffers), next(buffers)
        return _cut(data.decode(), offsets) if data.isascii() else [text.decode() for text in _cut(data, offsets)]

    def write(self, values: Sequence[str], out: list[bytes]) -> None:
        whole = "".join(values)
        out += [_offsets(values if whole.isascii() else [text.encode() for text in values]), whole.encode()]


class Fields:
    """Its values are tuples."""

    def __init__(self, *fields: Type) -> None:
        self.fields = fields
        self.blank = (None,) * len(fields)

    def read(self, buffers: Buffers, rows: int, valid: Mask) -> list[tuple[Any, ...]]:
        return list(zip(*[field.read(buffers, rows, valid) for field in self.fields], strict=True))

    def write(self, values: Sequence[tuple[Any, ...]], out: list[bytes]) -> None:
        for size in set(map(len, values)) - {len(self.fields)}:
            raise TypeError(f"it gave a tuple of {size} where its annotation promises {len(self.fields)}")
        for at, field in enumerate(self.fields):
            field.write([value[at] for value in values], out)


class Items:
    """Its values are lists: of an array's items, or of a map's pairs."""

    blank = ()

    def __init__(self, items: Type | Fields) -> None:
        self.items = items

    def read(self, buffers: Buffers, rows: int, valid: Mask) -> list[list[Any]]:
        offsets = next(buffers)
        ends = array("I", offsets)
        if valid is not None:
            runs = (repeat(ok, end - start) for ok, (start, end) in zip(valid, pairwise(ends), strict=True))
            valid = list(chain.from_iterable(runs))
        return _cut(self.items.read(buffers, ends[-1], valid), offsets)

    def write(self, values: Sequence[Any], out: list[bytes]) -> None:
        out.append(_offsets(values))
        self.items.write(list(chain.from_iterable(values)), out)
