"""Checks a real model's weights against the safetensors package: published_model.py COPY_ARRAYS."""

import os
import sys
import unittest

from against_python import CopyTest, np, safetensors  # reports a skip if a package is missing

WEIGHTS = os.environ.get("ETL_LIKE_MODEL_WEIGHTS")
if not WEIGHTS:
    print("Skipped: set ETL_LIKE_MODEL_WEIGHTS to a model's .safetensors file, with types that NumPy has.")
    sys.exit(77)


class PublishedModel(CopyTest):
    def test_every_array_has_the_same_bits_in_both_formats(self) -> None:
        weights = os.path.abspath(WEIGHTS)
        expected = safetensors.numpy.load_file(weights)
        self.assertGreater(len(expected), 0)
        for name, load in [("copy.npz", np.load), ("copy.safetensors", safetensors.numpy.load_file)]:
            self.assert_same(dict(load(self.copy(weights, name))), expected)


if __name__ == "__main__":
    unittest.main()
