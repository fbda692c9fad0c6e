"""How and where weir runs: its interfaces, its memory, stores and Spark."""

from dataclasses import replace
from functools import partial

from case import MENTION, Case

from suites.text import by_two_texts

Interfaces = partial(Case, beside=("weir (shell)", "weir (server)"))
Long = partial(Case, beside=("DuckDB",), once=True)
# DuckDB cannot sort the widest rows within this limit, so it has none for the shapes.
Shape = partial(Long, memory_limit="256MiB")
Spill = partial(Shape, beside=("DuckDB (same limit)",))
Spark = partial(Long, beside=("weir (Spark)", "Spark SQL"))
GROUP = "group by two short texts"
QUARTER = "select down, client, client_port from flows where protocol = 'UDP'"
SORTED = f"{QUARTER} order by down, client, client_port"
BY_TOKEN = "from tokens_fourfold group by token"
SKEWED = "select realm, count(distinct token) as n from tokens group by realm"


def also_at(size: str, *cases: Case) -> list[Case]:
    """Each case, and then the same over the input whose name ends in `size`."""

    def larger(case: Case) -> Case:
        return replace(case, name=f"{case.name}_{size}", ql=MENTION.sub(rf"\g<0>_{size}", case.ql))

    return [sized for case in cases for sized in (case, larger(case))]


INTERFACES = [
    Interfaces("interfaces_small", GROUP, *by_two_texts("flows"), tiny=True),
    Interfaces("interfaces_large", GROUP, *by_two_texts("flows")),
]

MEMORY = also_at(
    "tenfold",
    Long("peak_write", "write a quarter of the rows", QUARTER),
    Long("peak_few", "a few groups", *by_two_texts("flows")),
    Long("peak_cells", "5,000 groups", "select cell, sum(down) as bytes from flows group by cell"),
    Long("peak_sort", "sort a quarter of the rows", SORTED, ordered=True),
)

SPILLING = [
    Spill("spill_groups", "count and sum by key", f"select token, count(*) as n, sum(uses) as total {BY_TOKEN}"),
    Spill("spill_distinct", "count the distinct keys", "select count(distinct token) as n from tokens_fourfold"),
    Spill("spill_sort", "sort by key", "select token, uses from tokens_fourfold order by token", ordered=True),
    Spill(
        "spill_both", "count by key, and sort", f"select token, count(*) as n {BY_TOKEN} order by token", ordered=True
    ),
]

SHAPES = also_at(
    "fourfold",
    Shape("small_files", "group gzip files of ten rows each", *by_two_texts("small_files")),
    Shape("skew", "count the distinct values of one key", SKEWED),
    Shape("widest", "sort rows of 2,000 columns", "select * from widest order by id", ordered=True),
)

STORAGE = [Case("stores", GROUP, *by_two_texts("flows"), beside=("weir (MinIO)", "weir (HDFS)"))]

SPARK = [
    Spark("spark_start", GROUP, *by_two_texts("flows"), tiny=True),
    Spark("spark_large", GROUP, *by_two_texts("flows_tenfold")),
]
