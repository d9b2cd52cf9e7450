"""Times the array functions beside NumPy and plain loops, and `fixed` beside Eigen's fixed-size types."""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from turns import OURS, Array, Peer, Row, Server, Timing, machine, race, update

NUMPY, LOOP, EIGEN = "NumPy", "a loop", "Eigen"
# As in rows.hpp.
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
FUNCTIONS = [
    ("histogram", f"`histogram`, 10^7 in {BINS} bins", (1, 10**7)),
    ("scatter_add", f"`scatter_add`, 10^7 into {GROUPS}", (10**7, 1)),
    ("scatter_add", f"`scatter_add`, 10^6 rows of 16 into {GROUPS}", (10**6, 16)),
    ("mask", "`x[x > 0]`, 10^7", (1, 10**7)),
    ("sort", "`sort`, 2^22", (1, 2**22)),
    ("sort", "`sort`, 4096 rows of 1024", (4096, 1024)),
    ("topk", f"`topk`, {BEST} of 256 rows of 32768", (256, 32768)),
    ("stencil", "Five-point stencil on `pad(x, 1, 1, wrap)`, 2048²", (2048, 2048)),
]
FORMULAS = {
    "step": "`p + 0.5 * q`",
    "dot": "`dot(p, q)`",
    "cross": "`cross(p, q)`",
    "direction": "`(p - q) / norm(p - q)`",
    "blend": "`a + 0.5 * b`",
    "transpose": "`transpose(a) + b`",
    "apply": "`matmul(a, v)`",
    "product": "`matmul(a, b)`",
}
# As in fixed.cpp.
FORMULAS_A_RUN = 64 * 4096


class Rows:
    def __init__(self, program: Path, work: Path, wanted: str) -> None:
        self.program, self.work, self.wanted = program, work, wanted

    def new_input(self, shape: tuple[int, int]) -> tuple[Array, Array]:
        random = np.random.default_rng(0)
        x, labels = random.standard_normal(shape, np.float32), random.integers(0, GROUPS, shape[0])
        np.save(self.work / "x", x)
        np.save(self.work / "labels", labels)
        return x, labels

    def server(self, contender: str, row: str) -> Server:
        files = self.work / "x.npy", self.work / "labels.npy"
        return Server(self.program, contender, row, *files, result=self.work / "result.npy")

    def functions(self) -> Iterator[Row]:
        for row, name, shape in FUNCTIONS:
            if re.search(self.wanted, name):
                peer = Peer(partial(IN_NUMPY[row], *self.new_input(shape)))
                ours, loop = self.server("library", row), self.server("loop", row)
                yield Row(name, {OURS: ours, NUMPY: peer, LOOP: loop}, {NUMPY: 1, LOOP: 1})

    def fixed(self) -> Iterator[Row]:
        self.new_input((128, 16))
        for element in ["float", "double"]:
            for formula, text in FORMULAS.items():
                name, row = f"{text}, `fixed` of `{element}`", f"{element} {formula}"
                if re.search(self.wanted, name):
                    yield Row(name, {OURS: self.server("fixed", row), EIGEN: self.server("eigen", row)}, {})


def report(functions: list[Timing], fixed: list[Timing]) -> str:
    lines = [f"{machine()}; {NUMPY} {np.__version__}. Milliseconds, and in brackets that time over ours.", ""]
    lines += [f"| Row | {OURS} | {NUMPY} | A loop | Target: as fast as both |", "|---|--:|--:|--:|---|"]
    for t in functions:
        verdict = "met" if all(t.ratios[name] >= least for name, least in t.targets.items()) else "**missed**"
        lines.append(f"| {t.name} | {t.seconds[OURS] * 1e3:.3g} | {t.against(NUMPY)} | {t.against(LOOP)} | {verdict} |")
    lines += ["", f"| Formula | Nanoseconds | Our time over {EIGEN}'s | Target: 1.2 |", "|---|--:|--:|---|"]
    for t in fixed:
        nanoseconds, ratio = t.seconds[OURS] * 1e9 / FORMULAS_A_RUN, 1 / t.ratios[EIGEN]
        lines.append(f"| {t.name} | {nanoseconds:.2f} | {ratio:.2f} | {'met' if ratio <= 1.2 else '**missed**'} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-arrays", description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", default="", metavar="REGEX", help="run just the rows with such names")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each contender")
    parser.add_argument("--update-docs", action="store_true", help="write the figures into the manual")
    args = parser.parse_args()
    if args.rounds < 1 or (args.only and args.update_docs):
        parser.error("--rounds must be 1 or more, and --update-docs needs every row")

    with tempfile.TemporaryDirectory() as work:
        rows = Rows(args.program, Path(work), args.only)
        text = report(race(rows.functions(), args.rounds), race(rows.fixed(), args.rounds))
    print(text)
    if args.update_docs:
        update("docs/performance.md", "arrays", text)


if __name__ == "__main__":
    main()
