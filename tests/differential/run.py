"""Asks weir and DuckDB the same random questions, and fails if they answer differently.

usage: run.py WEIR [FIRST_SEED [SEEDS]]
"""

import json
import math
import random
import re
import subprocess
import sys
import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
from queries import MAKERS
from tables import make_all

# Under so small a memory limit, a join's right side of a few hundred rows is merged and not looked up.
SETTINGS = [[], ["split_size=20000", "reducers=3"], ["memory_limit=1MiB", "reducers=2"], ["threads=1"]]


def plain(value):
    if isinstance(value, date):
        return str(value)
    return float(value) if value in ("NaN", "inf", "-inf", "Infinity", "-Infinity") else value


def place(value):
    """Sorts the values that `agree` next to each other."""
    if value is None or isinstance(value, str):
        return (value is None, 0, value or "")
    return (2, 0, "") if math.isnan(value) else (3, float(f"{float(value):.6g}"), "")


def agree(ours, theirs):
    if isinstance(theirs, float) and isinstance(ours, (int, float, Decimal)):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9) or (math.isnan(ours) and math.isnan(theirs))
    return ours == theirs


def difference(ours, theirs, in_order):
    ours, theirs = ([[plain(value) for value in row] for row in rows] for rows in (ours, theirs))
    if len(ours) != len(theirs):
        return f"{len(ours)} rows, where DuckDB gives {len(theirs)}"
    if not in_order:
        ours, theirs = (sorted(rows, key=lambda row: [place(value) for value in row]) for rows in (ours, theirs))
    for own, other in zip(ours, theirs, strict=True):
        if len(own) != len(other) or not all(map(agree, own, other)):
            return f"{own}, where DuckDB gives {other}"
    return None


def check(weir, query, settings, folder, database):
    script = f'ResetColumn "t.cols"\nInput "t.csv"\n{query.ql}'
    command = [weir, "run", "--format", "jsonl", "-e", script, *(f"--set={setting}" for setting in settings)]
    run = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300, check=False)
    if run.returncode != 0:
        return run.stderr
    ours = [json.loads(line, parse_float=Decimal).values() for line in run.stdout.splitlines()]
    return difference(ours, database.execute(query.sql).fetchall(), re.search(r"limit \d+$", query.ql))


def main(weir, first_seed="0", seeds="30"):
    failures, seeds = 0, range(int(first_seed), int(first_seed) + int(seeds))
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        for seed in seeds:
            chance = random.Random(seed)
            make_all(chance, Path(folder), database)
            for maker in MAKERS:
                query, settings = maker(chance), chance.choice(SETTINGS)
                if fault := check(Path(weir).resolve(), query, settings, folder, database):
                    failures += 1
                    print(f"seed {seed} {settings}\n  {query.ql}\n  {query.sql}\n  {fault}\n", flush=True)
    print(f"{failures} of {len(seeds) * len(MAKERS)} queries differ")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
