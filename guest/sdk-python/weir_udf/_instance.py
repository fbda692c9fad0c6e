"""The loops that run each kind of function over a batch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from itertools import chain, islice, pairwise, repeat
from typing import Any

from ._columns import Type
from ._functions import Function, Parameter

# A number of rows, and their buffers.
Batch = tuple[int, list[bytes]]

# A pull aims at whichever of these comes first.
_PULL_ROWS = 2048
_PULL_BYTES = 1 << 20
# A larger constant is one object for all rows, since a batch of its copies might not fit in memory.
_MOST_COPIED_BYTES = 4096


def _batch(of: Type, values: list[Any]) -> Batch:
    buffers: list[bytes] = []
    of.write(values, buffers)
    return len(values), buffers


def _constant(parameter: Parameter, buffers: list[bytes]) -> Callable[[int], list[Any]]:
    """Makes a column of any length. As in any other, a function may change one row's value and not the next row's."""

    def read() -> Any:
        return parameter.type.read(iter(buffers), 1)[0]

    value = parameter.prepare(read()) if parameter.prepare else read()
    can_change = isinstance(value, list | dict | tuple) or is_dataclass(value)
    if can_change and not parameter.prepare and sum(map(len, buffers)) <= _MOST_COPIED_BYTES:
        return lambda rows: [read() for _ in range(rows)]
    return lambda rows: [value] * rows


def _rows_of(given: Iterable[Any] | None) -> Iterable[Any]:
    if isinstance(given, str | bytes):
        raise TypeError("it must yield its rows, or return a list of them")
    return given or ()


class Instance:
    """One use of one function in one task."""

    def __init__(self, function: Function, constants: list[list[bytes] | None]) -> None:
        self.function = function
        self.constants = {
            at: _constant(parameter, buffers)
            for at, (parameter, buffers) in enumerate(zip(function.parameters, constants, strict=True))
            if buffers is not None
        }
        self.groups: list[Any] = []
        # A reducer's state, while a key has begun and not ended.
        self.key: Any = None
        # Rows that have not been pulled, each after its parent.
        self.pending: Iterator[tuple[int, Any]] = iter(())
        # It starts small, since the size of rows is known only once they are written.
        self.pull_rows = 16

    def _columns(self, arguments: Batch) -> list[list[Any]]:
        rows, buffers = arguments[0], iter(arguments[1])
        return [
            self.constants[at](rows) if at in self.constants else parameter.type.read(buffers, rows)
            for at, parameter in enumerate(self.function.parameters)
        ]

    def _rows(self, arguments: Batch) -> Iterable[tuple[Any, ...]]:
        return zip(*self._columns(arguments), strict=True) if self.function.parameters else repeat((), arguments[0])

    def call(self, arguments: Batch) -> Batch:
        body = self.function.body
        return _batch(self.function.returns, [body(*row) for row in self._rows(arguments)])

    def _grow(self, count: int) -> None:
        self.groups += [self.function.body() for _ in range(count - len(self.groups))]

    def _change(self, method: Callable[..., Any], groups: list[int], count: int, columns: list[list[Any]]) -> None:
        self._grow(count)
        for row in zip(map(self.groups.__getitem__, groups), *columns, strict=True):
            if (given := method(*row)) is not None and given is not row[0]:
                raise TypeError(f"`{method.__name__}` must change `self` and return nothing")

    def update(self, groups: list[int], count: int, arguments: Batch) -> None:
        self._change(self.function.body.add, groups, count, self._columns(arguments))

    def merge(self, groups: list[int], count: int, states: Batch) -> None:
        assert self.function.state
        self._change(self.function.body.merge, groups, count, [self.function.state.read(iter(states[1]), states[0])])

    def take(self, first: int, count: int, results: bool) -> Batch:
        assert self.function.state
        self._grow(first + count)
        body, states = self.function.body, self.groups[first : first + count]
        self.groups[first : first + count] = [body() for _ in states]
        if results:
            return _batch(self.function.returns, [state.finish() for state in states])
        held = set(chain.from_iterable(getattr(state, "__dict__", ()) for state in states))
        for name in held - {field.name for field in fields(body)}:
            raise TypeError(f"`self.{name}` would be lost when states merge; declare it as a field of the class")
        return _batch(self.function.state, states)

    def feed(self, arguments: Batch, key_ends: list[int]) -> None:
        if self.function.kind == "reducer":
            self.pending = zip(repeat(0), self._reduce(self._columns(arguments), key_ends))
        else:
            body, rows = self.function.body, enumerate(self._rows(arguments))
            self.pending = chain.from_iterable(zip(repeat(parent), _rows_of(body(*row))) for parent, row in rows)

    def _reduce(self, columns: list[list[Any]], key_ends: list[int]) -> Iterator[Any]:
        keys, values, *constants = columns
        for run, (start, end) in enumerate(pairwise([0, *key_ends, len(keys)])):
            if start < end:
                if self.key is None:
                    self.key = self.function.body(keys[start], *[column[start] for column in constants])
                add = self.key.add
                for value in values[start:end]:
                    if rows := add(value):
                        yield from _rows_of(rows)
            if run < len(key_ends) and self.key is not None:
                ended, self.key = self.key, None
                yield from _rows_of(ended.finish())

    def pull(self) -> tuple[Batch, list[int], bool]:
        """Rows, their parents, and whether they are the last."""
        pulled = list(islice(self.pending, self.pull_rows))
        done = len(pulled) < self.pull_rows
        rows, buffers = _batch(self.function.returns, [row for _, row in pulled])
        if not done:
            self.pull_rows = min(_PULL_ROWS, 1 + rows * _PULL_BYTES // sum(map(len, buffers)))
        return (rows, buffers), [] if self.function.kind == "reducer" else [parent for parent, _ in pulled], done
