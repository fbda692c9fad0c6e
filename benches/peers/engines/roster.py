"""Every engine, by the name that cases and reports give it."""

from pathlib import Path

from engines.peer import Peer
from engines.task import Engine
from engines.weir import Weir


def engines(weir: Path, limit: float) -> dict[str, Engine]:
    return {
        "weir": Weir(weir),
        "weir (inferring)": Weir(weir, infers=True),
        "weir (plain QL)": Weir(weir, language=""),
        "weir (Python)": Weir(weir, language="python"),
        "weir (JavaScript)": Weir(weir, language="js"),
        "DuckDB": Peer("duck", "library", limit),
        "DuckDB CLI": Peer("duck", "command", limit),
        "DuckDB (Python by row)": Peer("duck", "with_row_functions", limit),
        "DuckDB (Python with Arrow)": Peer("duck", "with_arrow_functions", limit),
        "Polars": Peer("frames", "library", limit),
        "ClickHouse": Peer("clickhouse", "library", limit),
        "DataFusion": Peer("fusion", "library", limit),
    }
