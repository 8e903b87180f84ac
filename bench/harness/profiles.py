"""A performance profile as SVG: Dolan and Moré, Math. Program. 91 (2002)."""

import math
from collections.abc import Mapping, Sequence
from html import escape

LEFT, TOP, WIDTH, HEIGHT = 60, 20, 480, 300
DOUBLINGS = 8
COLOURS = ("#000", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")


def place(ratio: float, share: float) -> tuple[float, float]:
    return LEFT + WIDTH * math.log2(ratio) / DOUBLINGS, TOP + HEIGHT * (1 - share)


def label(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def axes(count: int) -> list[str]:
    parts = []
    for k in range(DOUBLINGS + 1):
        x, y = place(2**k, 0)
        parts += [f'<path d="M{x:.0f} {TOP}V{y:.0f}" stroke="#ddd"/>', label(x, y + 18, f"{2**k}")]
    for percent in range(0, 101, 25):
        x, y = place(1, percent / 100)
        parts += [
            f'<path d="M{x:.0f} {y:.0f}h{WIDTH}" stroke="#ddd"/>',
            label(x - 6, y + 4, f"{percent}%", "end"),
        ]
    parts.append(
        label(LEFT + WIDTH / 2, TOP + HEIGHT + 38, "time, as a multiple of the fastest solver's")
    )
    turned = f' transform="rotate(-90 14 {TOP + HEIGHT // 2})"'
    parts.append(label(14, TOP + HEIGHT / 2, f"solved, of {count} systems", more=turned))
    return parts


def draw(times: Mapping[str, Sequence[float]]) -> str:
    """`times` has each solver's seconds on the same systems, infinite where it failed."""
    best = [min(row) for row in zip(*times.values(), strict=True)]
    parts = axes(len(best))
    for k, (name, own) in enumerate(times.items()):
        ratios = sorted(
            t / least for t, least in zip(own, best, strict=True) if t < least * 2**DOUBLINGS
        )
        steps = (place(ratio, (i + 1) / len(best)) for i, ratio in enumerate(ratios))
        path = "".join(f"H{x:.1f}V{y:.1f}" for x, y in steps)
        pen = f'fill="none" stroke="{COLOURS[k % len(COLOURS)]}" stroke-width="{2 if k else 3}"'
        pen += ' stroke-dasharray="5 3"' if k >= len(COLOURS) else ""
        x, y = LEFT + WIDTH + 16, TOP + 10 + 22 * k
        parts.append(f'<path d="M{LEFT} {TOP + HEIGHT}{path}H{LEFT + WIDTH}M{x} {y}h24" {pen}/>')
        parts.append(label(x + 30, y + 4, name, "start"))
    size = f'width="{LEFT + WIDTH + 270}" height="{TOP + HEIGHT + 50}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
