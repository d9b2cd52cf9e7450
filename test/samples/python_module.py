"""Checks the module that `pip install samples/python` makes."""

import gc
import sys
import unittest
from unittest import mock

import fused
import numpy as np


def standardised(x):
    x = x.astype(float)
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)


class Tensor(np.ndarray):
    """It answers as a PyTorch tensor would."""

    requires_grad = False

    def is_neg(self):
        return False

    is_conj = is_neg


class LazyTensor(Tensor):
    """As from `z.conj().imag`."""

    def is_neg(self):
        return True


class Module(unittest.TestCase):
    def setUp(self):
        self.x = np.random.default_rng(0).standard_normal((40, 70), np.float32)

    def test_any_layout_is_read_and_written_in_place(self):
        for part in [self.x, self.x.T, self.x[::-2, 3::5], self.x[:0]]:
            wanted = standardised(part)
            np.testing.assert_allclose(fused.standardise(part), wanted, atol=1e-5)
            fused.standardise_in_place(part)
            np.testing.assert_allclose(part, wanted, atol=1e-5)

    def test_a_result_is_the_tensor_itself_and_keeps_it(self):
        result = fused.standardise(np.broadcast_to(self.x[0], (5000, 70)))
        gc.collect()
        fused.standardise(np.zeros((5000, 70), np.float32))
        self.assertTrue(result.dtype == np.float32 and result.flags.writeable and not result.flags.owndata)
        np.testing.assert_allclose(result[-1], standardised(self.x)[0], atol=1e-5)

    def test_pytorch_hears_of_a_write_and_of_no_read(self):
        graph = mock.Mock()
        tensor = self.x.view(Tensor)
        with mock.patch.dict(sys.modules, {"torch": mock.Mock(), "torch.autograd.graph": graph}):
            fused.standardise(tensor)
            graph.increment_version.assert_not_called()
            fused.standardise_in_place(tensor)
        self.assertIs(graph.increment_version.call_args.args[0], tensor)

    def test_a_refusal_names_its_cause(self):
        unaligned = np.frombuffer(bytearray(17), np.float32, offset=1).reshape(2, 2)
        for array, cause in [
            (self.x.astype(float), "holds float64, but must hold float32"),
            (self.x[0], "has rank 1, but must have rank 2"),
            (np.broadcast_to(self.x, self.x.shape), "read-only"),
            (unaligned, "not aligned"),
            (self.x.view(LazyTensor), "resolve_neg"),
            (np.ma.masked_less(self.x, 0), "has a mask"),
            (self.x.tolist(), r"(?s)dtype=float32, ndim=2.*list"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(TypeError, cause):
                fused.standardise_in_place(array)


if __name__ == "__main__":
    unittest.main()
