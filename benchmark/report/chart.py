"""The core rows as an SVG bar chart of speed beside the naive loop."""

import math
from html import escape

from .results import CPP_PEERS, FUSING_PEERS, PEERS, Run

WIDTH, LEFT, RIGHT, TOP, ROW_GAP, BAR_HEIGHT = 860, 250, 130, 64, 8, 12
LIBRARY_COLOUR, PEER_COLOUR, FUSING_COLOUR = "#1f6feb", "#a8b1bb", "#e3a008"


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{length:.1f}" height="{BAR_HEIGHT}" fill="{colour}"/>'


def chart(run: Run) -> str:
    rows = [row for row in run.group("core") if {"naive", "library"} <= row.timings.keys()]
    slowest = [row.timings["naive"].seconds for row in rows]
    greatest = max(naive / timing.seconds for row, naive in zip(rows, slowest) for timing in row.timings.values())
    step = 5 * math.ceil(greatest / 40)
    unit = (WIDTH - LEFT - RIGHT) / greatest
    with_fusing = any(row.fastest(FUSING_PEERS) for row in rows)
    row_height = (3 if with_fusing else 2) * (BAR_HEIGHT + 1) + ROW_GAP
    bottom = TOP + row_height * len(rows)
    shapes = [
        text(LEFT, 22, "Speed as a multiple of the one-thread naive loop's (longer is faster)"),
        bar(LEFT, 34, BAR_HEIGHT, LIBRARY_COLOUR),
        text(LEFT + 18, 44, "etl_like"),
        bar(LEFT + 90, 34, BAR_HEIGHT, PEER_COLOUR),
        text(LEFT + 108, 44, "the row's fastest C++ peer"),
    ]
    if with_fusing:
        shapes += [bar(LEFT + 290, 34, BAR_HEIGHT, FUSING_COLOUR), text(LEFT + 308, 44, "its fastest peer that fuses")]
    for tick in range(0, int(greatest) + 1, step):
        shapes.append(f'<path d="M{LEFT + tick * unit:.1f} {TOP - 6}V{bottom}" stroke="#e3e6ea"/>')
        shapes.append(text(LEFT + tick * unit, bottom + 16, f"{tick}×", "middle"))
    for position, (row, naive) in enumerate(zip(rows, slowest)):
        y: float = TOP + position * row_height
        shapes.append(text(LEFT - 8, y + (row_height - ROW_GAP) / 2 + 3, row.label, "end"))
        for timing, colour in (
            (row.timings["library"], LIBRARY_COLOUR),
            (row.fastest(CPP_PEERS), PEER_COLOUR),
            (row.fastest(FUSING_PEERS), FUSING_COLOUR),
        ):
            if timing:
                ratio = naive / timing.seconds
                note = f"{ratio:.1f} {PEERS.get(timing.implementation, '')}".strip()
                shapes += [bar(LEFT, y, ratio * unit, colour), text(LEFT + ratio * unit + 4, y + 10, note)]
            y += BAR_HEIGHT + 1
    height = bottom + 28
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">\n<rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([opening, *shapes, "</svg>"]) + "\n"
