"""Every input, by the name that the cases' queries give it."""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inputs import extremes, logs, traffic, web
from inputs.source import PROTO, Source

Log = partial(Source, quotes="never", header=False, declared=False)

SOURCES = {
    source.name: source
    for source in (
        Source("flows.csv", traffic.flows, 1),
        Source("flows_fifth.csv", traffic.flows, 0.2),
        Source("flows_gzip", traffic.flows, 0.5, parts=4),
        Source("flows_one_gzip", traffic.flows, 0.3, parts=1),
        Source("flows_tenfold", traffic.flows, 1, copies=10),
        Source("small_files", traffic.flows, 0.02, parts=10_000),
        Source("small_files_fourfold", traffic.flows, 0.08, parts=40_000),
        Source("flows_json.jsonl", traffic.flows, 0.35),
        Source("cells.csv", traffic.cells, 0),
        Source("subscribers.csv", traffic.subscribers, 0.1),
        Source("blocks.csv", traffic.blocks, 0.02),
        Source("networks.csv", traffic.networks, 0.05),
        Source("requests.tsv", web.requests, 0.4, delimiter="\t"),
        Source("events.csv", web.events, 0.3),
        Source("bids.csv", web.bids, 1),
        Source("wins.csv", web.wins, 0.5),
        Source(
            "views.pb",
            web.views,
            0.8,
            declared=False,
            options=f"proto = '{PROTO}', message = 'View', framing = 'varint'",
        ),
        Source("ads.csv", web.ads, 0.5, declared=False),
        Source("ads_quoted.csv", web.ads, 0.5, quotes="non_numeric", line_end="\r\n"),
        Source("readings.csv", extremes.readings, 0.6),
        Source("objects.csv", extremes.objects, 0.4),
        Source("wide.csv", extremes.wide, 0.1),
        Source("widest.csv", extremes.widest, 0.004),
        Source("widest_fourfold.csv", extremes.widest, 0.016),
        Source("tokens.csv", extremes.tokens, 1),
        Source("tokens_fourfold.csv", extremes.tokens, 4),
        Log("zeek.log", logs.zeek, 0.6, delimiter="\t", null="-", preamble=logs.ZEEK_HEAD, options="format = 'zeek'"),
        Log("combined.log", logs.combined, 0.4, delimiter=" ", options="format = 'combined'"),
        Log("hive.txt", traffic.flows, 0.6, delimiter="\x01", null="\\N", declared=True, options="format = 'hive'"),
        Log("nfdump.csv", logs.nfdump, 0.6, header=True, options="format = 'nfdump'"),
        Log("vpc.log", logs.vpc, 0.6, delimiter=" ", null="-", options="format = 'vpc'"),
        Log("messages.log", logs.messages, 0.3, delimiter="\x01", options=f"pattern = '{logs.PATTERN}'"),
    )
}


@dataclass(frozen=True)
class Data:
    """The inputs of one size and seed."""

    root: Path
    rows: int
    seed: int

    @property
    def folder(self) -> Path:
        return self.root / f"rows-{self.rows}-seed-{self.seed}"

    def rows_of(self, source: Source) -> int:
        return round(self.rows * source.share)

    def path(self, source: Source) -> Path:
        return self.folder / source.file

    def glob(self, source: Source) -> Path:
        return self.path(source) / "*" if source.is_folder else self.path(source)

    def files(self, source: Source) -> list[Path]:
        return sorted(self.path(source).iterdir()) if source.is_folder else [self.path(source)]

    def make_missing(self, sources: Iterable[Source]) -> None:
        missing = sorted({source.name for source in sources if not self.path(source).exists()})
        if not missing:
            return
        print(f"making {', '.join(missing)} in {self.folder}", file=sys.stderr)
        self.folder.mkdir(parents=True, exist_ok=True)
        # Other processes do it, so that their memory and threads are gone before anything is timed.
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(self.make, missing))
        os.sync()

    def make(self, name: str) -> None:
        source = SOURCES[name]
        with tempfile.TemporaryDirectory(dir=self.folder) as unfinished:
            path = Path(unfinished) / source.file
            source.write(path, self.rows_of(source), self.seed)
            path.rename(self.path(source))

    def load_into_page_cache(self, source: Source) -> None:
        buffer = bytearray(1 << 20)
        for path in self.files(source):
            with path.open("rb", buffering=0) as file:
                while file.readinto(buffer):
                    pass
