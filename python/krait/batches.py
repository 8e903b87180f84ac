"""Many small systems at once."""

from ctypes import byref
from typing import Any

from krait import arrays, calls, capi
from krait.arrays import describe, library_of
from krait.errors import InputError, NotSolvedError
from krait.operators import needs_reordering, sparse_parts
from krait.reports import MemberReport, status_of

METHODS = ("none", "cg", "minres", "bicgstab", "solve")


def solve_batch(
    A: Any, b: Any, x0: Any = None, *, values: Any = None, **options: Any
) -> tuple[Any, list[MemberReport]]:
    """Solves A[k] x[k] = b[k] for each k, where A lies, and returns x and a report for each.

    A has shape (count, n, n), and b (count, n). Or A is a sparse matrix that gives all the systems
    their pattern, and `values` has a row like its `data` for each. If any is not solved,
    NotSolvedError holds x and the reports of all.
    """
    if needs_reordering(A):
        if A.format not in ("csr", "csc"):
            raise InputError(f"the pattern is {A.format}; it must be csr, csc or coo")
        A = A.tocoo()  # which keeps the order of its `data`
    parts = sparse_parts(A)
    if (parts is None) != (values is None):
        raise InputError(
            "A must be an array of shape (count, n, n), or a sparse pattern with `values`"
        )
    values = A if values is None else values
    source = library_of(b)
    dtype = arrays.scalar_type(arrays.dtype_of(values), arrays.dtype_of(b))
    with arrays.choose_context(None, None, library_of(values), source).lock:
        b = source.convert(b, dtype)
        x = source.empty(tuple(b.shape), dtype)
        if x0 is not None:
            x[...] = source.convert(x0)
        described = [describe(part) for part in parts.indices] if parts else []
        described.append(describe(values, dtype))
        members = (capi.MemberReport * (len(b) if b.ndim else 0))()
        report = capi.Report()
        matrices = (
            capi.Sparse(parts.format, 0, 0, 0, *A.shape, *described) if parts else described[0]
        )
        status = calls.call(
            capi.library.kr_solve_sparse_batch if parts else capi.library.kr_solve_batch,
            byref(matrices),
            byref(describe(b)),
            byref(describe(x)),
            capi.option_text(options | {"guess": x0 is not None}),
            members,
            byref(report),
        )
    reports = [
        MemberReport(
            status_of(m.outcome), METHODS[m.method], m.iterations, m.residual, m.error_estimate
        )
        for m in members
    ]
    if status != capi.OK:
        raise NotSolvedError(report.message.decode(), x, reports)
    return x, reports
