"""The array functions in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.typing.NDArray[Any]
BINS, GROUPS, BEST, REACH = 100, 1000, 10, 4


def scatter_add(x: Array, labels: Array) -> Array:
    """In the quicker of NumPy's two ways for each width."""
    if x.shape[1] > 1:
        return np.stack([np.bincount(labels, column, GROUPS) for column in x.T], 1)
    totals = np.zeros(GROUPS, np.float32)
    np.add.at(totals, labels, x[:, 0])
    return totals[:, None]


def topk(x: Array, _: Array) -> Array:
    chosen = np.argpartition(x, -BEST)[:, -BEST:]
    return np.take_along_axis(chosen, np.argsort(-np.take_along_axis(x, chosen, 1)), 1)


def stencil(x: Array, _: Array) -> Array:
    p = np.pad(x, 1, "wrap")
    return np.asarray(p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * x)


IN_NUMPY: dict[str, Callable[[Array, Array], Array]] = {
    "histogram": lambda x, _: np.histogram(x, BINS, (-REACH, REACH))[0],
    "scatter_add": scatter_add,
    "mask": lambda x, _: x[x > 0],
    "sort": lambda x, _: np.sort(x),
    "topk": topk,
    "stencil": stencil,
}


def formula(name: str, x: Array, labels: Array) -> Callable[[], Array]:
    return lambda: IN_NUMPY[name](x, labels)
