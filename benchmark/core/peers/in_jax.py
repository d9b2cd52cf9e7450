"""The core rows under JAX's jit."""

from collections.abc import Callable
from typing import Any

import jax
from jax import numpy as jnp

# Each call is waited for, so handing it to another thread would only add to its time.
jax.config.update("jax_cpu_enable_async_dispatch", False)

FORMULAS: dict[str, Callable[..., Any]] = {
    "weighted_sum": lambda a, b: (a * 0.5 + b * -0.25).sum(),
    "sum_of_four": lambda a, b, c, d: a * 0.5 + b * -0.25 + c * 2 + d * 1.5,
    "column_mean": lambda x: x.mean(0),
    "channel_mean": lambda x: x.mean((0, 2, 3)),
    "channel_moments": lambda x: jnp.stack([x.mean((0, 2, 3)), x.var((0, 2, 3))]),
    "batch_norm_relu": lambda x, gamma, beta: jax.nn.relu(
        jax.nn.standardize(x, (0, 2, 3)) * gamma[:, None, None] + beta[:, None, None]
    ),
    "softmax": lambda x: jax.nn.softmax(x, 1),
    "layer_norm": lambda x, gamma, beta: jax.nn.standardize(x, 1) * gamma + beta,
    "nearest_centre": lambda points, centres: jnp.square(points[:, None] - centres).sum(2).argmin(1),
}


def compiled(workload: str, *shared: Any) -> Callable[[], Any]:
    inputs = [jnp.array(x.reshape(shape)) for x, shape in zip(shared[::2], shared[1::2], strict=True)]
    formula = jax.jit(FORMULAS[workload])
    return lambda: formula(*inputs).block_until_ready()
