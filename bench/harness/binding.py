"""Calls of the C API that the Python package does not wrap, on its structs."""

from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_void_p
from typing import Any

import numpy as np

from krait import capi
from krait.capi import DTYPES, Array


def describe(address: int, like: Any, context: c_void_p | None) -> Array:
    """The memory at `address`, with the layout of a NumPy or CuPy array."""
    dtype = DTYPES.index(like.dtype) + 1
    return Array(address, context, dtype, like.ndim, tuple(like.shape), tuple(like.strides))


def on_host(array: Any) -> Array:
    return describe(array.ctypes.data, array, None)


def several(arrays: Sequence[Array]) -> Any:
    return (Array * len(arrays))(*arrays)


def texts(names: Sequence[str]) -> Any:
    return (c_char_p * len(names))(*(name.encode() for name in names))


class Krait:
    """A context."""

    def __init__(self, device: str) -> None:
        self.context = c_void_p()
        self.owners: list[c_void_p] = []
        self.call("context_create", device, byref(self.context))

    def call(self, name: str, *arguments: Any) -> None:
        """Calls kr_NAME. Strings become C strings, and an Array goes by its address."""
        converted = [
            a.encode() if isinstance(a, str) else byref(a) if isinstance(a, Array) else a
            for a in arguments
        ]
        capi.check(getattr(capi.library, "kr_" + name)(*converted))

    def new(self, name: str, *arguments: Any) -> Array:
        """Calls a function that allocates. Its result lasts until `release`."""
        out, owner = Array(), c_void_p()
        self.call(name, *arguments, out, byref(owner))
        self.owners.append(owner)
        return out

    def release(self) -> None:
        while self.owners:
            capi.library.kr_buffer_destroy(self.owners.pop())

    def upload(self, array: Any) -> Array:
        """A copy on the context's device, with the same strides."""
        base = array.base if isinstance(array.base, np.ndarray) and array.size else array
        flat = base.ravel(order="K")
        copy = self.new("array_convert", on_host(flat), self.context, on_host(flat).dtype, 0)
        return describe(copy.data + array.ctypes.data - base.ctypes.data, array, self.context)

    def download(self, array: Array) -> Any:
        result = np.empty(array.shape[: array.ndim], DTYPES[array.dtype - 1])
        self.call("array_copy", array, on_host(result))
        return result

    def evaluator(self, text: str, operands: dict[str, Array], out: Array) -> Callable[[], None]:
        """A function that evaluates the expression into `out`."""
        arguments = (len(operands), texts(list(operands)), several(list(operands.values())))
        return lambda: self.call("eval", text, *arguments, out)
