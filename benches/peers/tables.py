"""The results as Markdown."""

import statistics
from collections.abc import Iterable
from itertools import groupby

from results import Result, Sitting


def duration(seconds: float) -> str:
    return f"{seconds:.3f} s" if seconds >= 0.02 else f"{seconds * 1000:.1f} ms"


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, ["---"] * len(heads), *rows))


def progress(result: Result) -> str:
    times = {engine: duration(seconds) for engine, seconds in result.seconds.items()}
    notes = [*times.items(), *result.stopped.items(), *result.faults.items()]
    return f"{result.name:20} " + "   ".join(f"{engine}: {note}" for engine, note in notes)


def report(sitting: Sitting) -> str:
    suites = groupby(sitting.results, lambda result: result.suite)
    head = f"{sitting.machine}; {sitting.versions}; `{sitting.options}`"
    return "\n\n".join([head, *(suite_report(suite, list(results)) for suite, results in suites)])


def suite_report(suite: str, results: list[Result]) -> str:
    parts = [
        f"## {suite}",
        table(["case", "job", "input", "weir", "fastest peer", "ratio", "others"], map(row, results)),
    ]
    if ratios := [result.ratio for result in results if result.ratio]:
        parts.append(f"The geometric mean of {len(ratios)} ratios is **{statistics.geometric_mean(ratios):.2f}**.")
    if suite == "udf":
        parts += ["Millions of rows a second, start-up and reading included:", speeds(results)]
    parts += [f"**{result.name}, {engine}:** {fault}" for result in results for engine, fault in result.faults.items()]
    return "\n\n".join(parts)


def row(result: Result) -> list[str]:
    times = {engine: duration(seconds) for engine, seconds in result.seconds.items()} | result.stopped
    weir = times.pop("weir", "")
    peer = f"{result.fastest_peer}, {times.pop(result.fastest_peer)}" if result.fastest_peer else ""
    ratio = "FAILED" if result.faults else f"{result.ratio:.2f}" if result.ratio else ""
    others = "; ".join(f"{engine}, {time}" for engine, time in times.items())
    return [result.name, result.title, f"{result.size / 1e6:.0f} MB", weir, peer, ratio, others]


def speeds(results: list[Result]) -> str:
    results = [result for result in results if not result.tiny]
    engines = dict.fromkeys(engine for result in results for engine in result.runs)

    def speed(result: Result, engine: str) -> str:
        return f"{result.rows / result.seconds[engine] / 1e6:.2f}" if engine in result.runs else ""

    rows = ([engine, *(speed(result, engine) for result in results)] for engine in engines)
    return table(["engine", *(result.title for result in results)], rows)
