"""Write functions for weir in plain Python.

    @weir_udf.scalar
    def charge(up: int, down: int) -> int:
        return up * 3 + down // 7

The annotations give QL's types. A decorator leaves its function as it is, so a test can call it. `weir udf build` makes
the component, and keeps this folder up to date, so edits to it are lost.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from typing import Any, TypeVar, dataclass_transform

from ._functions import declared
from ._types import Digits, Int32, Ip, Json, Prepared

__all__ = ["Digits", "Int32", "Ip", "Json", "Prepared", "aggregate", "mapper", "reducer", "scalar", "table"]

_Scalar = TypeVar("_Scalar", bound=Callable[..., Any])
_Table = TypeVar("_Table", bound=Callable[..., Iterable[Any] | None])
_Mapper = TypeVar("_Mapper", bound=Callable[..., Iterable[tuple[Any, Any]] | None])
_State = TypeVar("_State")


def scalar(function: _Scalar) -> _Scalar:
    """Gives a value for each row."""
    declared.append(("scalar", function))
    return function


@dataclass_transform()
def aggregate(state: type[_State]) -> type[_State]:
    """Gives a value for each group. The class becomes a dataclass, whose fields are the state and all have defaults.

    `add(self, ...)` takes a row, `merge(self, other)` takes a state that was filled in parallel, and `finish(self)`
    gives the result.
    """
    declared.append(("aggregate", state))
    return state if is_dataclass(state) else dataclass(state)


def table(function: _Table) -> _Table:
    """Yields or returns any number of rows for each row."""
    declared.append(("table", function))
    return function


def mapper(function: _Mapper) -> _Mapper:
    """Yields or returns any number of `(key, value)` pairs for each row."""
    declared.append(("mapper", function))
    return function


def reducer(state: type[_State]) -> type[_State]:
    """Gives rows for each key.

    `__init__(self, key, ...)` takes the key and then any constants, `add(self, value)` takes each value in ascending
    order, and `finish(self)` ends the key. The last two may yield or return rows.
    """
    declared.append(("reducer", state))
    return state
