"""Eigenpairs of Hermitian operators."""

import contextlib
from ctypes import byref, c_void_p
from typing import Any

from krait import arrays, calls, capi
from krait.arrays import describe, library_of
from krait.capi import check, library
from krait.errors import NotSolvedError
from krait.operators import as_operator, sparse_parts
from krait.reports import Report
from krait.solvers import Monitor, preconditioner_for


def eigs(
    A: Any,
    count: int = 6,
    *,
    mass: Any = None,
    M: Any = None,
    like: Any = None,
    device: str | None = None,
    threads: int | None = None,
    monitor: Monitor | None = None,
    **options: Any,
) -> tuple[Any, Any, Report]:
    """Returns ascending eigenvalues of A x = lambda mass x, their vectors as columns, and a report.

    The options `which` and `target` choose them, by default the lowest. `krait eigs --help`
    lists the others, and the named keywords are as for `Solver`. The results are arrays like
    `like`, or else like A's. In a NotSolvedError, `x` is the pair of them.
    """
    a = as_operator(A, like=like, symmetry="hermitian", device=device, threads=threads)
    parts = sparse_parts(A)
    source = library_of(like if like is not None else parts.values if parts else A)
    like = source.empty((a.shape[1],), a.dtype)
    b, m = (
        None if op is None else preconditioner_for(a, op, like, "hermitian") for op in (mass, M)
    )
    watch = calls.monitor_function(monitor) if monitor else calls.IDLE_MONITOR
    text = (b"" if monitor else calls.IDLE_INTERVAL) + b" " + capi.option_text(options)
    solver, report = c_void_p(), capi.Report()
    with a.context.lock, contextlib.ExitStack() as cleanup:
        values = source.empty((count,), arrays.real_like(a.dtype))
        vectors = source.empty((a.shape[1], count), a.dtype)
        check(library.kr_eigensolver_create(a.handle, b and b.handle, text, byref(solver)))
        cleanup.callback(library.kr_eigensolver_destroy, solver)
        check(library.kr_eigensolver_set_monitor(solver, watch, None))
        check(library.kr_eigensolver_set_preconditioner(solver, m and m.handle))
        results = byref(describe(values)), byref(describe(vectors)), byref(report)
        status = calls.call(library.kr_eigensolver_solve, solver, *results)
    told = Report.of(report)
    if status != capi.OK:
        raise NotSolvedError(told.message, (values, vectors), told)
    return values, vectors, told
