"""Checks reading and writing against NumPy and the safetensors package: against_python.py COPY_ARRAYS_PROGRAM."""

import itertools
import math
import subprocess
import sys
import tempfile
import unittest
import warnings
import zipfile
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

try:
    import numpy as np
    import safetensors.numpy
except ImportError as missing:
    print(f"Skipped: {missing}. Run `pip install numpy safetensors`.")
    sys.exit(77)

PROGRAM = sys.argv.pop(1)
TYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()]
SHAPES = [(), (5,), (0, 3), (3, 1, 4, 2), (260, 270)]


def sample(dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    """Random bit patterns, so NaNs and subnormals are among them."""
    count = int(np.prod(shape)) * dtype.itemsize
    return np.random.default_rng(7).integers(0, 2 if dtype == bool else 256, count, np.uint8).view(dtype).reshape(shape)


def nearest(value: float, info: np.finfo) -> float:
    """The nearest number of a floating type, with ties to even."""
    step = 2.0 ** (max(math.frexp(value)[1] - 1, info.minexp) - info.nmant)
    steps = round(Fraction(value) / Fraction(step) if isinstance(value, int) else value / step)
    return steps * step if abs(steps * step) <= float(info.max) else math.copysign(math.inf, value)


def converted(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """What `astype` should give, by exact arithmetic on Python's numbers."""
    values = array.tolist()
    if dtype.kind == "b":
        return np.array([value != 0 for value in values], dtype)
    if dtype.kind in "iu":
        least, count = int(np.iinfo(dtype).min), 256**dtype.itemsize
        return np.array([(int(value.real) - least) % count + least for value in values], dtype)
    info = np.finfo(dtype)
    if dtype.kind == "f":
        return np.array([nearest(value.real, info) for value in values], dtype)
    return np.array([complex(nearest(value.real, info), nearest(value.imag, info)) for value in values], dtype)


class CopyTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def copy(self, source: str, destination: str, *dtype: str) -> Path:
        subprocess.run([PROGRAM, source, destination, *dtype], cwd=self.folder, check=True)
        return self.folder / destination

    def assert_same(self, got: Mapping[str, np.ndarray], expected: Mapping[str, np.ndarray]) -> None:
        self.assertEqual(sorted(got), sorted(expected))
        for name, array in expected.items():
            native = array.byteswap().view(array.dtype.newbyteorder()) if array.dtype.byteorder == ">" else array
            self.assertEqual((got[name].dtype, got[name].shape), (native.dtype, native.shape), name)
            self.assertTrue(got[name].tobytes() == native.tobytes(), name)


class AgainstPython(CopyTest):
    def test_npy(self) -> None:
        versions = itertools.cycle([(1, 0), (2, 0), (3, 0)])
        for dtype, shape, endian, order in itertools.product(TYPES, SHAPES, "<>", "CF"):
            array = sample(dtype.newbyteorder(endian), shape).copy(order)
            with open(self.folder / "a.npy", "wb") as file:
                np.lib.format.write_array(file, array, next(versions))
            result = self.copy("a.npy", "b.npy")
            name = f"{array.dtype.str} {shape} {order}"
            self.assert_same({name: np.load(result)}, {name: array})
            result.unlink()

    def test_npz(self) -> None:
        arrays = {f"größe/{t.str} {s}": sample(t, s).T for t, s in itertools.product(TYPES, SHAPES)}
        arrays["zeros"] = np.zeros(1 << 20, ">f4")
        for save, name in [(np.savez, "compressed.npz"), (np.savez_compressed, "stored.npz")]:
            for content in [arrays, {}]:
                save(self.folder / "a.npz", **content)
                with np.load(self.copy("a.npz", name)) as result:
                    self.assert_same(result, content)

    def test_npz_made_by_other_tools(self) -> None:
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            archive.writestr("notes.txt", "not an array")
            archive.writestr("__MACOSX/._x.npy", "not an array")
            for length in [1, 2]:
                with archive.open("x.npy", "w", force_zip64=True) as member:
                    np.save(member, np.arange(length))
        with np.load(self.copy("a.npz", "b.npz")) as result:
            self.assert_same(result, {"x": np.arange(2)})

    def test_safetensors(self) -> None:
        arrays = {f"größe.{t.str} {s}": sample(t, s) for t, s in itertools.product(TYPES[:-1], SHAPES)}
        metadata = {"format": "np", "note": 'a "quoted"\nline'}
        safetensors.numpy.save_file(arrays, self.folder / "a.safetensors", metadata)
        with np.load(self.copy("a.safetensors", "a.npz")) as result:
            self.assert_same(result, arrays)
        self.assert_same(safetensors.numpy.load_file(self.copy("a.npz", "b.safetensors")), arrays)
        with safetensors.safe_open(self.copy("a.safetensors", "c.safetensors"), "np") as file:
            self.assertEqual(file.metadata(), metadata)

    def test_bfloat16(self) -> None:
        np.savez(self.folder / "a.npz", x=np.float32([1.5, -2]))
        written = safetensors.deserialize(self.copy("a.npz", "a.safetensors", "bfloat16").read_bytes())
        self.assertEqual(written, [("x", {"dtype": "BF16", "shape": [2], "data": b"\xc0\x3f\x00\xc0"})])

    def test_conversions(self) -> None:
        # NumPy leaves a float outside an integer type's range undefined, so floats stay inside all of them.
        reals = np.random.default_rng(7).uniform(0, 127, 1000)
        arrays = {t.name: sample(t, (1000,)) if t.kind in "biu" else reals.astype(t) for t in TYPES}
        arrays["complex64"] += 1j
        np.savez(self.folder / "a.npz", **arrays)
        for dtype in TYPES:
            with np.load(self.copy("a.npz", "b.npz", dtype.name)) as result, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                exact = {name: converted(array, dtype) for name, array in arrays.items()}
                self.assert_same(result, exact)
                for name, array in arrays.items():
                    if not np.array_equal(array.astype(dtype), exact[name]):
                        print(f"NumPy disagrees with exact arithmetic in converting {name} to {dtype}")

    def test_arrays_that_no_tensor_can_hold(self) -> None:
        for array, cause in [
            (np.array([{}, 1], dtype=object), "pickled Python objects"),
            (np.zeros(2, [("a", "f4"), ("b", [("c", "i2", (2,))])]), "structured records"),
            (np.array(["text"]), "'<U4'"),
        ]:
            np.save(self.folder / "a.npy", array)
            result = subprocess.run([PROGRAM, "a.npy", "b.npy"], cwd=self.folder, capture_output=True, text=True)
            self.assertEqual(result.returncode, 1)
            self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
