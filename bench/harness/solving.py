"""Krait's solver on SciPy's matrices, through ctypes."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_char, c_double, c_int32, c_int64, c_void_p
from typing import Any

import numpy as np

from harness.binding import Array, Krait, KraitError, on_host

CSR = 1
SOLVED = ("converged", "least_squares", "solved_to_rounding")


def norm(vector: Any) -> float:
    """The 2-norm without BLAS, whose threads would spin on into the next timing."""
    return float(np.sqrt(np.sum(np.abs(vector) ** 2)))


def known_solution(a: Any) -> Any:
    """The x* of `krait solve`."""
    return (1 + np.sin(np.arange(1.0, a.shape[1] + 1) ** 2)).astype(a.dtype)


class Sparse(ctypes.Structure):
    _fields_ = [
        ("format", c_int32),
        ("flags", c_int32 * 3),
        ("shape", c_int64 * 2),
        ("arrays", Array * 3),
        ("reserved", c_int64 * 8),
    ]


class Report(ctypes.Structure):
    _fields_ = [
        ("outcome", c_int32),
        ("restarts", c_int32),
        ("iterations", c_int64),
        ("residuals", c_double * 2),
        ("seconds", c_double * 2),
        ("names", c_char * 64),
        ("message", c_char * 384),
        ("figures", c_int64 * 7),
        ("attempts", c_int64),
        ("error_estimate", c_double),
        ("unused_hints", c_char * 64),
        ("products", c_int64),
        ("is_proved", c_int64),
        ("rest", c_int64 * 47),
    ]


class Attempt(ctypes.Structure):
    _fields_ = [
        ("method", c_char * 32),
        ("reason", c_char * 256),
        ("iterations", c_int64),
        ("figures", c_double * 2),
        ("precond", c_char * 32),
        ("entries", c_int64),
        ("bytes", c_int64),
        ("levels", c_int64),
        ("flags", c_int32 * 2),
        ("positive", c_int64),
        ("rest", c_int64 * 48),
    ]


class Hints(ctypes.Structure):
    _fields_ = [("others", c_void_p * 4), ("coordinates", c_void_p), ("reserved", c_int64 * 11)]


def sparse_operator(krait: Krait, a: Any) -> c_void_p:
    """From a CSR matrix. The caller destroys it."""
    operator = c_void_p()
    arrays = (a.indptr, a.indices, a.data)
    entries = Sparse(CSR, shape=a.shape, arrays=tuple(map(on_host, arrays)))
    krait.call("operator_sparse", krait.context, byref(entries), byref(operator))
    return operator


class OperatorSolver:
    """It takes over the operator. After a solve, `status` and `report` say how it went."""

    def __init__(self, krait: Krait, operator: c_void_p, options: str) -> None:
        self.krait = krait
        self.report = Report()
        self.status = ""
        self.handle, self.operator = c_void_p(), operator
        krait.call("solver_create", self.operator, options, byref(self.handle))

    def __del__(self) -> None:
        self.krait.library.kr_solver_destroy(self.handle)
        self.krait.library.kr_operator_destroy(self.operator)

    def set_values(self, values: Any) -> None:
        self.krait.call("operator_set_values", self.operator, on_host(values))

    def set_coordinates(self, points: Any) -> None:
        array = on_host(points)
        hints = Hints(coordinates=ctypes.addressof(array))
        self.krait.call("solver_set_hints", self.handle, byref(hints))

    def run(self, b: Array, x: Array, shifts: Sequence[complex] = ()) -> None:
        """A solve that does not converge raises no exception."""
        listed = np.array(shifts, complex)
        extra = (c_int64(listed.size), c_void_p(listed.ctypes.data)) if shifts else ()
        name = "solver_solve_shifts" if shifts else "solver_solve"
        try:
            self.krait.call(name, self.handle, *extra, b, x, byref(self.report))
        except KraitError:
            if self.report.outcome == 0:
                raise
        name_of = self.krait.library.kr_outcome_name
        name_of.restype = ctypes.c_char_p
        self.status = name_of(self.report.outcome).decode()

    def attempts(self) -> list[Attempt]:
        found = [Attempt() for _ in range(self.report.attempts)]
        for k, attempt in enumerate(found):
            self.krait.call("solver_get_attempt", self.handle, c_int64(k), byref(attempt))
        return found

    def story(self) -> str:
        return ", ".join(f"{t.precond.decode()} {t.iterations}" for t in self.attempts())


class Solver(OperatorSolver):
    """A solver for a sparse matrix."""

    def __init__(self, krait: Krait, a: Any, options: str) -> None:
        self.a = a.tocsr()
        super().__init__(krait, sparse_operator(krait, self.a), options)

    def solve(self, b: Any) -> Any:
        x = np.empty(self.a.shape[1], b.dtype)
        self.run(on_host(b), on_host(x))
        return x
