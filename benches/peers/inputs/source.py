"""How a table lies in files, and how those are written."""

import gzip
import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import polars as pl

from inputs.draw import Draw

PROTO = Path(__file__).resolve().with_name("messages.proto")
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


@dataclass(frozen=True)
class Source:
    file: str
    table: Callable[[Draw], pl.DataFrame]
    share: float  # of --rows
    parts: int = 0  # if any, `file` is a folder of that many gzip files
    copies: int = 0  # if any, `file` is a folder of that many hard links to one file
    delimiter: str = ","
    line_end: str = "\n"
    quotes: Literal["necessary", "non_numeric", "never"] = "necessary"
    header: bool = True
    null: str = ""
    preamble: str = ""
    declared: bool = True  # whether weir is given a column file; the peers always get the schema
    options: str = ""  # weir's; it finds the delimiter, the header and the line ends for itself

    @property
    def name(self) -> str:
        return self.file.partition(".")[0]

    @property
    def format(self) -> str:
        return {".jsonl": "jsonl", ".pb": "pb"}.get(Path(self.file).suffix, "csv")

    @property
    def is_folder(self) -> bool:
        return bool(self.parts or self.copies)

    @cached_property
    def sample(self) -> pl.DataFrame:
        """A few rows, which tell the columns' types and which of them have gaps."""
        return self.table(Draw(1000, [0]))

    def spell_types(self, spellings: dict[str, str]) -> dict[str, str]:
        """Each column's type, given an engine's words for Polars' types."""
        return {name: spellings[str(kind.base_type())] for name, kind in self.sample.schema.items()}

    def write(self, path: Path, rows: int, seed: int) -> None:
        table = self.table(Draw(rows, [seed, zlib.crc32(self.table.__name__.encode())]))
        if self.format == "jsonl":
            table.write_ndjson(path)
        elif self.format == "pb":
            write_views(table, path)
        elif self.parts:
            path.mkdir()
            for number, part in enumerate(table.iter_slices(-(-rows // self.parts))):
                text = io.BytesIO()
                self.write_text(part, text)
                (path / f"{number}.csv.gz").write_bytes(gzip.compress(text.getbuffer(), compresslevel=4, mtime=0))
        elif self.copies:
            path.mkdir()
            with (path / "0.csv").open("wb") as file:
                self.write_text(table, file)
            for number in range(1, self.copies):
                (path / f"{number}.csv").hardlink_to(path / "0.csv")
        else:
            path.write_text(self.preamble)
            with path.open("ab") as file:
                self.write_text(table, file)

    def write_text(self, table: pl.DataFrame, file: io.BytesIO | io.BufferedWriter) -> None:
        table.write_csv(
            file,
            include_header=self.header,
            separator=self.delimiter,
            line_terminator=self.line_end,
            quote_style=self.quotes,
            null_value=self.null,
            datetime_format=TIME_FORMAT,
        )


def write_views(table: pl.DataFrame, path: Path) -> None:
    """ClickHouse encodes them, so that weir does not read its own writing."""
    import chdb

    parquet = path.with_suffix(".parquet")
    table.write_parquet(parquet, compression="uncompressed")
    chdb.query(
        f"select * from file('{parquet}') into outfile '{path}' format Protobuf settings max_threads = 1, "
        f"schema_inference_make_columns_nullable = 0, format_schema = '{PROTO}:View'"
    )
    parquet.unlink()
