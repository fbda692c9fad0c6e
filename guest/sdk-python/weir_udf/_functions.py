"""What the annotations of a decorated function or class declare."""

import inspect
import re
from collections.abc import (
    Callable,
    Generator,
    Iterable,
    Iterator,
    MutableMapping,
    MutableSequence,
    MutableSet,
    Sequence,
)
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, get_args, get_origin, get_type_hints

from ._columns import Type
from ._types import BINARY, PREPARED, type_of, without_none

# Each kind with its function or class. Annotations are read later, when all the names in them exist.
declared: list[tuple[str, Any]] = []


@dataclass
class Parameter:
    name: str
    type: Type
    prepare: Callable[[bytes], Any] | None = None


@dataclass
class Function:
    name: str
    about: str
    kind: str
    body: Any
    parameters: list[Parameter]
    returns: Type
    state: Type | None


def functions() -> list[Function]:
    if not declared:
        raise TypeError("there are no functions; give one a decorator such as @weir_udf.scalar")
    found = []
    for kind, body in declared:
        try:
            found.append(_function(kind, body))
        except (TypeError, NameError) as error:
            raise TypeError(f"the {kind} `{body.__name__}` cannot be used: {error}") from None
    return sorted(found, key=lambda function: function.name)


def _function(kind: str, body: Any) -> Function:
    name, state = body.__name__, None
    # A dataclass without documentation is given its signature as that.
    about = "" if (body.__doc__ or "").startswith(f"{name}(") else inspect.cleandoc(body.__doc__ or "")
    if inspect.isclass(body) != (kind in ("aggregate", "reducer")):
        raise TypeError("an aggregate or a reducer is a class, and the other kinds are functions")
    if kind == "aggregate":
        _method(body, "merge(self, other)")
        parameters = _parameters(_method(body, "add(self, value)"), skip=1)
        returns, state = type_of(_result(_method(body, "finish(self)"))), type_of(body)
        # Each group begins so, and a field without a default would fail only then.
        body()
    elif kind == "reducer":
        started = _parameters(_method(body, "__init__(self, key)"), skip=1)
        added = _parameters(_method(body, "add(self, value)"), skip=1)
        if not started or len(added) != 1:
            raise TypeError("write `__init__(self, key)`, with any constants after the key, and `add(self, value)`")
        parameters, returns = [started[0], *added, *started[1:]], _row(_method(body, "finish(self)"))
    else:
        parameters, returns = _parameters(body), type_of(_result(body)) if kind == "scalar" else _row(body)
    if kind == "mapper" and not returns.name.startswith("struct<key:"):
        raise TypeError(f"a mapper gives `tuple[K, V]` pairs, not {returns.name}")
    if inspect.isclass(body):
        _check_shares_nothing(body)
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    return Function(name, " ".join(about.split("\n\n")[0].split()), kind, body, parameters, returns, state)


def _check_shares_nothing(body: type) -> None:
    """A collection in the class itself is one object for all groups or keys."""
    hints = get_type_hints(body)
    for name, value in inspect.getmembers(body):
        is_meant = name.startswith("__") or ClassVar in (hints.get(name), get_origin(hints.get(name)))
        if isinstance(value, MutableSequence | MutableSet | MutableMapping) and not is_meant:
            raise TypeError(
                f"all groups would share `{name}`; give an aggregate `{name}: list[T] = field(default_factory=list)`, "
                "set a reducer's in `__init__`, or annotate it as `ClassVar` if it never changes"
            )


def _method(body: type, usage: str) -> Callable[..., Any]:
    method = getattr(body, usage.split("(")[0], None)
    if not inspect.isfunction(method):
        raise TypeError(f"it needs a method `{usage}`")
    return method


def _parameters(function: Callable[..., Any], skip: int = 0) -> list[Parameter]:
    hints, parameters = get_type_hints(function, include_extras=True), []
    for name, parameter in list(inspect.signature(function).parameters.items())[skip:]:
        if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            raise TypeError(f"QL passes a fixed number of arguments by position, so it cannot fill `{name}`")
        if name not in hints:
            raise TypeError(f"`{name}` needs an annotation, as in `{name}: str`")
        if get_origin(hints[name]) is Annotated and PREPARED in get_args(hints[name]):
            parameters.append(Parameter(name, BINARY, prepare=get_args(hints[name])[0]))
        else:
            parameters.append(Parameter(name, type_of(hints[name])))
    return parameters


def _result(function: Callable[..., Any]) -> Any:
    if inspect.iscoroutinefunction(function):
        raise TypeError("a function has nothing to wait for, so it cannot be `async`")
    hints = get_type_hints(function, include_extras=True)
    if "return" not in hints:
        raise TypeError(f"`{function.__name__}` needs an annotation for its result, as in `-> str`")
    return hints["return"]


def _row(function: Callable[..., Any]) -> Type:
    rows, _ = without_none(_result(function))
    if get_origin(rows) not in (Iterator, Iterable, Generator, Sequence, list) or not get_args(rows):
        raise TypeError(f"`{function.__name__}` gives rows, so annotate it as `-> Iterator[Row]` or `-> list[Row]`")
    return type_of(get_args(rows)[0])
