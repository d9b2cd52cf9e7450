"""The core rows under JAX's jit."""

from collections.abc import Callable
from typing import Any

import jax
from jax import numpy as jnp
from peer import Kernel, Problem


def formula(problem: Problem) -> Callable[..., Any]:
    s0, s1, s2, s3 = problem.scales

    def standardised(x: jax.Array, axes: tuple[int, ...]) -> jax.Array:
        return jax.nn.standardize(x, axes, epsilon=problem.epsilon)

    formulas: dict[str, Callable[..., Any]] = {
        "weighted_sum": lambda a, b: (a * s0 + b * s1).sum(),
        "sum_of_four": lambda a, b, c, d: a * s0 + b * s1 + c * s2 + d * s3,
        "column_mean": lambda x: x.mean(0),
        "channel_mean": lambda x: x.mean((0, 2, 3)),
        "channel_moments": lambda x: (x.mean((0, 2, 3)), x.var((0, 2, 3))),
        "batch_norm_relu": lambda x, gamma, beta: jax.nn.relu(
            standardised(x, (0, 2, 3)) * gamma[:, None, None] + beta[:, None, None]
        ),
        "softmax": lambda x: jax.nn.softmax(x, 1),
        "layer_norm": lambda x, gamma, beta: standardised(x, (1,)) * gamma + beta,
        "nearest_centre": lambda points, centres: jnp.square(points[:, None] - centres).sum(2).argmin(1),
    }
    return formulas[problem.workload]


def bytes_of(output: jax.Array) -> bytes:
    values = jax.device_get(output)
    # JAX's indices have 32 bits.
    return bytes((values.astype("int64") if values.dtype.kind == "i" else values).tobytes())


class Jax:
    def __init__(self) -> None:
        self.version = str(jax.__version__)
        # Each call is waited for, so handing it to another thread would only add to its time.
        jax.config.update("jax_cpu_enable_async_dispatch", False)

    def compile(self, problem: Problem) -> Kernel:
        inputs = [jnp.frombuffer(data, jnp.float32).reshape(shape) for data, shape in problem.inputs]
        compiled = jax.jit(formula(problem))
        outputs = jax.tree.leaves(compiled(*inputs))

        def run_one() -> object:
            return compiled(*inputs).block_until_ready()

        def run_several() -> object:
            return jax.block_until_ready(compiled(*inputs))

        # The general wait costs microseconds, which the shortest rows would show.
        return Kernel(run_one if len(outputs) == 1 else run_several, [bytes_of(output) for output in outputs])
