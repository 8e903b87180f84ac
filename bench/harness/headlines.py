"""Prints docs/headlines.svg, the README's chart. Its figures are from docs/performance.md.

Run it in bench/, as `python3 -m harness.headlines`.
"""

from html import escape

# Each peer's time over Krait's, in geometric mean where there are several systems.
RATIOS = {
    "Whole solves with no options, beside the best of six peers for each system": {
        "22 finite-element systems, one core": 1.75,
        "the same, two cores": 2.14,
        "95 real matrices, one core": 1.33,
        "18 definite ones, beside CHOLMOD": 0.66,
    },
    "A MINRES iteration on one or two cores, beside PETSc": {
        "3-D Laplacians": 3.8,
        "the same with variable coefficients": 2.4,
    },
    "A MINRES iteration on an H200, beside cuSPARSE and cuBLAS": {
        "3-D Laplacian, 1 million unknowns": 6.0,
        "3-D Laplacian, 8 million unknowns": 3.9,
    },
}
LEFT, UNIT, LINE, WIDTH = 300, 58, 22, 730
COLOURS = ("#0072b2", "#009e73", "#d55e00")


def label(x: float, y: float, words: str, anchor: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def draw_bar(y: int, name: str, ratio: float, colour: str) -> list[str]:
    return [
        label(LEFT - 8, y, name, "end"),
        f'<rect x="{LEFT}" y="{y - 12}" width="{ratio * UNIT:.0f}" height="16" fill="{colour}"/>',
        f'<path d="M{LEFT + UNIT} {y - 12}v16" stroke="#000" stroke-width="1"/>',
        label(LEFT + max(ratio, 1) * UNIT + 6, y, f"{ratio}x", "start"),
    ]


def draw() -> str:
    parts = []
    y = 0
    for (title, ratios), colour in zip(RATIOS.items(), COLOURS, strict=True):
        y += LINE + 6
        parts.append(label(12, y, title, "start", ' font-weight="bold"'))
        for name, ratio in ratios.items():
            y += LINE
            parts += draw_bar(y, name, ratio, colour)
    caption = "The peer's time over Krait's. The black mark is equal speed."
    parts.append(label(LEFT, y + LINE + 6, caption, "start", ' fill="#555"'))
    size = f'width="{WIDTH}" height="{y + 2 * LINE}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(draw())
