"""NumPy's, CuPy's and PyTorch's arrays as kr_arrays, with no copy."""

import ctypes
import importlib
from types import SimpleNamespace
from typing import Any

import numpy as np

from krait.capi import DTYPE_CODES, DTYPES, Array
from krait.contexts import Context, context_for
from krait.dlpack import CUDA_KINDS, layout_of


class NumPy:
    """What Krait needs of the library that an array came from. Results go to that library."""

    device = "cpu"

    def dtype_of(self, array: Any) -> Any:
        return array.dtype

    def convert(self, array: Any, dtype: Any = None) -> Any:
        array = np.asarray(array, dtype)
        return (
            array
            if array.flags.aligned and array.dtype.isnative
            else array.astype(array.dtype.newbyteorder("="))
        )

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return np.empty(shape, dtype)

    def view(self, address: int, size: int, dtype: Any) -> Any:
        return np.frombuffer((ctypes.c_char * (size * dtype.itemsize)).from_address(address), dtype)

    def describe(self, array: Any) -> Array:
        if array.dtype not in DTYPE_CODES:
            raise TypeError(f"Krait does not take arrays of {array.dtype}")
        return Array(
            array.ctypes.data,
            None,
            DTYPE_CODES[array.dtype],
            array.ndim,
            array.shape,
            array.strides,
        )


class CuPy(NumPy):
    module_name = "cupy"

    def __init__(self, device: str) -> None:
        self.device = device
        self.module = importlib.import_module(self.module_name)
        self.index = int(device.partition(":")[2] or 0)

    def convert(self, array: Any, dtype: Any = None) -> Any:
        with self.module.cuda.Device(self.index):
            return self.module.asarray(array, dtype)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        with self.module.cuda.Device(self.index):
            return self.module.empty(shape, dtype)

    def view(self, address: int, size: int, dtype: Any) -> Any:
        layout = {"shape": (size,), "typestr": dtype.str, "data": (address, False), "version": 2}
        return self.convert(SimpleNamespace(__cuda_array_interface__=layout))

    def current_stream(self) -> tuple[int, Any]:
        stream = self.module.cuda.get_current_stream(self.index)
        return stream.ptr, stream

    def describe(self, array: Any) -> Array:
        """It also moves the GPU's context to this library's stream."""
        legacy_stream = 1  # DLPack's name for CUDA's default one
        context = context_for(self.device)
        if self.device == "cpu":
            capsule = array.__dlpack__()
        else:
            context.follow(*self.current_stream())
            capsule = array.__dlpack__(stream=context.stream or legacy_stream)
        address, dtype, shape, strides = layout_of(capsule)
        return Array(address, context.handle, DTYPE_CODES[dtype], len(shape), shape, strides)


class Torch(CuPy):
    module_name = "torch"

    def dtype_of(self, array: Any) -> Any:
        return np.dtype(str(array.dtype).removeprefix("torch."))

    def convert(self, array: Any, dtype: Any = None) -> Any:
        own = None if dtype is None else getattr(self.module, np.dtype(dtype).name)
        array = self.module.as_tensor(array, dtype=own, device=self.device)
        return array.detach().resolve_conj().resolve_neg()

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return self.module.empty(shape, dtype=getattr(self.module, dtype.name), device=self.device)

    def view(self, address: int, size: int, dtype: Any) -> Any:
        if self.device == "cpu":
            return self.convert(NumPy.view(self, address, size, dtype))
        return super().view(address, size, dtype)

    def current_stream(self) -> tuple[int, Any]:
        stream = self.module.cuda.current_stream(self.index)
        return stream.cuda_stream, stream


NUMPY = NumPy()


def library_of(array: Any) -> NumPy:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return NUMPY
    if hasattr(array, "resolve_conj"):
        return Torch(str(array.device))
    kind, index = array.__dlpack_device__()
    return CuPy(f"cuda:{index}") if kind in CUDA_KINDS else NUMPY


def dtype_of(array: Any) -> Any:
    source = library_of(array)
    return source.dtype_of(source.convert(array))


def describe(array: Any, dtype: Any = None) -> Array:
    """The result keeps the array alive, or its copy in another dtype."""
    source = library_of(array)
    array = source.convert(array, dtype)
    described = source.describe(array)
    described.owner = array
    return described


def view(source: NumPy, vector: Array) -> Any:
    """Of a contiguous vector of Krait's, which lies on the source's device."""
    return source.view(vector.data or 0, vector.shape[0], DTYPES[vector.dtype - 1])


def scalar_type(*dtypes: Any) -> Any:
    """The dtype in which Krait works on these: integers count as double precision."""
    common = np.result_type(*dtypes)
    if common.kind not in "biufc" or common.char in "gG":
        raise TypeError(f"Krait works in float32, float64, complex64 or complex128, not {common}")
    return np.promote_types(common, np.float32) if common.kind in "fc" else np.dtype(np.float64)


def complex_like(dtype: Any) -> Any:
    return np.promote_types(dtype, np.complex64)


def real_like(dtype: Any) -> Any:
    return np.dtype(dtype.char.lower())


def choose_context(device: str | None, threads: int | None, *sources: NumPy) -> Context:
    """With no device named, the first GPU on which any of the arrays lies."""
    on_gpus = (source.device for source in sources if source.device != "cpu")
    return context_for(device or next(on_gpus, "cpu"), threads)
