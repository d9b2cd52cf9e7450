"""A run's figures."""

import statistics
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Timing:
    name: str
    role: str  # "ours", "peer" or "limit"
    seconds: float
    ratio: float  # its time over ours
    accuracy: str = ""

    @property
    def text(self) -> str:
        return duration(self.seconds) + (f" ({self.accuracy})" if self.accuracy else "")


@dataclass
class Row:
    group: str
    name: str
    timings: dict[str, Timing] = field(default_factory=dict)  # ours first
    extra_mib: float = 0

    def add(self, timing: Timing) -> None:
        self.timings[timing.name] = min(timing, self.timings.get(timing.name, timing), key=lambda own: own.ratio)

    @property
    def peers(self) -> list[Timing]:
        """The fastest first."""
        return sorted((own for own in self.timings.values() if own.role == "peer"), key=lambda own: own.ratio)

    @property
    def speed(self) -> float:
        return self.peers[0].ratio


def mean_speed(rows: list[Row]) -> float:
    return statistics.geometric_mean(row.speed for row in rows)


def by_group(rows: list[Row]) -> dict[str, list[Row]]:
    return {group: [row for row in rows if row.group == group] for group in dict.fromkeys(row.group for row in rows)}


def duration(seconds: float) -> str:
    unit, size = next(pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)] if seconds >= 0.9995 * pair[1])
    return f"{seconds / (size or 1e-9):.3g} {unit}"
