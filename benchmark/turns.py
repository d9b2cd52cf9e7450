"""Times programs of ours beside peers in this process, which take turns with them. serve.hpp is the programs' side."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
OURS = "etl_like"
Array = NDArray[Any]
TURN_SECONDS = 0.25
# Idle threads spin for a while before they sleep, and would slow whoever comes next.
PAUSE_SECONDS = 0.1


class Server:
    """One of our programs, on one row."""

    def __init__(self, *command: object, result: Path | None = None) -> None:
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.result_path = result

    def seconds(self, result_path: Path | str = "") -> float:
        assert self.process.stdin and self.process.stdout
        print(result_path, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def result(self) -> Array | None:
        if self.result_path is None:
            return None
        self.seconds(self.result_path)
        return np.asarray(np.load(self.result_path))

    def close(self) -> None:
        self.process.communicate()


@dataclass
class Peer:
    """A function in this process."""

    run: Callable[[], Any]

    def seconds(self) -> float:
        start = time.perf_counter()
        self.run()
        return time.perf_counter() - start

    def result(self) -> Array | None:
        return np.asarray(self.run())

    def close(self) -> None:
        pass


@dataclass
class Row:
    name: str
    contenders: dict[str, Server | Peer]
    # The least that each contender's time may be, over ours.
    targets: dict[str, float]
    # Of a result's error, over its largest value.
    tolerance: float = 1e-4


@dataclass
class Timing:
    name: str
    seconds: dict[str, float]
    # Each contender's time over ours, as the median of the rounds.
    ratios: dict[str, float]
    targets: dict[str, float]

    def against(self, name: str) -> str:
        return f"{self.seconds[name] * 1e3:.3g} ({self.ratios[name]:.2f}×)" if name in self.seconds else ""

    def verdict(self) -> str:
        marks = [
            f"{least}× {name}: " + ("met" if self.ratios[name] >= least else "**missed**")
            for name, least in self.targets.items()
        ]
        return "; ".join(marks)


def check(row: Row) -> None:
    """Compares every result with that of the first peer."""
    results = {name: result for name, contender in row.contenders.items() if (result := contender.result()) is not None}
    peer = next(name for name in results if name != OURS)
    for name, result in results.items():
        error = np.abs(result - results[peer]).max() / np.abs(results[peer]).max()
        if not error <= row.tolerance:
            sys.exit(f"{row.name}: {name} differs from {peer} by {error:.2g} of the largest value")


def measure(row: Row, rounds: int) -> Timing:
    turns: dict[str, list[float]] = {name: [] for name in row.contenders}
    for _ in range(rounds):
        for name, contender in row.contenders.items():
            time.sleep(PAUSE_SECONDS)
            contender.seconds()
            runs = [contender.seconds()]
            while sum(runs) < TURN_SECONDS:
                runs.append(contender.seconds())
            turns[name].append(statistics.median(runs))
    ratios = {
        name: statistics.median(t / own for t, own in zip(times, turns[OURS], strict=True))
        for name, times in turns.items()
    }
    return Timing(row.name, {name: statistics.median(times) for name, times in turns.items()}, ratios, row.targets)


def race(rows: Iterable[Row], rounds: int) -> list[Timing]:
    timings = []
    for row in rows:
        print(row.name, file=sys.stderr)
        check(row)
        timings.append(measure(row, rounds))
        for contender in row.contenders.values():
            contender.close()
    return timings


def thread_count() -> int:
    """TBB takes every core that the process may use, so `taskset` limits all sides alike."""
    return len(os.sched_getaffinity(0))


def machine() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{names[0] if names else os.uname().machine}, {thread_count()} threads"


def update(page: str, section: str, text: str) -> None:
    marked = re.compile(rf"(?<=<!-- {section}:begin -->\n).*(?=<!-- {section}:end -->)", re.DOTALL)
    path = ROOT / page
    path.write_text(marked.sub(lambda _: text + "\n", path.read_text(encoding="utf-8")), encoding="utf-8")
