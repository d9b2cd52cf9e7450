"""A run as an SVG picture."""

import math
from html import escape

from driver.results import Row, duration

SWEEP = "Sweep: "
LEFT, TOP, CELL_WIDTH, CELL_HEIGHT, PANEL_GAP = 170, 100, 33, 24, 10
SLOWER, FASTER = (214, 60, 45), (45, 125, 225)
# The speed at which a colour is full.
FULL = 6


def colour(speed: float) -> str:
    depth = min(1, abs(math.log(speed, FULL)))
    return "#" + "".join(f"{round(255 + (c - 255) * depth):02x}" for c in (FASTER if speed > 1 else SLOWER))


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{fill}"/>'


def picture(width: float, height: float, shapes: list[str]) -> str:
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" font-family="sans-serif" font-size="12">'
    return "\n".join([opening, box(0, 0, width, height, "white"), *shapes, "</svg>"]) + "\n"


def bars(rows: list[Row]) -> str:
    """Ours and the two fastest peers of each row."""
    left, longest, y = 20 + 7 * max(len(row.name) for row in rows), 400, 32
    shapes = [text(left, 18, "Speed beside the fastest of each row: longer is faster")]
    for row in rows:
        shown = [next(iter(row.timings.values())), *row.peers[:2]]
        shapes.append(text(left - 8, y + 10, row.name.replace("`", ""), ' text-anchor="end"'))
        for own in shown:
            length = longest * min(1, row.speed) / own.ratio
            shapes.append(box(left, y, length, 12, "#1f6feb" if own.role == "ours" else "#a8b1bb"))
            shapes.append(text(left + length + 4, y + 10, f"{own.name}, {duration(own.seconds)}"))
            y += 13
        y += 8
    return picture(left + longest + 190, y, shapes)


def heat_map(rows: list[Row]) -> str:
    """A line for each formula, and a panel of columns for each thing that varies."""
    cells = {(row.group.removeprefix(SWEEP), *row.name.split("; ")): row.speed for row in rows}
    panels = list(dict.fromkeys(panel for panel, _, _ in cells))
    columns = dict.fromkeys((panel, variant) for panel, _, variant in cells)
    left = {column: LEFT + i * CELL_WIDTH + panels.index(column[0]) * PANEL_GAP for i, column in enumerate(columns)}
    top = {name: TOP + i * CELL_HEIGHT for i, name in enumerate(dict.fromkeys(name for _, name, _ in cells))}

    shapes = [text(LEFT, 16, "The better loop's time over etl_like's: blue is faster, red is slower")]
    shapes += [text(LEFT - 6, y + 16, name, ' text-anchor="end"') for name, y in top.items()]
    for panel in panels:
        shapes.append(text(min(x for (own, _), x in left.items() if own == panel), 38, panel, ' font-weight="bold"'))
    for (_, variant), x in left.items():
        shapes.append(text(x + 14, TOP - 5, variant, f' transform="rotate(-50 {x + 14} {TOP - 5})"'))
    for (panel, name, variant), speed in cells.items():
        x, y = left[panel, variant], top[name]
        shapes.append(box(x, y, CELL_WIDTH - 1, CELL_HEIGHT - 1, colour(speed)))
        shapes.append(text(x + CELL_WIDTH / 2, y + 16, f"{speed:.{2 if speed < 1 else 1}f}", ' text-anchor="middle"'))
    return picture(max(left.values()) + CELL_WIDTH + 16, TOP + len(top) * CELL_HEIGHT + 8, shapes)


def chart(rows: list[Row]) -> str:
    if sweep := [row for row in rows if row.group.startswith(SWEEP)]:
        return heat_map(sweep)
    return bars(rows if len(rows) <= 30 else [row for row in rows if row.group == rows[0].group])
