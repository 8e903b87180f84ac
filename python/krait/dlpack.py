"""Reading the layout of another library's array from its DLPack capsule."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np

CUDA_KINDS = (2, 13)  # of DLDeviceType: a GPU's memory, and managed memory


class Tensor(ctypes.Structure):
    """DLTensor, with which a DLManagedTensor begins."""

    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


get_tensor = ctypes.PYFUNCTYPE(POINTER(Tensor), ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def layout_of(capsule: Any) -> tuple[int, Any, tuple[int, ...], tuple[int, ...]]:
    """The address, the dtype, the shape and the strides in bytes, valid while the capsule lives."""
    tensor = get_tensor(capsule, b"dltensor").contents
    kind = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}.get(tensor.kind)
    if kind is None or tensor.lanes != 1:
        raise TypeError("the array's dtype is not one of NumPy's")
    dtype = np.dtype(f"{kind}{tensor.bits // 8}")
    shape = tuple(tensor.shape[: tensor.ndim])
    compact = (int(np.prod(shape[axis + 1 :])) for axis in range(tensor.ndim))
    steps = tensor.strides[: tensor.ndim] if tensor.strides else compact
    strides = tuple(step * dtype.itemsize for step in steps)
    return (tensor.data or 0) + tensor.byte_offset, dtype, shape, strides
