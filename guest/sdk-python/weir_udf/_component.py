"""Exports the project's functions as the world `udf`. componentize-py imports this once and saves the memory."""

import importlib
import linecache
import sys
import traceback
from pathlib import Path

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import functions as wit

from ._functions import functions
from ._instance import Batch, Instance

_SDK = Path(__file__).parent
_PROJECT = _SDK.parent
# weir cuts an error's text short.
_MOST_FRAMES = 8
# Python imports these on their first use, when there are no files to import from.
_LATE_MODULES = ["_strptime"] + [
    f"encodings.{name}"
    for name in ("ascii", "cp1252", "idna", "latin_1", "punycode", "unicode_escape", "utf_8_sig")
    + ("utf_16", "utf_16_be", "utf_16_le")
]

for _name in [*_LATE_MODULES, "functions"]:
    importlib.import_module(_name)
_FUNCTIONS = functions()

# The lines of the project's own files, for tracebacks.
_SOURCES = {
    path: linecache.getlines(path)
    for path in (getattr(module, "__file__", None) or "" for module in list(sys.modules.values()))
    if Path(path).is_relative_to(_PROJECT) and not Path(path).is_relative_to(_SDK)
}


def _explain(error: BaseException) -> str:
    lines = []
    for frame, number in traceback.walk_tb(error.__traceback__):
        path = frame.f_code.co_filename
        if not Path(path).is_relative_to(_SDK):
            source = "".join(f"\n    {line.strip()}" for line in _SOURCES.get(path, [])[number - 1 : number])
            # Its first folder is one that componentize-py made up.
            lines.append(f'  File "{path.split("/", 2)[-1]}", line {number}, in {frame.f_code.co_qualname}{source}')
    summary = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, ModuleNotFoundError):
        summary += "; a function has no files to import from, so import it at the top of functions.py"
    return "\n".join([summary, "Traceback (most recent call last):", *lines[-_MOST_FRAMES:]] if lines else [summary])


class _Explained:
    """Turns any exception into an error of `udf.wit`."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _class: object, error: BaseException | None, _traceback: object) -> None:
        if error is not None:
            raise Err(_explain(error))


def _plain(batch: wit.Batch) -> Batch:
    return batch.rows, batch.buffers


class Functions(exports.Functions):
    # componentize-py makes a `Functions` for each call.
    instance: Instance

    def describe(self) -> list[wit.Signature]:
        return [
            wit.Signature(
                function.name,
                function.about,
                wit.Kind[function.kind.upper()],
                [wit.Parameter(p.name, p.type.name, p.type.nullable, bool(p.prepare)) for p in function.parameters],
                function.returns.name,
                function.state.name if function.state else None,
            )
            for function in _FUNCTIONS
        ]

    def open(self, function: int, constants: list[wit.Batch | None]) -> None:
        with _Explained():
            Functions.instance = Instance(_FUNCTIONS[function], [it.buffers if it else None for it in constants])

    def call(self, arguments: wit.Batch) -> wit.Batch:
        with _Explained():
            return wit.Batch(*self.instance.call(_plain(arguments)))

    def update(self, groups: list[int], count: int, arguments: wit.Batch) -> None:
        with _Explained():
            self.instance.update(groups, count, _plain(arguments))

    def merge(self, groups: list[int], count: int, states: wit.Batch) -> None:
        with _Explained():
            self.instance.merge(groups, count, _plain(states))

    def take(self, first: int, count: int, results: bool) -> wit.Batch:
        with _Explained():
            return wit.Batch(*self.instance.take(first, count, results))

    def feed(self, arguments: wit.Batch, key_ends: list[int]) -> None:
        with _Explained():
            self.instance.feed(_plain(arguments), key_ends)

    def pull(self) -> wit.Rows:
        with _Explained():
            batch, parents, done = self.instance.pull()
            return wit.Rows(wit.Batch(*batch), parents, done)
