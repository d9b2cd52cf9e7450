"""Writes fixtures.cpp: NumPy's results for small seeded inputs. The tests themselves do not need NumPy."""

import itertools
import textwrap
import warnings
from pathlib import Path

import numpy as np

rng = np.random.default_rng(14)
lines = []
SHAPES = [(3, 4), (1, 5), (4, 1), (2, 19), (0, 3), (3, 0)]
EDGES = [0.0, -0.0, 0.1, -0.75, 1, -1, 2.5, -7, 1e30, np.inf, -np.inf, np.nan]


def record(name, *arrays):
    """One call: its arguments, and then its results."""
    words = [name, len(arrays)]
    for array in map(np.asarray, arrays):
        words += [array.ndim, *array.shape, *(f"{float(value):.13g}" for value in array.flat)]
    lines.extend(textwrap.wrap(" ".join(map(str, words)), 114, break_on_hyphens=False))


def small(shape, low=0, high=9):
    """Whole numbers that every type holds, with many ties."""
    return rng.integers(low, high + 1, shape)


def spoiled(shape):
    """The same with signs, NaN and infinities, for floating types."""
    return rng.choice([-2, -0.5, 0, 1, 1, 3, 4.5, np.nan, np.nan, np.inf, -np.inf], shape)


def functions():
    a, b = np.meshgrid(EDGES, [0.0, 0.1, -2, 2.5, -np.inf, np.nan])
    record("division", a, b, np.floor_divide(a, b), np.remainder(a, b))
    record("logaddexp", a, b, np.logaddexp(a, b))
    record("tests", a[0], np.isfinite(a[0]), np.signbit(a[0]))
    for kind in (np.int8, np.uint8):
        values = np.array([0, 1, 3, 7, 8, 100, -1, -3, -128]).astype(kind)
        a, b = values[:, None], values[None, :]
        results = [a & b, a | b, a ^ b, ~a, a << b, a >> b, a // b, a % b]
        record(f"bits_{kind.__name__}", a, b, *results)
    z = np.array([0.5 + 0.25j, -2 + 3j, 3 - 0.5j, -0.1 - 4j])
    results = [f(z) for f in (np.log10, np.arcsinh, np.arccosh, np.arctanh, np.reciprocal)]
    record("complex", z.real, z.imag, np.real(results), np.imag(results))


def shapes():
    for shape in SHAPES:
        x = small(shape)
        before, after, shift, k = rng.integers(0, 3), rng.integers(0, 7), rng.integers(-9, 9), rng.integers(-2, 3)
        record("pad", x, before, after, np.pad(x, ((0, 0), (before, after))), np.pad(x, 1, constant_values=7))
        for mode in ("edge", "reflect", "wrap") if 0 < x.size < 20 else ():
            record(f"pad_{mode}", x, after, before, np.pad(x, (after, before), mode))
        record("roll", x, shift, np.roll(x, shift, 0), np.roll(x, shift, (0, 1)), np.roll(x, shift))
        size = rng.integers(0, min(shape[1], 3) + 1)
        record("sliding_window", x, size, np.lib.stride_tricks.sliding_window_view(x, size, 1))
        record("triangles", x, k, np.tril(x, k), np.triu(x, k), np.diagonal(x, k), np.trace(x, k), np.eye(*shape, k))
        record("scans", x, np.cumprod(x, 0), np.diff(x, axis=1))
        if x.size < 20:
            counts = small(shape[0], 0, 2)
            record("repeat", x, counts, np.repeat(x, 2, 1), np.repeat(x, counts, 0), np.tile(x, (2, 1, 2)))
            record("stack", x, np.stack([x, x + 1], 1), np.concatenate([x, x[:1], x], 0))
    x = small((4, 5, 2))
    ends = [-99, -7, -2, 0, 1, 3, 9]  # the first stands for none
    for start, stop, step in rng.permutation(list(itertools.product(ends, ends, [1, 2, -1, -3])))[:30]:
        part = slice(None if start == -99 else start, None if stop == -99 else stop, step)
        record("range", start, stop, step, np.arange(40).reshape(4, 5, 2)[-1, part])
    a, b = small((2, 1, 3), -4, 4), small((2, 3), -4, 4)
    record("vectors", a, b, np.cross(a, b), np.vecdot(a, b), np.moveaxis(x, 0, -1), x)
    u, v, w = small(2), small(3), small(1)
    record("meshgrid", u, v, w, *np.meshgrid(u, v, w), *np.meshgrid(u, v, indexing="ij"))


def descending(x, axis):
    """NumPy has no stable descending order, so this reverses the input and the result."""
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def orders():
    for (kind, make), shape in itertools.product([("", small), ("_nan", spoiled)], SHAPES):
        x, wanted = make(shape), make(5)
        record("sort" + kind, x, np.sort(x, 1), np.argsort(x, 0, kind="stable"), descending(x, 1))
        line = np.sort(x, None)
        record(
            "search" + kind,
            x,
            wanted,
            *(np.searchsorted(line, wanted, s) for s in ("left", "right")),
            np.isin(x, wanted),
        )
        record("unique" + kind, x, *np.unique_all(x))
    for shape in SHAPES[:5]:
        x, q = np.where(rng.random(shape) < 0.08, np.nan, small(shape)), round(rng.random(), 2)
        record("quantile", x, q, np.quantile(x, q, 1), np.median(x, 0), np.median(x))
    for shape in SHAPES[:4]:
        x = np.where(rng.random(shape) < 0.4, np.nan, small(shape, -9))
        reductions = [np.nansum(x, 0), np.nanmean(x, 1), np.nanvar(x, 1, ddof=1), np.nanstd(x)]
        record("nan", x, *reductions, np.nanmin(x, 0), np.nanmax(x, 1, keepdims=True))


def selections():
    for rows, columns in SHAPES:
        x = small((rows, columns))
        mask, of_rows = x > 3, small(rows, 0, 1) == 1
        filled = x.copy()
        filled[mask] = np.arange(mask.sum())
        record("mask", x, of_rows, x[mask], x[of_rows], *np.nonzero(mask), filled)
        if columns > 0:
            indices, labels = small((rows, 3), -columns, columns - 1), small(5, -columns, columns - 1)
            record("take", x, indices, np.take_along_axis(x, indices, 1))
            values, added, put = small((rows, 5)), x.T.copy(), x.T.copy()
            np.add.at(added, labels, values.T)
            put[labels] = values.T
            record("scatter", x, labels, values, added.T, put.T)
    for count in (0, 1, 40):
        labels, weights = small(count), small(count, -9) / 4
        record("bincount", labels, weights, np.bincount(labels), np.bincount(labels, weights, 12))
    # Tenths fall on the edges, where rounding decides.
    for kind, (bins, low, high) in itertools.product(
        (np.float32, np.float64), [(10, 0, 1), (7, -0.3, 1.1), (3, 0.5, 0.5)]
    ):
        x, weights = (np.arange(-5, 14) / 10).astype(kind), small(19)
        x[3] = np.nan
        counts = [np.histogram(x, bins, (low, high), weights=w)[0] for w in (None, weights)]
        record(f"histogram_{kind.__name__}", weights, bins, low, high, *counts)
    x = small(30, -20, 20)
    record("histogram_whole", x, np.histogram(x, 6)[0])


def linear_algebra():
    for shape in [(1, 1, 1), (2, 3, 3), (0, 2, 2), (1, 0, 0)]:
        a, b = small(shape, -4, 4) + 5 * np.eye(shape[1]), small((shape[1], 2), -4, 4)
        gram = a @ a.mT
        results = [np.linalg.solve(a, b), np.linalg.inv(a), np.linalg.det(a), *np.linalg.slogdet(-a)]
        record("square", a, b, *results, np.linalg.cholesky(gram), np.linalg.eigvalsh(gram))
    for a in [small((5, 3), -4, 4), small((2, 4), -4, 4), np.outer([1, 2, 3], [1, -1]), np.zeros((3, 0))]:
        b = small((len(a), 2), -4, 4)
        record("least_squares", a, b, np.linalg.pinv(a), *np.linalg.lstsq(a, b))


def main():
    warnings.simplefilter("ignore", RuntimeWarning)
    for group in (functions, shapes, orders, selections, linear_algebra):
        group()
    head = [
        "// NumPy's answers, written by make_fixtures.py.",
        "// clang-format off",
        '#include "numpy/calls.hpp"',
        "",
        "const char* const numpy::fixture_lines[] = {",
    ]
    text = "\n".join([*head, *(f'  "{line}",' for line in lines), "  nullptr};", ""])
    Path(__file__).with_name("fixtures.cpp").write_text(text)


if __name__ == "__main__":
    main()
