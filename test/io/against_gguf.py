"""Checks the GGUF reader against the gguf package: against_gguf.py COPY_ARRAYS_PROGRAM."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import gguf
    import numpy as np
    import safetensors.numpy
except ImportError as missing:
    print(f"Skipped: {missing}. Run `pip install gguf safetensors`.")
    sys.exit(77)

PROGRAM = sys.argv.pop(1)
TYPES = gguf.GGMLQuantizationType
FLOATS = ["F32", "F16", "BF16", "Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K"]
PLAIN = {"F64": np.float64, "I8": np.int8, "I16": np.int16, "I32": np.int32, "I64": np.int64}


def random_blocks(kind, shape):
    """Any bytes are blocks, so NaNs and subnormals are among their scales."""
    return np.random.default_rng(kind.value).integers(0, 256, gguf.quant_shape_to_byte_shape(shape, kind), np.uint8)


class Gguf(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.source, self.copy = Path(folder.name) / "model.gguf", Path(folder.name) / "copy.npz"

    def copied(self, arrays, *to_type, alignment=None):
        writer = gguf.GGUFWriter(self.source, "llama")
        if alignment:
            writer.add_custom_alignment(alignment)
        writer.add_token_list([f"token {number} é" for number in range(20000)])
        writer.add_array("nested", [[1, 2], [3]])
        for name, (array, kind) in arrays.items():
            writer.add_tensor(name, array, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return subprocess.run([PROGRAM, self.source, self.copy, *to_type], capture_output=True, text=True, check=False)

    def test_floats_have_the_values_that_the_package_decodes(self):
        for shape, alignment in [((256,), None), ((3, 2, 512), 128), ((301, 256), None)]:
            arrays = {name: (random_blocks(TYPES[name], shape), TYPES[name]) for name in FLOATS}
            self.assertEqual(self.copied(arrays, "float32", alignment=alignment).stderr, "")
            with np.load(self.copy) as found, np.errstate(all="ignore"):
                for name, (blocks, kind) in arrays.items():
                    with self.subTest(name=name, shape=shape):
                        np.testing.assert_array_equal(found[name], gguf.dequantize(blocks, kind), strict=True)

    def test_weights_are_rounded_as_the_package_rounds_them(self):
        self.copy = self.copy.with_suffix(".safetensors")
        values = np.random.default_rng(0).standard_normal((37, 512), np.float32)
        values[:9] = np.round(values[:9] * 20)  # ties
        for own, kind in [("q8", TYPES.Q8_0), ("q4", TYPES.Q4_0)]:
            self.assertEqual(self.copied({"w": (values, None)}, own).stderr, "")
            np.testing.assert_array_equal(safetensors.numpy.load_file(self.copy)["w"], gguf.quantize(values, kind))

    def test_blocks_load_as_q8(self):
        self.copy = self.copy.with_suffix(".safetensors")
        for name in ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K"]:
            with self.subTest(name):
                blocks, is_exact = random_blocks(TYPES[name], (19, 512)), name.endswith("_0")
                blocks[:, 1::2] &= 0x3F if not is_exact else 0xFF  # so that the scales are finite
                self.assertEqual(self.copied({"w": (blocks, TYPES[name])}, "q8").stderr, "")
                with np.errstate(all="ignore"):
                    found = gguf.dequantize(safetensors.numpy.load_file(self.copy)["w"], TYPES.Q8_0)
                    wanted = gguf.dequantize(blocks, TYPES[name])
                rounded = wanted if is_exact else gguf.dequantize(gguf.quantize(wanted, TYPES.Q8_0), TYPES.Q8_0)
                np.testing.assert_array_equal(found, rounded)

    def test_other_plain_types_keep_their_own(self):
        arrays = {name: (np.arange(-3, 3, dtype=kind).reshape(2, 3), None) for name, kind in PLAIN.items()}
        self.assertEqual(self.copied(arrays).stderr, "")
        with np.load(self.copy) as found:
            for name, (array, _) in arrays.items():
                np.testing.assert_array_equal(found[name], array, strict=True)

    def test_the_rest_are_refused_by_name(self):
        for kind in TYPES:
            if kind.name not in FLOATS and kind.name not in PLAIN:
                with self.subTest(kind.name):
                    error = self.copied({"x": (random_blocks(kind, (256,)), kind)}).stderr
                    self.assertIn(f"array 'x': holds {kind.name}, which cannot be loaded", error)


if __name__ == "__main__":
    unittest.main()
