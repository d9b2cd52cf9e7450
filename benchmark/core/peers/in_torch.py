"""The core rows under torch.compile, in PyTorch's own operators where it has them."""

from collections.abc import Callable
from typing import Any

import torch
from torch._inductor.utils import run_and_get_code
from torch.nn import functional

FORMULAS: dict[str, Callable[..., Any]] = {
    "weighted_sum": lambda a, b: (a * 0.5 + b * -0.25).sum(),
    "sum_of_four": lambda a, b, c, d: a * 0.5 + b * -0.25 + c * 2 + d * 1.5,
    "column_mean": lambda x: x.mean(0),
    "channel_mean": lambda x: x.mean((0, 2, 3)),
    "channel_moments": lambda x: (x.mean((0, 2, 3)), x.var((0, 2, 3), correction=0)),
    "batch_norm_relu": lambda x, gamma, beta: functional.batch_norm(x, None, None, gamma, beta, training=True).relu(),
    "softmax": lambda x: x.softmax(1),
    "layer_norm": lambda x, gamma, beta: functional.layer_norm(x, gamma.shape, gamma, beta),
    "nearest_centre": lambda points, centres: (points[:, None] - centres).square().sum(2).argmin(1),
}


def compiled(workload: str, *shared: Any) -> Callable[[], Any]:
    inputs = [torch.tensor(x.reshape(shape)) for x, shape in zip(shared[::2], shared[1::2], strict=True)]
    torch.compiler.reset()
    formula = torch.compile(FORMULAS[workload], fullgraph=True, dynamic=False)
    _, sources = run_and_get_code(formula, *inputs)
    if not any("Vectorized" in source for source in sources):
        print(f"torch.compile made no SIMD code for {workload}")
    return lambda: formula(*inputs)
