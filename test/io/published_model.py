"""Checks a real model's weights against the safetensors package: published_model.py COPY_ARRAYS."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import numpy as np
    import safetensors.numpy
except ImportError as missing:
    print(f"Skipped: {missing}. Run `pip install numpy safetensors`.")
    sys.exit(77)
WEIGHTS = os.environ.get("ETL_LIKE_MODEL_WEIGHTS")
if not WEIGHTS:
    print("Skipped: set ETL_LIKE_MODEL_WEIGHTS to a model's .safetensors file, with types that NumPy has.")
    sys.exit(77)

PROGRAM = sys.argv.pop(1)


class PublishedModel(unittest.TestCase):
    def test_every_array_has_the_same_bits_in_both_formats(self) -> None:
        expected = safetensors.numpy.load_file(WEIGHTS)
        self.assertGreater(len(expected), 0)
        for name, load in [("copy.npz", np.load), ("copy.safetensors", safetensors.numpy.load_file)]:
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run([PROGRAM, WEIGHTS, Path(folder, name)], check=True)
                got = dict(load(Path(folder, name)))
            self.assertEqual(sorted(got), sorted(expected))
            for key, array in expected.items():
                self.assertEqual((got[key].dtype, got[key].shape), (array.dtype, array.shape), key)
                self.assertTrue(got[key].tobytes() == array.tobytes(), key)


if __name__ == "__main__":
    unittest.main()
