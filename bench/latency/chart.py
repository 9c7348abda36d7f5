"""The results as SVG: a panel for each pipeline, and in it a row for each engine."""

import math
from dataclasses import dataclass

from svg import GRID, INK, MUTED, OURS, PEER, line, picture, text

from latency.engines import ENGINES
from latency.workload import PIPELINES

MARGIN, HEAD, ROW = 24, 84, 22
LABELS, PLOT, COLUMN, GAP = 100, 256, 56, 40
PANEL = LABELS + PLOT + 2 * COLUMN


def figure(value: float) -> str:
    """Two or more significant digits."""
    return f"{value:,.{0 if value >= 9.95 else 1 if value >= 0.995 else 2}f}"


def spread(y: float, p50: float, p95: float, p99: float, most: float, colour: str) -> list[str]:
    return [
        line(p99, y, most, y, colour),
        line(most, y - 3, most, y + 3, colour),
        f'<g opacity="0.45">{line(p95, y, p99, y, colour, 10)}</g>',
        line(p50, y, p95, y, colour, 10),
        f'<circle cx="{p50:.1f}" cy="{y}" r="4" fill="#fff" stroke="{colour}" stroke-width="2"/>',
    ]


@dataclass(frozen=True)
class Scale:
    """Logarithmic, between these powers of ten of a millisecond."""

    low: float
    high: float

    def x(self, ms: float) -> float:
        return LABELS + PLOT * (math.log10(ms) - self.low) / (self.high - self.low)

    def grid(self, top: float, bottom: float) -> list[str]:
        parts = []
        for ms in (10**power for power in range(math.ceil(self.low), math.floor(self.high) + 1)):
            label = f"{ms:g} ms" if ms < 1000 else f"{ms / 1000:g} s"
            parts.append(line(self.x(ms), top, self.x(ms), bottom, GRID))
            parts.append(text(self.x(ms), bottom + 14, label, MUTED, 'text-anchor="middle"'))
        return parts


def row(y: int, engine: str, run: dict, scale: Scale) -> list[str]:
    ours = engine.startswith("freshet")
    ink, style = (OURS, 'font-weight="bold"') if ours else (INK, "")
    places = (scale.x(run["ms"][name]) for name in ("p50", "p95", "p99", "max"))
    right = f'text-anchor="end" {style}'
    return [
        text(0, y + 4, ENGINES[engine].title, ink, style),
        *spread(y, *places, OURS if ours else PEER),
        text(PANEL - COLUMN, y + 4, figure(run["ms"]["p99"]), ink, right),
        text(PANEL, y + 4, figure(run["first_result_seconds"]), ink, right),
    ]


def panel(pipeline: str, runs: dict[str, dict], scale: Scale) -> tuple[list[str], int]:
    """Also gives its height."""
    parts = [
        text(0, 12, PIPELINES[pipeline].title, INK, 'font-size="14" font-weight="bold"'),
        text(PANEL - COLUMN, 12 + ROW, "p99, ms", MUTED, 'text-anchor="end"'),
        text(PANEL, 12 + ROW, "start, s", MUTED, 'text-anchor="end"'),
    ]
    y = 8
    for title, once in (("At least once", False), ("Exactly once", True)):
        if group := [engine for engine in runs if ENGINES[engine].is_exactly_once == once]:
            y += ROW + 8 * once
            parts.append(line(0, y - 11, PANEL, y - 11, GRID))
            parts.append(text(0, y + 4, title, MUTED, 'font-style="italic"'))
        for engine in group:
            y += ROW
            parts += row(y, engine, runs[engine], scale)
    return scale.grid(ROW - 3, y + 14) + parts, y + 28 + GAP


def legend(x: int) -> list[str]:
    places = {"p50": x, "p95": x + 50, "p99": x + 90, "max": x + 140}
    names = [text(at, 54, name, MUTED, 'text-anchor="middle"') for name, at in places.items()]
    return spread(32, *places.values(), PEER) + names


def chart(measured: dict[str, dict[str, dict]], caption: str) -> str:
    times = [ms for runs in measured.values() for run in runs.values() for ms in run["ms"].values()]
    low = math.log10(min(times, default=1)) - 0.2
    scale = Scale(low, max(math.log10(max(times, default=1)) + 0.1, low + 2))
    width = 2 * (MARGIN + PANEL) + GAP
    title = "Latency from Kafka to Kafka, and time from launch to the first result"
    parts = [
        text(MARGIN, 36, title, INK, 'font-size="17" font-weight="bold"'),
        text(MARGIN, 56, f"{caption} Further left is better.", MUTED),
        *legend(width - MARGIN - 152),
    ]
    top = bottom = HEAD
    for i, (pipeline, runs) in enumerate(measured.items()):
        top = top if i % 2 else bottom
        contents, height = panel(pipeline, runs, scale)
        parts += [f'<g transform="translate({MARGIN + i % 2 * (PANEL + GAP)} {top})">']
        parts += [*contents, "</g>"]
        bottom = max(bottom, top + height)
    return picture(title, width, bottom, parts)
