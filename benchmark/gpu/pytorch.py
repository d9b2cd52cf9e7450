"""Times eager PyTorch on the rows that `gpu_benchmark --list` gives on standard input, as main.cpp times its own."""

import statistics
import sys
import time
from collections.abc import Callable

import torch


def work_for(formula: str, x: torch.Tensor, b: torch.Tensor) -> Callable[[], torch.Tensor]:
    rows, columns = x.shape[:2]
    a, other, matrix = x.flatten(), b[: x.numel()], x.view(rows, -1)
    scale, shift = b[:columns], b[columns : 2 * columns]
    forms: dict[str, Callable[[], torch.Tensor]] = {
        "a*s0 + b*s1": lambda: torch.add(a * 0.5, other, alpha=2),
        "sum": a.sum,
        "dot": lambda: a.dot(other),
        "sum(a*s0 + b*s1)": lambda: torch.add(a * 0.5, other, alpha=2).sum(),
        "bias_batch_mean": lambda: x.mean((0, 2)),
        "softmax": lambda: matrix.softmax(1),
        "layer norm": lambda: torch.nn.functional.layer_norm(matrix, (columns,), scale, shift),
    }
    return forms[formula]


def seconds_each(work: Callable[[], torch.Tensor], calls: int = 20) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def main() -> None:
    listed = [line.rstrip("\n").split("\t") for line in sys.stdin]
    shapes = [torch.Size(map(int, fields[2:])) for fields in listed]
    a, b = torch.rand(2, max(shape.numel() for shape in shapes), device="cuda")
    for (name, formula, *_), shape in zip(listed, shapes, strict=True):
        work = work_for(formula, a[: shape.numel()].view(shape), b)
        seconds_each(work)
        print(name, statistics.median(seconds_each(work) for _ in range(5)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
