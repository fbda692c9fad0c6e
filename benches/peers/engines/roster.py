"""Every engine, by the name that cases and reports give it."""

from pathlib import Path

from engines.interfaces import OnServer, Shell
from engines.peer import Peer
from engines.services import FromStore, OnSpark, SparkSql
from engines.task import Engine
from engines.weir import Weir


def engines(weir: Path, limit: float) -> dict[str, Engine]:
    return {
        "weir": Weir(weir),
        "weir (inferring)": Weir(weir, infers=True),
        "weir (plain QL)": Weir(weir, language=""),
        "weir (Python)": Weir(weir, language="python"),
        "weir (JavaScript)": Weir(weir, language="js"),
        "weir (shell)": Shell(weir),
        "weir (server)": OnServer(weir),
        "weir (MinIO)": FromStore(weir, variable="WEIR_TEST_S3"),
        "weir (HDFS)": FromStore(weir, variable="WEIR_TEST_HDFS"),
        "weir (Spark)": OnSpark(weir),
        "Spark SQL": SparkSql(),
        "DuckDB": Peer("duck", "library", limit),
        "DuckDB (same limit)": Peer("duck", "within_limit", limit),
        "DuckDB CLI": Peer("duck", "command", limit),
        "DuckDB (Python by row)": Peer("duck", "with_row_functions", limit),
        "DuckDB (Python with Arrow)": Peer("duck", "with_arrow_functions", limit),
        "Polars": Peer("frames", "library", limit),
        "ClickHouse": Peer("clickhouse", "library", limit),
        "DataFusion": Peer("fusion", "library", limit),
    }
