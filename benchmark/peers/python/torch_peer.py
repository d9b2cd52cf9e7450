"""The core rows under torch.compile, in PyTorch's own operators where it has them."""

from collections.abc import Callable
from typing import Any

import torch
from peer import Kernel, Problem
from torch._inductor import config
from torch._inductor.utils import run_and_get_code
from torch.nn import functional


def formula(problem: Problem) -> Callable[..., Any]:
    s0, s1, s2, s3 = problem.scales
    epsilon = problem.epsilon
    formulas: dict[str, Callable[..., Any]] = {
        "weighted_sum": lambda a, b: (a * s0 + b * s1).sum(),
        "sum_of_four": lambda a, b, c, d: a * s0 + b * s1 + c * s2 + d * s3,
        "column_mean": lambda x: x.mean(0),
        "channel_mean": lambda x: x.mean((0, 2, 3)),
        "channel_moments": lambda x: (x.mean((0, 2, 3)), x.var((0, 2, 3), correction=0)),
        "batch_norm_relu": lambda x, gamma, beta: functional.batch_norm(
            x, None, None, gamma, beta, training=True, eps=epsilon
        ).relu(),
        "softmax": lambda x: x.softmax(1),
        "layer_norm": lambda x, gamma, beta: functional.layer_norm(x, gamma.shape, gamma, beta, epsilon),
        "nearest_centre": lambda points, centres: (points[:, None] - centres).square().sum(2).argmin(1),
    }
    return formulas[problem.workload]


class Torch:
    def __init__(self, threads: int) -> None:
        self.version = str(torch.__version__)
        torch.set_num_threads(threads)
        # The generated code depends on the count, and only this setting makes it part of the key of the code cache.
        config.cpp.threads = threads
        torch.set_grad_enabled(False)

    def compile(self, problem: Problem) -> Kernel:
        inputs = [torch.frombuffer(data, dtype=torch.float32).view(shape).clone() for data, shape in problem.inputs]
        torch.compiler.reset()
        compiled = torch.compile(formula(problem), fullgraph=True, dynamic=False)
        result, sources = run_and_get_code(compiled, *inputs)
        outputs = result if isinstance(result, tuple) else (result,)
        return Kernel(
            run=lambda: compiled(*inputs),
            outputs=[output.numpy().tobytes() for output in outputs],
            scalar=not any("Vectorized" in source for source in sources),
        )
