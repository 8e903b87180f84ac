"""Prints docs/headlines.svg, the README's chart. Its figures are from docs/performance.md.

Run it in bench/, as `python3 -m harness.headlines`.
"""

from harness.profiles import label

# Each peer's time over Krait's, in geometric mean where there are several systems.
RATIOS = {
    "A MINRES iteration on one or two cores, beside PETSc": {
        "3-D Laplacians": 4.0,
        "the same with variable coefficients": 2.4,
        "33 matrices from applications": 2.2,
    },
    "A MINRES iteration on an H200, beside cuSPARSE and cuBLAS": {
        "37 matrices from applications": 14.5,
        "3-D Laplacian, 1 million unknowns": 6.4,
        "3-D Laplacian, 8 million unknowns": 3.8,
    },
    "Whole solves with no options": {
        "80 systems, beside SuperLU": 2.4,
        "73 systems, beside MUMPS": 1.5,
        "37 files to solutions, beside a SciPy script": 9.2,
    },
}
LEFT, UNIT, LINE, WIDTH = 300, 26, 22, 730
COLOURS = ("#0072b2", "#009e73", "#d55e00")


def draw_bar(y: int, name: str, ratio: float, colour: str) -> list[str]:
    return [
        label(LEFT - 8, y, name, "end"),
        f'<rect x="{LEFT}" y="{y - 12}" width="{ratio * UNIT:.0f}" height="16" fill="{colour}"/>',
        f'<path d="M{LEFT + UNIT} {y - 12}v16" stroke="#fff" stroke-width="2"/>',
        label(LEFT + ratio * UNIT + 6, y, f"{ratio}x", "start"),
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
    caption = "The peer's time over Krait's. The white mark is equal speed."
    parts.append(label(LEFT, y + LINE + 6, caption, "start", ' fill="#555"'))
    size = f'width="{WIDTH}" height="{y + 2 * LINE}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(draw())
