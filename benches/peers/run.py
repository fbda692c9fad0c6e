"""Times weir beside its peers on seeded data, checks that their answers agree, and prints Markdown tables."""

import argparse
import os
import platform
import re
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import chart
import tables
from case import Case
from engines import services
from engines.roster import engines
from engines.task import Task
from engines.weir import Weir
from inputs import Data
from measure import TINY_ROWS, Bench
from results import Sitting, is_peer
from suites import BY_DEFAULT, CASES, NEED_SERVICES, SUITES

TARGET = Path(__file__).resolve().parents[2] / "target"


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    add = parser.add_argument
    suites = f"by default {', '.join(BY_DEFAULT)}; there are also {' and '.join(NEED_SERVICES)}, and `load` on its own"
    add("names", nargs="*", metavar="SUITE|CASE", help=f"what to run: {suites}")
    add("--list", action="store_true", help="list the cases")
    add("--weir", type=path, default=TARGET / "release/weir", metavar="FILE", help="the binary to time")
    add("--data", type=path, default=TARGET / "bench/data", metavar="DIR", help="where the inputs are made and kept")
    add("--rows", type=int, default=5_000_000, help="flow records; other inputs are in proportion (%(default)s)")
    add("--seed", type=int, default=1, help="of the data (%(default)s)")
    add("--runs", type=int, default=3, help="runs of which the median is taken (%(default)s)")
    add("--limit", type=float, default=30, metavar="SECONDS", help="when a peer's run is stopped (%(default)s)")
    add("--only-weir", action="store_true", help="leave the peers out, and so the check against them")
    add("--scripts", type=path, metavar="DIR", help="write each case's script there, and time nothing")
    add("--json", type=path, metavar="FILE", help="keep every time there")
    add("--from-json", type=path, metavar="FILE", help="report what --json kept, and time nothing")
    add("--chart", type=path, metavar="FILE.svg", help="draw the main jobs of `text` and `formats` there")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in SUITES and name not in CASES]:
        parser.error(f"there is no suite or case `{unknown[0]}`; --list shows them")
    if options.rows < TINY_ROWS or options.runs < 1 or options.seed < 0 or options.limit <= 0:
        parser.error(f"--rows must be at least {TINY_ROWS}, --runs and --limit positive, and --seed not negative")
    if options.from_json and not options.from_json.is_file():
        parser.error(f"there is no file {options.from_json}")
    if not (options.list or options.from_json or options.weir.is_file()):
        parser.error(f"there is no binary {options.weir}")
    return options


def choose(names: list[str]) -> dict[str, list[Case]]:
    chosen = {
        suite: [case for case in cases if suite in names or case.name in names] for suite, cases in SUITES.items()
    }
    return {suite: cases for suite, cases in chosen.items() if cases}


def prepare(options: argparse.Namespace, cases: list[Case]) -> Bench:
    roster = engines(options.weir, options.limit)
    wanted = {name: engine for name, engine in roster.items() if not (options.only_weir and is_peer(name))}
    bench = Bench(Weir(options.weir), wanted, Data(options.data, options.rows, options.seed), options.runs)
    bench.tiny_data.make_missing(source for case in cases for source in case.sources)
    bench.data.make_missing(source for case in cases if not case.tiny for source in case.sources)
    return bench


def write_scripts(bench: Bench, cases: list[Case], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases:
        task = Task(case, bench.data_for(case), folder / "answers")
        (folder / f"{case.name}.ql").write_text(bench.weir.script(task))


def describe(options: argparse.Namespace) -> Sitting:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    weir = subprocess.check_output([options.weir, "--version"], text=True).strip()
    peers = (f"{package} {version(package)}" for package in ("duckdb", "polars", "chdb", "datafusion"))
    return Sitting(
        machine=f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}",
        versions=", ".join([weir, *peers]),
        options=f"--rows {options.rows} --seed {options.seed} --runs {options.runs}",
    )


def measure(bench: Bench, suites: dict[str, list[Case]], options: argparse.Namespace) -> Sitting:
    sitting = describe(options)
    for suite, cases in suites.items():
        for case in cases:
            result = bench.measure(suite, case)
            print(tables.progress(result), file=sys.stderr)
            sitting.results.append(result)
            if options.json:
                sitting.save(options.json)
    return sitting


def main() -> int:
    options = parse_options()
    suites = choose(options.names or (list(SUITES) if options.list or options.from_json else BY_DEFAULT))
    cases = [case for cases in suites.values() for case in cases]
    if options.list:
        print("\n".join(f"{suite:10} {case.name:24} {case.title}" for suite in suites for case in suites[suite]))
        return 0
    if options.scripts:
        write_scripts(prepare(options, cases), cases, options.scripts)
        return 0
    if options.from_json:
        sitting = Sitting.load(options.from_json)
        sitting.results = [result for result in sitting.results if result.name in {case.name for case in cases}]
    else:
        if any(suite in NEED_SERVICES for suite in suites):
            services.restart_beside_them()
        sitting = measure(prepare(options, cases), suites, options)
    print(tables.report(sitting))
    if options.chart:
        options.chart.write_text(chart.draw(sitting))
    return 1 if any(result.faults for result in sitting.results) else 0


if __name__ == "__main__":
    # Either signal then removes the answers and stops the peers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
    except (OSError, RuntimeError) as error:
        sys.exit(f"error: {error}")
