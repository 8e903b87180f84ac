"""The C library and its structs, through ctypes. include/krait/ describes them.

KRAIT_LIBRARY names another libkrait.so than the package's own.
"""

import ctypes
import os
from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from krait.errors import error_for

library = ctypes.CDLL(
    os.environ.get("KRAIT_LIBRARY") or str(Path(__file__).parent / "lib/libkrait.so")
)
for name in ("kr_last_error", "kr_outcome_name", "kr_version"):
    getattr(library, name).restype = c_char_p

OK, NOT_SOLVED, CALLBACK_ERROR = 0, 1, 8
CSR, CSC, COO = 1, 2, 3
SYMMETRIES = ("general", "symmetric", "hermitian")

# In the order of kr_dtype, which counts from 1.
DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()]  # noqa: SIM905
DTYPE_CODES = {dtype: code for code, dtype in enumerate(DTYPES, 1)}


class Array(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("context", c_void_p),
        ("dtype", c_int32),
        ("ndim", c_int32),
        ("shape", c_int64 * 16),
        ("strides", c_int64 * 16),
        ("reserved", c_int64 * 5),
    ]


class Complex(ctypes.Structure):
    _fields_ = [("re", c_double), ("im", c_double)]


class Sparse(ctypes.Structure):
    _fields_ = [
        ("format", c_int32),
        ("symmetry", c_int32),
        ("one_triangle", c_int32),
        ("index_base", c_int32),
        ("rows", c_int64),
        ("cols", c_int64),
        ("row_index", Array),
        ("col_index", Array),
        ("values", Array),
        ("reserved", c_int64 * 8),
    ]


class OperatorInfo(ctypes.Structure):
    _fields_ = [
        ("rows", c_int64),
        ("cols", c_int64),
        ("nonzeros", c_int64),
        ("dtype", c_int32),
        ("symmetry", c_int32),
        ("traits", c_int32),
        ("reserved", c_int32 * 21),
        ("context", c_void_p),
    ]


class Hints(ctypes.Structure):
    _fields_ = [
        ("near_null", POINTER(Array)),
        ("fields", POINTER(Array)),
        ("first_inverse", c_void_p),
        ("schur_inverse", c_void_p),
        ("coordinates", POINTER(Array)),
        ("reserved", c_int64 * 11),
    ]


class Report(ctypes.Structure):
    _fields_ = [
        ("outcome", c_int32),
        ("restarts", c_int32),
        ("iterations", c_int64),
        ("residual", c_double),
        ("residual_norm", c_double),
        ("setup_seconds", c_double),
        ("solve_seconds", c_double),
        ("method", c_char * 32),
        ("precond", c_char * 32),
        ("message", c_char * 384),
        ("columns", c_int64),
        ("solved_columns", c_int64),
        ("normal_residual", c_double),
        ("removed", c_double),
        ("norm_estimate", c_double),
        ("condition_estimate", c_double),
        ("preconditioned_condition_estimate", c_double),
        ("attempts", c_int64),
        ("error_estimate", c_double),
        ("unused_hints", c_char * 64),
        ("products", c_int64),
        ("is_proved", c_int64),
        ("reserved", c_int64 * 47),
    ]


class MemberReport(ctypes.Structure):
    _fields_ = [
        ("outcome", c_int32),
        ("method", c_int32),
        ("iterations", c_int64),
        ("residual", c_double),
        ("error_estimate", c_double),
        ("reserved", c_int64 * 2),
    ]


class PreconditionerInfo(ctypes.Structure):
    _fields_ = [
        ("name", c_char * 32),
        ("entries", c_int64),
        ("bytes", c_int64),
        ("levels", c_int64),
        ("is_complete", c_int32),
        ("has_inertia", c_int32),
        ("positive", c_int64),
        ("negative", c_int64),
        ("zero", c_int64),
        ("perturbed", c_int64),
        ("diagonal_shift", c_double),
        ("drop_tolerance", c_double),
        ("fill", c_double),
        ("reserved", c_int64 * 17),
    ]


class Attempt(ctypes.Structure):
    _fields_ = [
        ("method", c_char * 32),
        ("reason", c_char * 256),
        ("iterations", c_int64),
        ("residual", c_double),
        ("setup_seconds", c_double),
        ("precond", PreconditionerInfo),
        ("is_stale", c_int32),
        ("is_single", c_int32),
        ("reserved", c_int32 * 48),
    ]


class Progress(ctypes.Structure):
    _fields_ = [
        ("iteration", c_int64),
        ("max_iterations", c_int64),
        ("residual", c_double),
        ("tolerance", c_double),
        ("column", c_int64),
        ("is_setting_up", c_int64),
        ("reserved", c_int64 * 10),
    ]


class FileInfo(ctypes.Structure):
    _fields_ = [
        ("rows", c_int64),
        ("cols", c_int64),
        ("dtype", c_int32),
        ("is_dense", c_int32),
        ("comment", c_char_p),
        ("warning", c_char_p),
        ("rhs", c_void_p),
        ("first_row", c_int64),
        ("total_rows", c_int64),
        ("reserved", c_int64 * 8),
    ]


ApplyFunction = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(Array), POINTER(Array))
MonitorFunction = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(Progress))


def check(status: int) -> None:
    if status != OK:
        raise error_for(status, library.kr_last_error().decode(errors="replace"))


def option_text(options: dict[str, Any]) -> bytes:
    """None leaves an option at its default."""
    words = []
    for name, value in options.items():
        if isinstance(value, bool | np.bool_):
            words.append(f"{name}={str(value).lower()}")
        elif isinstance(value, complex | np.complexfloating):
            words.append(f"{name}={float(value.real)}{float(value.imag):+}i")
        elif value is not None:
            words.append(f"{name}={value}")
    return " ".join(words).encode()
