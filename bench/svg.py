"""What the benchmarks' charts are drawn with."""

from html import escape

INK, MUTED, GRID, OURS, PEER = "#1f2933", "#616e7c", "#e4e7eb", "#0b72b9", "#7b8794"


def text(x: float, y: float, words: str, fill: str = INK, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" fill="{fill}" {style}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str, width: float = 1) -> str:
    return f'<path d="M{x1:.1f} {y1}L{x2:.1f} {y2}" stroke="{colour}" stroke-width="{width}"/>'


def picture(title: str, width: int, height: int, parts: list[str]) -> str:
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" height="{height}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="12"><title>{title}</title>'
        '<rect width="100%" height="100%" fill="#fff"/>'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
