"""The annotations that stand for QL's types."""

import json
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from ipaddress import IPv4Address, IPv6Address
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, TypeAlias, TypeVar, Union, get_args, get_origin, get_type_hints

from ._columns import Bits, Bytes, Fields, Items, Numbers, SixteenBytes, Text, Type

_Made = TypeVar("_Made")
PREPARED = "prepared"

Int32: TypeAlias = Annotated[int, "int"]
"""QL's `int`. Python's `int` is QL's `long`."""
Json: TypeAlias = Annotated[Any, "json"]
"""What `json.loads` gives."""
Ip: TypeAlias = IPv4Address | IPv6Address
Prepared: TypeAlias = Annotated[_Made, PREPARED]
"""`rules: Prepared[Rules]` is `Rules(data)`, made once from the bytes of a constant such as `file("rules.csv")`."""


@dataclass(frozen=True)
class Digits:
    """`Annotated[Decimal, Digits(12, 2)]` is `decimal(12,2)`."""

    precision: int
    scale: int


_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_DAY = _EPOCH.toordinal()
_MICROSECOND = timedelta(microseconds=1)
_MAPPED = bytes(10) + b"\xff\xff"
# Python's usual context keeps fewer digits than QL has.
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


def _days(day: date) -> int:
    if isinstance(day, datetime):
        raise TypeError("it gave a `datetime` where its annotation promises date")
    return day.toordinal() - _EPOCH_DAY


def _microseconds(time: datetime) -> int:
    if time.tzinfo is None:
        raise ValueError(f"it gave the time {time} without a zone; add one, as in `.replace(tzinfo=UTC)`")
    return (time - _EPOCH) // _MICROSECOND


def _decimal(digits: Digits) -> Type:
    def load(data: bytes) -> Decimal:
        return _EXACT.scaleb(int.from_bytes(data, "little", signed=True), -digits.scale)

    def dump(number: Decimal | int) -> bytes:
        whole = int(_EXACT.to_integral_value(_EXACT.scaleb(number, digits.scale)))
        if abs(whole) >= 10**digits.precision:
            raise ValueError(f"it gave {number}, which does not fit {name}")
        return whole.to_bytes(16, "little", signed=True)

    name = f"decimal({digits.precision},{digits.scale})"
    return Type(name, SixteenBytes(), (Decimal, int), load, dump)


BINARY = Type("binary", Bytes(), (bytes, bytearray))
_PLAIN: dict[object, Type] = {
    bool: Type("bool", Bits(), (bool,)),
    Int32: Type("int", Numbers("i"), (int,)),
    int: Type("long", Numbers("q"), (int,)),
    float: Type("double", Numbers("d"), (float, int)),
    str: Type("string", Text(), (str,)),
    bytes: BINARY,
    date: Type("date", Numbers("i"), (date,), lambda days: date.fromordinal(days + _EPOCH_DAY), _days),
    datetime: Type("timestamp", Numbers("q"), (datetime,), lambda us: _EPOCH + timedelta(0, 0, us), _microseconds),
    Json: Type("json", Text(), (object,), json.loads, json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode),
    Ip: Type(
        "ip",
        SixteenBytes(),
        (IPv4Address, IPv6Address),
        lambda data: IPv4Address(data[12:]) if data.startswith(_MAPPED) else IPv6Address(data),
        lambda address: _MAPPED + address.packed if address.version == 4 else address.packed,
    ),
}


def without_none(hint: Any) -> tuple[Any, bool]:
    """The annotation without its `| None`, and whether it had one."""
    # What a `type` statement makes.
    hint = getattr(hint, "__value__", hint)
    if get_origin(hint) in (Union, UnionType) and NoneType in get_args(hint):
        others = tuple(choice for choice in get_args(hint) if choice is not NoneType)
        return without_none(Union[others])[0], True  # noqa: UP007
    return hint, False


def type_of(hint: Any, within: tuple[type, ...] = ()) -> Type:
    """`within` holds the structs that it is a part of."""
    hint, nullable = without_none(hint)
    if nullable:
        return replace(type_of(hint, within), nullable=True)
    origin, parts = get_origin(hint), get_args(hint)
    for known, plain in _PLAIN.items():
        if hint == known:
            return plain
    if origin is Annotated:
        return _decimal(parts[1]) if parts[0] is Decimal and isinstance(parts[1], Digits) else type_of(parts[0], within)
    if origin is list and len(parts) == 1:
        item = type_of(parts[0], within)
        return Type(f"array<{item.name}>", Items(item), (list, tuple))
    if origin in (dict, tuple) and len(parts) == 2 and parts[1] is not ...:
        key, value = (type_of(part, within) for part in parts)
        if origin is dict:
            return Type(f"map<{key.name},{value.name}>", Items(Fields(key, value)), (dict,), dict, dict.items)
        return Type(f"struct<key:{key.name},value:{value.name}>", Fields(key, value), (tuple,))
    if isinstance(hint, type) and (is_dataclass(hint) or hasattr(hint, "_fields")):
        return _struct(hint, within)
    if hint is Decimal:
        raise TypeError("a Decimal needs its digits, as in Annotated[Decimal, weir_udf.Digits(12, 2)]")
    raise TypeError(
        f"QL has no type for `{hint.__name__ if isinstance(hint, type) else hint}`; use bool, int, float, str, bytes, "
        "date, datetime, Decimal, list[T], dict[K, V], tuple[K, V], a dataclass, a NamedTuple, or weir_udf's Int32, Ip "
        "or Json"
    )


def _struct(record: Any, within: tuple[type, ...]) -> Type:
    if record in within:
        raise TypeError(f"`{record.__name__}` holds itself, which no type of QL does")
    names = [field.name for field in fields(record)] if is_dataclass(record) else list(record._fields)
    if not names:
        raise TypeError(f"`{record.__name__}` has no fields; give each an annotation")
    hints = get_type_hints(record, include_extras=True)
    types = [type_of(hints.get(name), (*within, record)) for name in names]
    spelled = ",".join(f"`{name}`:{field.name}" for name, field in zip(names, types, strict=True))
    if issubclass(record, tuple):
        return Type(f"struct<{spelled}>", Fields(*types), (tuple,), record._make)

    def load(values: tuple[Any, ...]) -> Any:
        # As `pickle` does, this leaves out `__init__`, which could change the values or take others.
        made = object.__new__(record)
        for at, name in enumerate(names):
            object.__setattr__(made, name, values[at])
        return made

    get = attrgetter(*names)
    return Type(f"struct<{spelled}>", Fields(*types), (record,), load, get if len(names) > 1 else lambda it: (get(it),))
