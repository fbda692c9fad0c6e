"""Draws the main jobs as SVG: a small bar chart for each, on a card whose colours do not depend on the page's."""

from html import escape

from results import Result, Sitting, is_peer

COLUMNS = 3
MARGIN, HEAD, GAP = 22, 78, 22
PANEL_WIDTH, TITLE_HEIGHT, BAR_STEP, BAR_HEIGHT = 270, 12, 19, 13
NAME_WIDTH, LONGEST_BAR = 74, 148
STYLE = """
text { font: 12px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #57606a }
.card { fill: #fff; stroke: #d0d7de }
.head { font-size: 17px }
.head, .job, text.weir { font-weight: 600; fill: #1f2328 }
rect.weir { fill: #0b6bcb }
rect.peer { fill: #b4bdc7 }
@media (prefers-color-scheme: dark) {
  text { fill: #a5aeb8 }
  .card { fill: #11161d; stroke: #3d444d }
  .head, .job, text.weir { fill: #eef2f6 }
  rect.weir { fill: #4c9ef5 }
  rect.peer { fill: #566070 }
}
"""


def draw(sitting: Sitting) -> str:
    results = [result for result in sitting.results if result.charted and result.ratio]
    if not results:
        raise RuntimeError("there is nothing to chart: that takes `text` or `formats`, with the peers")
    # Panels with fewer peers go last, where they leave no holes.
    results.sort(key=lambda result: -len(bars_of(result)))
    shapes, top = [], HEAD
    for first in range(0, len(results), COLUMNS):
        row = results[first : first + COLUMNS]
        shapes += [panel(result, MARGIN + n * (PANEL_WIDTH + GAP), top) for n, result in enumerate(row)]
        top += TITLE_HEIGHT + len(bars_of(row[0])) * BAR_STEP + GAP + 8
    width, height = 2 * MARGIN + COLUMNS * (PANEL_WIDTH + GAP) - GAP, top - 12
    title = "Seconds from raw files to the answer"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img">',
        f"<title>{title}</title><style>{STYLE}</style>",
        f'<rect class="card" x="0.5" y="0.5" width="{width - 1}" height="{height - 1}" rx="8"/>',
        text(MARGIN, 32, "head", title),
        text(MARGIN, 51, "note", f"Shorter is better, and each job has its own scale. On {sitting.machine}."),
        *shapes,
        "</svg>\n",
    ]
    return "\n".join(lines)


def bars_of(result: Result) -> list[tuple[str, float]]:
    shown = [(engine, seconds) for engine, seconds in result.seconds.items() if engine == "weir" or is_peer(engine)]
    return sorted(shown, key=lambda bar: bar[1])


def panel(result: Result, left: int, top: int) -> str:
    bars = bars_of(result)
    shapes = [text(left, top + 4, "job", result.title.replace("`", ""))]
    for number, (engine, seconds) in enumerate(bars):
        kind = "peer" if is_peer(engine) else "weir"
        x, y, length = left + NAME_WIDTH, top + TITLE_HEIGHT + number * BAR_STEP, LONGEST_BAR * seconds / bars[-1][1]
        shapes += [
            text(left, y + 11, kind, engine),
            f'<rect class="{kind}" x="{x}" y="{y}" width="{length:.1f}" height="{BAR_HEIGHT}" rx="2"/>',
            text(x + length + 5, y + 11, kind, f"{seconds:.2f}"),
        ]
    return "\n".join(shapes)


def text(x: float, y: float, kind: str, words: str) -> str:
    return f'<text class="{kind}" x="{x:.0f}" y="{y:.0f}">{escape(words)}</text>'
