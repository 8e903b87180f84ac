"""Linear systems."""

import threading
from collections.abc import Callable, Sequence
from ctypes import byref, c_double, c_int64, c_void_p, pointer
from typing import Any

import numpy as np

from krait import arrays, calls, capi
from krait.arrays import describe, library_of
from krait.capi import check, library
from krait.errors import InputError, NotSolvedError
from krait.operators import Operator, Symmetry, as_operator
from krait.reports import Report, attempts_of

Monitor = Callable[[capi.Progress], Any]
COMPLEX = np.dtype(complex)


def preconditioner_for(a: Operator, m: Any, like: Any, symmetry: Symmetry) -> Operator:
    if isinstance(m, Operator):
        return m
    own = np.dtype(getattr(m, "dtype", a.dtype)) if library_of(m) is arrays.NUMPY else a.dtype
    if like is None or not hasattr(m, "shape"):
        like = library_of(like).empty((a.shape[1],), a.dtype)
    dtype = a.vector_type(own) if own.kind == "c" else arrays.real_like(a.dtype)
    return as_operator(
        m,
        like=like,
        dtype=dtype,
        symmetry=symmetry,
        device=a.context.device,
        threads=a.context.threads,
    )


def hints_of(**given: Any) -> capi.Hints:
    return capi.Hints(
        **{name: pointer(describe(value)) for name, value in given.items() if value is not None}
    )


class Solver:
    """Solves with one operator again and again, and keeps its preconditioner and its workspace.

    A, `like`, `symmetry`, `device` and `threads` are as for `as_operator`. M applies the inverse of
    a preconditioner, in place of Krait's choice. `monitor` gets each iteration's progress, and ends
    the solve if it returns true. `null_space` and the hints `near_null`, `coordinates` and `fields`
    are arrays. The other keywords are the C library's options.
    """

    def __init__(
        self,
        A: Any,
        *,
        M: Any = None,
        like: Any = None,
        symmetry: Symmetry = "general",
        device: str | None = None,
        threads: int | None = None,
        monitor: Monitor | None = None,
        null_space: Any = None,
        near_null: Any = None,
        coordinates: Any = None,
        fields: Any = None,
        **options: Any,
    ) -> None:
        self.handle = c_void_p()
        self.operator = a = as_operator(
            A, like=like, symmetry=symmetry, device=device, threads=threads
        )
        self.lock = a.context.lock if a.context.handle else threading.RLock()
        self.monitor = calls.monitor_function(monitor) if monitor else calls.IDLE_MONITOR
        self.needs_complex: list[Any] = []
        text = (b"" if monitor else calls.IDLE_INTERVAL) + b" " + capi.option_text(options)
        with self.lock:
            check(library.kr_solver_create(a.handle, text, byref(self.handle)))
            check(library.kr_solver_set_monitor(self.handle, self.monitor, None))
            if M is not None:
                self.preconditioner = preconditioner_for(a, M, like, symmetry)
                self.needs_complex.append(self.preconditioner.dtype)
                check(library.kr_solver_set_preconditioner(self.handle, self.preconditioner.handle))
            if null_space is not None:
                self.needs_complex.append(arrays.dtype_of(null_space))
                vectors = describe(null_space, a.vector_type(self.needs_complex[-1]))
                calls.call(library.kr_solver_set_null_space, self.handle, byref(vectors))
            if not (near_null is None and coordinates is None and fields is None):
                hints = hints_of(near_null=near_null, coordinates=coordinates, fields=fields)
                check(library.kr_solver_set_hints(self.handle, byref(hints)))

    def __del__(self, destroy: Any = library.kr_solver_destroy) -> None:
        if self.handle:
            with self.lock:
                destroy(self.handle)

    def __reduce__(self) -> Any:
        raise TypeError("a Solver cannot be copied or pickled; make another")

    def set_options(self, **options: Any) -> None:
        with self.lock:
            check(library.kr_solver_set_options(self.handle, capi.option_text(options)))

    def set_values(self, values: Any) -> None:
        """New values: a matrix with the same pattern, or its `data`."""
        with self.lock:
            self.operator.set_values(values)

    def new_x(self, b: Any, x0: Any, shifts: Any) -> Any:
        a, source = self.operator, library_of(b)
        imaginary = c_double()
        check(library.kr_solver_get_shift(self.handle, byref(c_double()), byref(imaginary)))
        dtypes = [source.dtype_of(b), *self.needs_complex]
        dtypes += [COMPLEX] if imaginary or (shifts is not None and shifts.imag.any()) else []
        dtypes += [] if x0 is None else [arrays.dtype_of(x0)]
        shape = (
            a.result_shape(tuple(b.shape), a.shape[1])
            if shifts is None
            else (a.shape[1], shifts.size)
        )
        return source.empty(shape, a.vector_type(*dtypes))

    def solve(
        self, b: Any, x0: Any = None, *, shifts: Sequence[complex] | None = None, out: Any = None
    ) -> tuple[Any, Report]:
        """Returns x and the report, or raises NotSolvedError with both.

        b is a vector, or has one in each column, and is brought to A's precision. x is the same
        kind of array. With `shifts`, its column k solves (A - shifts[k] I) x = b.
        """
        a, source = self.operator, library_of(b)
        listed = None if shifts is None else np.ascontiguousarray(shifts, COMPLEX)
        report = capi.Report()
        with self.lock:
            b = source.convert(b, a.vector_type(arrays.dtype_of(b)))
            if tuple(b.shape) != a.grid and (not 1 <= b.ndim <= 2 or b.shape[0] != a.shape[0]):
                raise InputError(f"b has shape {tuple(b.shape)}, but A has {a.shape[0]} rows")

            x = self.new_x(b, x0, listed) if out is None else out
            if library_of(x) is arrays.NUMPY and not (
                isinstance(x, np.ndarray) and x.flags.behaved and x.dtype.isnative
            ):
                raise InputError("out must be an array that can be written")
            if x0 is not None:
                b = b if out is None else b * 1  # `out` may share its memory
                x[...] = library_of(x).convert(x0).reshape(x.shape)
            check(library.kr_solver_set_guess(self.handle, x0 is not None))

            rest = byref(source.describe(b)), byref(describe(x)), byref(report)
            if listed is None:
                status = calls.call(library.kr_solver_solve, self.handle, *rest)
            else:
                points = c_int64(listed.size), c_void_p(listed.ctypes.data)
                status = calls.call(library.kr_solver_solve_shifts, self.handle, *points, *rest)
            told = Report.of(report, attempts_of(self.handle, report.attempts))
        if status != capi.OK:
            raise NotSolvedError(told.message, x, told)
        return x, told


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    shifts: Sequence[complex] | None = None,
    out: Any = None,
    **options: Any,
) -> tuple[Any, Report]:
    """Solves A x = b, and returns x and the report. If x fails a check, it raises NotSolvedError.

    A is a sparse or a dense matrix, a LinearOperator, a function or an Operator. The work is done
    where A or b lies, in the wider of their precisions. The keywords are those of `Solver`.
    """
    b = library_of(b).convert(b)
    return Solver(A, like=b, **options).solve(b, x0, shifts=shifts, out=out)
