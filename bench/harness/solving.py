"""Krait's solver on any operator, with vectors that stay on the device."""

from collections.abc import Sequence
from ctypes import byref, c_int64, c_void_p, pointer
from typing import Any

import numpy as np

from harness.binding import Krait, on_host
from krait import Error, capi
from krait.capi import Array, Attempt, Hints, Report, Sparse
from krait.reports import status_of


def norm(vector: Any) -> float:
    """The 2-norm without BLAS, whose threads would spin on into the next timing."""
    return float(np.sqrt(np.sum(np.abs(vector) ** 2)))


def known_solution(a: Any) -> Any:
    """The x* of `krait solve`."""
    return (1 + np.sin(np.arange(1.0, a.shape[1] + 1) ** 2)).astype(a.dtype)


def sparse_operator(krait: Krait, a: Any) -> c_void_p:
    """From a CSR matrix. The caller destroys it."""
    operator = c_void_p()
    arrays = (a.indptr, a.indices, a.data)
    entries = Sparse(capi.CSR, 0, 0, 0, *a.shape, *map(on_host, arrays))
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
        capi.library.kr_solver_destroy(self.handle)
        capi.library.kr_operator_destroy(self.operator)

    def set_values(self, values: Any) -> None:
        self.krait.call("operator_set_values", self.operator, on_host(values))

    def set_coordinates(self, points: Any) -> None:
        hints = Hints(coordinates=pointer(on_host(points)))
        self.krait.call("solver_set_hints", self.handle, byref(hints))

    def run(self, b: Array, x: Array, shifts: Sequence[complex] = ()) -> None:
        """A solve that does not converge raises no exception."""
        listed = np.array(shifts, complex)
        extra = (c_int64(listed.size), c_void_p(listed.ctypes.data)) if shifts else ()
        name = "solver_solve_shifts" if shifts else "solver_solve"
        try:
            self.krait.call(name, self.handle, *extra, b, x, byref(self.report))
        except Error:
            if self.report.outcome == 0:
                raise
        self.status = status_of(self.report.outcome)

    def attempts(self) -> list[Attempt]:
        found = [Attempt() for _ in range(self.report.attempts)]
        for k, attempt in enumerate(found):
            self.krait.call("solver_get_attempt", self.handle, c_int64(k), byref(attempt))
        return found

    def story(self) -> str:
        return ", ".join(f"{t.precond.name.decode()} {t.iterations}" for t in self.attempts())


class Solver(OperatorSolver):
    """A solver for a sparse matrix."""

    def __init__(self, krait: Krait, a: Any, options: str) -> None:
        self.a = a.tocsr()
        super().__init__(krait, sparse_operator(krait, self.a), options)

    def solve(self, b: Any) -> Any:
        x = np.empty(self.a.shape[1], b.dtype)
        self.run(on_host(b), on_host(x))
        return x
