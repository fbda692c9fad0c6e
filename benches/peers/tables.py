"""The results as Markdown."""

import statistics
from collections.abc import Iterable
from itertools import groupby

from results import Result, Sitting


def duration(seconds: float) -> str:
    if seconds < 0.02:
        return f"{seconds * 1000:.1f} ms"
    return f"{seconds:.3f} s" if seconds < 10 else f"{seconds:.1f} s"


def size(result: Result) -> str:
    return f"{result.size / 1e6:.0f} MB" if result.size < 1e9 else f"{result.size / 1e9:.1f} GB"


def elapsed(result: Result, engine: str) -> str:
    if engine in result.faults:
        return "FAILED"
    return duration(result.seconds[engine]) if engine in result.runs else result.stopped.get(engine, "")


def peak(result: Result, engine: str) -> str:
    return f"{statistics.median(result.mebibytes[engine]):.0f} MiB" if engine in result.mebibytes else ""


def engines_of(results: list[Result]) -> list[str]:
    return list(dict.fromkeys(name for result in results for name in (*result.runs, *result.stopped, *result.faults)))


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, ["---"] * len(heads), *rows))


def progress(result: Result) -> str:
    times = {engine: duration(seconds) for engine, seconds in result.seconds.items()}
    notes = [*times.items(), *result.stopped.items(), *result.faults.items()]
    return f"{result.name:24} " + "   ".join(f"{engine}: {note}" for engine, note in notes)


def report(sitting: Sitting) -> str:
    suites = groupby(sitting.results, lambda result: result.suite)
    head = f"{sitting.machine}; {sitting.versions}; `{sitting.options}`"
    return "\n\n".join([head, *(suite_report(suite, list(results)) for suite, results in suites)])


def suite_report(suite: str, results: list[Result]) -> str:
    layouts = {
        "udf": [ratios, speeds],
        "interfaces": [times],
        "memory": [times_and_peaks],
        "spilling": [times_and_peaks],
        "shapes": [times_and_peaks],
        "storage": [costs],
        "spark": [times],
    }
    faults = (f"**{result.name}, {engine}:** {fault}" for result in results for engine, fault in result.faults.items())
    return "\n\n".join([f"## {suite}", *(layout(results) for layout in layouts.get(suite, [ratios])), *faults])


def ratios(results: list[Result]) -> str:
    text = table(["case", "job", "input", "weir", "fastest peer", "ratio", "others"], map(row, results))
    if known := [result.ratio for result in results if result.ratio]:
        text += f"\n\nThe geometric mean of {len(known)} ratios is **{statistics.geometric_mean(known):.2f}**."
    return text


def row(result: Result) -> list[str]:
    times = {engine: duration(seconds) for engine, seconds in result.seconds.items()} | result.stopped
    weir = times.pop("weir", "")
    peer = f"{result.fastest_peer}, {times.pop(result.fastest_peer)}" if result.fastest_peer else ""
    ratio = "FAILED" if result.faults else f"{result.ratio:.2f}" if result.ratio else ""
    others = "; ".join(f"{engine}, {time}" for engine, time in times.items())
    return [result.name, result.title, size(result), weir, peer, ratio, others]


def speeds(results: list[Result]) -> str:
    def speed(result: Result, engine: str) -> str:
        if result.tiny or engine not in result.runs:
            return elapsed(result, engine)
        return f"{result.rows / result.seconds[engine] / 1e6:.2f}"

    rows = ([engine, *(speed(result, engine) for result in results)] for engine in engines_of(results))
    heads = ["engine", *(result.title for result in results)]
    return "Millions of rows a second, start-up and reading included:\n\n" + table(heads, rows)


def times(results: list[Result]) -> str:
    engines = engines_of(results)
    rows = ([result.title, size(result), *(elapsed(result, engine) for engine in engines)] for result in results)
    return table(["job", "input", *engines], rows)


def times_and_peaks(results: list[Result]) -> str:
    peers = [engine for engine in engines_of(results) if engine != "weir"]

    def cells(result: Result) -> list[str]:
        return [elapsed(result, "weir"), peak(result, "weir"), *(elapsed(result, peer) for peer in peers)]

    rows = ([result.title, size(result), *cells(result)] for result in results)
    return table(["job", "input", "weir", "its peak memory", *peers], rows)


def costs(results: list[Result]) -> str:
    rows = (
        [engine, elapsed(result, engine), duration(statistics.median(result.cpu_seconds[engine])), peak(result, engine)]
        for result in results
        for engine in result.runs
    )
    return table(["engine", "elapsed", "its CPU time", "its peak memory"], rows)
