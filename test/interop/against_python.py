"""Passes another library's arrays through this one by DLPack: against_python.py BRIDGE_LIBRARY {NumPy|PyTorch}."""

import ctypes
import sys
import unittest
import weakref
from types import ModuleType
from typing import Any

try:
    import numpy as np

    if "PyTorch" in sys.argv:
        import torch
except ImportError as missing:
    print(f"Skipped: {missing}. Run `pip install {missing.name}`.")
    sys.exit(77)
if np.lib.NumpyVersion(np.__version__) < "2.1.0":
    print("Skipped: DLPack 1.0 needs NumPy 2.1 or later.")
    sys.exit(77)

# PyDLL keeps the interpreter's lock, which NumPy's deleter needs.
BRIDGE = ctypes.PyDLL(sys.argv.pop(1))
PYTHON = ctypes.pythonapi
PYTHON.PyCapsule_GetPointer.restype = ctypes.c_void_p
PYTHON.PyCapsule_New.restype = ctypes.py_object
# A capsule keeps a pointer to its name, so these must outlive it.
NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
USED_NAMES = {False: b"used_dltensor", True: b"used_dltensor_versioned"}


class Result:
    """What from_dlpack takes."""

    def __init__(self, pointer: int, versioned: bool) -> None:
        self.capsule = PYTHON.PyCapsule_New(ctypes.c_void_p(pointer), NAMES[versioned], None)

    def __dlpack__(self, **_: object) -> object:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


def call(name: str, array: Any, versioned: bool = True, library: ModuleType = np) -> Any:
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0)) if versioned else array.__dlpack__())
    function = getattr(BRIDGE, name)
    function.restype = ctypes.c_void_p
    pointer = function(ctypes.c_void_p(PYTHON.PyCapsule_GetPointer(capsule, NAMES[versioned])))
    if pointer is None:
        raise ValueError("refused")
    PYTHON.PyCapsule_SetName(capsule, USED_NAMES[versioned])
    return library.from_dlpack(Result(pointer, versioned))


class NumPy(unittest.TestCase):
    def test_every_type_and_layout_comes_back_in_the_same_memory(self) -> None:
        for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split():
            whole = np.arange(24).reshape(4, 6).astype(code)
            for array in [whole, whole.T, whole[::-1, 1::2], whole[:0]]:
                for result in [call("transpose_versioned", array), call("transpose_legacy", array, False)]:
                    np.testing.assert_array_equal(result, array.T, strict=True)
                    self.assertEqual(np.shares_memory(result, whole), array.size > 0)

    def test_the_array_lives_as_long_as_the_result(self) -> None:
        array = np.zeros((2, 3))
        alive = weakref.ref(array)
        result = call("transpose_versioned", array)
        result[2, 0] = 7
        self.assertEqual(array[0, 2], 7)
        del array
        self.assertIsNotNone(alive())
        del result
        self.assertIsNone(alive())

    def test_read_only_arrays(self) -> None:
        array = np.broadcast_to(np.float32([1, 2, 3]), (4, 3))
        self.assertRaises(ValueError, call, "transpose_versioned", array)
        sums = call("column_sums", array)
        self.assertEqual(sums.tolist(), [4, 8, 12])
        self.assertFalse(sums.flags.writeable)


class PyTorch(unittest.TestCase):
    def test_every_type_and_layout_comes_back_in_the_same_memory(self) -> None:
        for name in "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128".split():
            whole = torch.arange(24).reshape(4, 6).to(getattr(torch, name))
            for tensor in [whole, whole.T, whole[1:, 1::2]]:
                result = call("transpose_legacy", tensor, False, torch)
                torch.testing.assert_close(result, tensor.T, rtol=0, atol=0, check_stride=True)
                self.assertEqual(result.data_ptr(), tensor.data_ptr())


if __name__ == "__main__":
    unittest.main()
