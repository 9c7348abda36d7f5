"""Events per CPU second as SVG: a pair of bars for each query."""

import math

from svg import GRID, INK, MUTED, OURS, PEER, line, picture, text

MARGIN, HEAD, AXIS, COLUMN, BAR, PLOT = 24, 96, 44, 42, 14, 260
STEP = 250_000
MIDDLE = 'text-anchor="middle"'


def chart(rates: dict[str, tuple[float, float]], caption: str) -> str:
    """Takes Freshet's rate and Flink's for each query."""
    top = STEP * math.ceil(max(max(pair) for pair in rates.values()) / STEP)
    left, bottom = MARGIN + AXIS, HEAD + PLOT
    width = max(left + COLUMN * len(rates) + MARGIN, 760)

    def y(rate: float) -> int:
        return round(bottom - PLOT * rate / top)

    title = "Nexmark: million events per CPU second"
    parts = [
        text(MARGIN, 36, title, INK, 'font-size="17" font-weight="bold"'),
        text(MARGIN, 56, caption, MUTED),
    ]
    for x, name, colour in ((width - 230, "Freshet", OURS), (width - 130, "Flink's best", PEER)):
        parts += [line(x, 32, x + BAR, 32, colour, BAR), text(x + BAR + 6, 36, name)]
    for rate in range(0, top + 1, STEP):
        parts.append(line(left, y(rate), width - MARGIN, y(rate), GRID))
        parts.append(text(left - 8, y(rate) + 4, f"{rate / 1e6:.2f}", MUTED, 'text-anchor="end"'))
    for i, (query, (ours, theirs)) in enumerate(rates.items()):
        x = left + COLUMN * (i + 0.5)
        ratio = f"{ours / theirs:.1f}\N{MULTIPLICATION SIGN}"
        parts += [
            line(x - BAR / 2, bottom, x - BAR / 2, y(ours), OURS, BAR),
            line(x + BAR / 2, bottom, x + BAR / 2, y(theirs), PEER, BAR),
            text(x, y(max(ours, theirs)) - 6, ratio, INK, MIDDLE),
            text(x, bottom + 18, query, INK, MIDDLE),
        ]
    return picture(title, width, bottom + 18 + MARGIN, parts)
