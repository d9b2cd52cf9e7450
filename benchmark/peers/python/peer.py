"""What the server asks of a compiling Python peer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Problem:
    """A row's float32 inputs, in the order that the workload's definition gives, and the workloads' constants."""

    workload: str
    inputs: list[tuple[bytearray, list[int]]]  # Each with its shape.
    scales: list[float]
    epsilon: float


@dataclass(frozen=True)
class Kernel:
    run: Callable[[], object]  # Returns once the results are complete.
    outputs: list[bytes]  # Of one call, as float32 or int64.
    scalar: bool = False  # Whether the generated code is known to have no SIMD.


class Peer(Protocol):
    version: str

    def compile(self, problem: Problem) -> Kernel: ...
