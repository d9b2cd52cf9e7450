"""A benchmark run, read from the lines of JSON that the program writes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

Record = dict[str, Any]

CPP_PEERS = {"eigen": "Eigen", "xtensor": "xtensor", "onednn": "oneDNN", "openblas": "OpenBLAS"}
PYTHON_PEERS = {"torch": "torch.compile", "jax": "jax.jit"}
FUSING_PEERS = {**PYTHON_PEERS, "fused": "hand-fused TBB"}
PEERS = {**CPP_PEERS, **FUSING_PEERS}


@dataclass(frozen=True)
class Timing:
    implementation: str
    threads: int
    seconds: float
    extra_bytes: int
    read_bandwidth: float  # The machine's, measured between this row's rounds.


@dataclass(frozen=True)
class Mark:
    """Something amiss with a result. Only a "scalar" one has a time: to drop that could only flatter the library."""

    implementation: str
    threads: int
    kind: str  # "wrong", "failed", "ref" or "scalar"
    detail: str


@dataclass
class Row:
    name: str
    traffic: int
    timings: dict[str, Timing] = field(default_factory=dict)  # Each implementation's best.
    marks: list[Mark] = field(default_factory=list)

    @property
    def group(self) -> str:
        return self.name.split("/")[0]

    @property
    def workload(self) -> str:
        return self.name.split("/")[1]

    @property
    def shape(self) -> list[int]:
        return [int(extent) for extent in self.name.split("/")[2].split("x")]

    @property
    def label(self) -> str:
        return f"{self.workload} {'×'.join(map(str, self.shape))}"

    def marks_of(self, implementation: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.implementation == implementation]

    def fastest(self, among: dict[str, str]) -> Timing | None:
        peers = [timing for name, timing in self.timings.items() if name in among]
        return min(peers, key=lambda timing: timing.seconds, default=None)

    def speedup(self, over: str) -> float | None:
        """The library's speed over an implementation's, or the fastest of the C++ peers ("peer") or of those that fuse."""
        among = {"peer": CPP_PEERS, "fusing": FUSING_PEERS}.get(over)
        other = self.fastest(among) if among else self.timings.get(over)
        library = self.timings.get("library")
        return other.seconds / library.seconds if other and library else None

    def bandwidth(self, implementation: str = "library") -> float | None:
        timing = self.timings.get(implementation)
        return self.traffic / timing.seconds if timing else None

    def read_share(self) -> float | None:
        timing = self.timings.get("library")
        return self.traffic / timing.seconds / timing.read_bandwidth if timing and timing.read_bandwidth else None


class Run:
    def __init__(self, records: Iterable[Record]) -> None:
        self.context: Record = {}
        self.rows: dict[str, Row] = {}
        self.errors: list[str] = []  # Of this project's own code; a peer's only mark its cell.
        for record in records:
            self._add(record)

    def _add(self, record: Record) -> None:
        if "row" not in record:
            self.context.update(record)
            return
        row = self.rows.setdefault(record["row"], Row(record["row"], record["bytes"]))
        if "error" in record or "mark" in record:
            kind = record.get("mark", "wrong")
            row.marks.append(Mark(record["implementation"], record["threads"], kind, record.get("error", "")))
        if "error" in record:
            if record["implementation"] not in PEERS:
                self.errors.append("{row}, {implementation} on {threads} thread(s): {error}".format(**record))
        else:
            timing = Timing(**{item.name: record[item.name] for item in fields(Timing)})
            best = row.timings.get(timing.implementation)
            if best is None or timing.seconds < best.seconds:
                row.timings[timing.implementation] = timing

    def group(self, name: str) -> list[Row]:
        return [row for row in self.rows.values() if row.group == name]

    def read_bandwidths(self) -> list[float]:
        return [timing.read_bandwidth for row in self.rows.values() for timing in row.timings.values()]

    def copy_bandwidth(self) -> float | None:
        return next((row.bandwidth("machine") for row in self.group("bandwidth") if row.workload == "copy"), None)

    def cost_beside_core(self, row: Row) -> float | None:
        """The library's time over that of the core row with one tenth of the size (if tenfold) or the same size."""
        shape = [row.shape[0] // 10, *row.shape[1:]] if row.group == "tenfold" else row.shape
        base = self.rows.get(f"core/{row.workload}/{'x'.join(map(str, shape))}")
        if base and "library" in base.timings and "library" in row.timings:
            return row.timings["library"].seconds / base.timings["library"].seconds
        return None


def geometric_mean(values: list[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))
