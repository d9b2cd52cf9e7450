"""The sweep as an SVG heat map: a row for each formula, and a panel of columns for each thing that varies."""

import math
from html import escape

from loops.results import Result

LEFT, TOP, CELL_WIDTH, CELL_HEIGHT, PANEL_GAP = 170, 100, 33, 24, 10
SLOWER, FASTER = (214, 60, 45), (45, 125, 225)
# The speed at which a colour is full.
FULL = 6


def colour(speed: float) -> str:
    depth = min(1, abs(math.log(speed, FULL)))
    return "#" + "".join(f"{round(255 + (c - 255) * depth):02x}" for c in (FASTER if speed > 1 else SLOWER))


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def heat_map(cells: list[Result]) -> str:
    formulas = list(dict.fromkeys(cell.name for cell in cells))
    panels = list(dict.fromkeys(cell.panel for cell in cells))
    columns = list(dict.fromkeys((cell.panel, cell.variant) for cell in cells))
    left = {column: LEFT + i * CELL_WIDTH + panels.index(column[0]) * PANEL_GAP for i, column in enumerate(columns)}
    top = {name: TOP + i * CELL_HEIGHT for i, name in enumerate(formulas)}

    shapes = [text(LEFT, 16, "The better loop's time over etl_like's: blue is faster, red is slower")]
    shapes += [text(LEFT - 6, y + 16, name, ' text-anchor="end"') for name, y in top.items()]
    for panel in panels:
        shapes.append(text(min(x for (own, _), x in left.items() if own == panel), 38, panel, ' font-weight="bold"'))
    for (_, variant), x in left.items():
        shapes.append(text(x + 14, TOP - 5, variant, f' transform="rotate(-50 {x + 14} {TOP - 5})"'))
    for cell in cells:
        x, y = left[cell.panel, cell.variant], top[cell.name]
        shapes.append(
            f'<rect x="{x}" y="{y}" width="{CELL_WIDTH - 1}" height="{CELL_HEIGHT - 1}" fill="{colour(cell.speed)}"/>'
        )
        figure = f"{cell.speed:.{2 if cell.speed < 1 else 1}f}"
        shapes.append(text(x + CELL_WIDTH / 2, y + 16, figure, ' text-anchor="middle"'))
    width, height = max(left.values()) + CELL_WIDTH + 16, TOP + len(formulas) * CELL_HEIGHT + 8
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">\n<rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([opening, *shapes, "</svg>"]) + "\n"
