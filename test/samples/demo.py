"""Checks the demo's figures on awkward files against exact arithmetic: demo.py DEMO_PROGRAM."""

import statistics
import subprocess
import sys
import tempfile
import unittest
from fractions import Fraction
from pathlib import Path

try:
    import numpy as np
except ImportError as missing:
    print(f"Skipped: {missing}. Run `pip install numpy`.")
    sys.exit(77)

PROGRAM = sys.argv.pop(1)
NOISE = np.random.default_rng(7).normal(size=(1001, 3))


def run(array: np.ndarray) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "a.npy", array)
        return subprocess.run([PROGRAM, "a.npy"], cwd=folder, capture_output=True, text=True, check=False)


def figures(output: str) -> list[list[str]]:
    """The fused and the naive figure of each of the table's six rows."""
    return [line[38:].split()[:2] for line in output.partition("speed-up\n")[2].splitlines()[:6]]


def exact_figures(array: np.ndarray) -> list[float]:
    rows = [[Fraction(v) for v in row] for row in array.reshape(len(array) if array.ndim else 1, -1).tolist()]
    values = [v for row in rows for v in row]
    columns = [(max(c), statistics.mean(c), statistics.pstdev(c)) for c in zip(*rows, strict=True)]
    half = len(rows) // 2
    return [
        float(statistics.mean(values)),
        statistics.pstdev(values),
        float(max(mean for _, mean, _ in columns)),
        max(deviation for _, _, deviation in columns),
        float(sum(map(sum, rows[:half])) / 4 + sum(map(sum, rows[half : 2 * half])) * 3 / 4),
        max(float(top - mean) / deviation if deviation else 0 for top, mean, deviation in columns),
    ]


def tolerance(value: float) -> float:
    """Figures have three decimals, or seven digits."""
    return 6e-4 if 1 <= abs(value) < 1e10 else 1e-6 * abs(value)


class Demo(unittest.TestCase):
    def test_figures_are_right(self) -> None:
        cases = {
            "bytes of rank 3": np.arange(120, dtype="u1").reshape(4, 5, 6),
            "one value": np.array(2.5),
            "a constant column": np.float32(np.c_[NOISE, np.full(len(NOISE), 52_000.1)]),
            "a constant column of doubles": np.c_[NOISE, np.full(len(NOISE), 0.1)],
            "timestamps": 1.7e9 + NOISE,
            "timestamps in milliseconds": 1_700_000_000_000 + np.int64(NOISE * 10),
            "integers that float rounds": 2**30 + np.int32(NOISE * 10),
            "near 1e-6": np.float32(NOISE * 1e-6),
            "squares under float's range": np.float32(NOISE * 1e-30),
            "squares over float's range": np.float32(NOISE * 1e30),
        }
        for name, array in cases.items():
            with self.subTest(name):
                result = run(array)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertNotIn("Note", result.stdout)
                for pair, expected in zip(figures(result.stdout), exact_figures(array), strict=True):
                    for figure in pair:
                        self.assertAlmostEqual(float(figure), expected, delta=tolerance(expected))

    def test_a_nan_is_counted_and_reaches_every_figure(self) -> None:
        for place in [(0, 0), (5, 1)]:
            array = NOISE.copy()
            array[place] = -np.nan
            output = run(array).stdout
            self.assertIn("1 of the values are NaN or infinite", output)
            self.assertEqual(figures(output), [["nan", "nan"]] * 6)

    def test_limits_are_named(self) -> None:
        for array, cause in [
            (np.array([1, np.inf]), "1 of the values are NaN or infinite"),
            (np.int64([2**62, 2**62 + 1]), "2 of the values are integers of 2^53 or more"),
            (np.array([1e200, 1e-200, 0]), "2 of the values have squares"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, run(array).stdout)

    def test_complex_values_are_refused(self) -> None:
        result = run(NOISE * 1j)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("the values are complex", result.stderr)


if __name__ == "__main__":
    unittest.main()
