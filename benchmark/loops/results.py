"""The lines that main.cpp prints, and the targets for them."""

import statistics
from dataclasses import dataclass

LEAST_MEAN, LEAST_SPEED, FEWEST_ELEMENTS = 1.2, 0.5, 1000
SWEEP = "sweep: "


@dataclass(frozen=True)
class Result:
    group: str
    name: str
    variant: str
    elements: int
    ours: float
    serial: float
    threaded: float
    speed: float

    @property
    def panel(self) -> str:
        """What varies along this cell's row of the heat map. Empty for a program."""
        return self.group.removeprefix(SWEEP) if self.group.startswith(SWEEP) else ""

    @property
    def label(self) -> str:
        if self.panel:
            return f"`{self.name}`, {self.panel} {self.variant}"
        return ", ".join(filter(None, [self.name, self.variant]))


def parse(line: str) -> Result:
    group, name, variant, elements, *figures = line.split("\t")
    return Result(group, name, variant, int(elements), *map(float, figures))


def geometric_mean(rows: list[Result]) -> float:
    return statistics.geometric_mean(row.speed for row in rows)
