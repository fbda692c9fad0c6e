"""The functions of `billing` and `words`, in Python."""

from collections.abc import Iterator

import weir_udf
from weir_udf import Json


@weir_udf.scalar
def charge(up: int, down: int) -> int:
    """What a flow costs: uploads are dear and downloads cheap."""
    return up * 3 + down // 7


@weir_udf.scalar
def site(host: str) -> str:
    """A host's name after its first dot, or all of it."""
    return host[host.find(".") + 1 :]


@weir_udf.scalar
def to_array(first: str, second: str) -> Json:
    """The two texts as a JSON array."""
    return [first, second]


@weir_udf.table
def tokens(text: str) -> list[str]:
    """The words between white space."""
    return text.split()


@weir_udf.aggregate
class Longest:
    """The text with the most characters, and the least of those."""

    best: str | None = None

    def add(self, text: str) -> None:
        if self.best is None or (-len(text), text) < (-len(self.best), self.best):
            self.best = text

    def merge(self, other: "Longest") -> None:
        if other.best is not None:
            self.add(other.best)

    def finish(self) -> str | None:
        return self.best


@weir_udf.mapper
def count_words(text: str) -> Iterator[tuple[str, int]]:
    """Each word, with a count of one."""
    for word in tokens(text):
        yield word, 1


@weir_udf.reducer
class AddUp:
    """Each key with the sum of its values. It gives what it takes, so it can also combine."""

    def __init__(self, key: str) -> None:
        self.key, self.total = key, 0

    def add(self, value: int) -> None:
        self.total += value

    def finish(self) -> Iterator[tuple[str, int]]:
        yield self.key, self.total
