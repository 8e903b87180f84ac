"""The solvers of scipy.sparse.linalg, with their signatures, defaults and results.

`info` is 0 only if x passed Krait's checks. With no M, Krait chooses a preconditioner.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence

from krait import capi
from krait.arrays import library_of
from krait.eigen import eigs
from krait.errors import InputError, NotSolvedError
from krait.operators import Operator, Symmetry, as_operator
from krait.reports import Report
from krait.solvers import Solver

__all__ = ["bicgstab", "cg", "eigsh", "gmres", "lsmr", "minres"]

Callback = Callable[[Any], Any] | None
BREAKDOWNS = ("breakdown", "not_finite", "indefinite_operator", "indefinite_preconditioner")


def system_of(A: Any, b: Any, symmetry: Symmetry) -> tuple[Operator, Any]:
    b = library_of(b).convert(b)
    a = as_operator(A, like=b, symmetry=symmetry)
    if tuple(b.shape) not in ((a.shape[0],), (a.shape[0], 1)):
        raise InputError(f"shapes of A {a.shape} and b {tuple(b.shape)} are incompatible")
    return a, b.reshape(-1)


def attempt(solver: Solver, b: Any, x0: Any, out: Any = None) -> tuple[Any, Report]:
    try:
        return solver.solve(b, x0, out=out)
    except NotSolvedError as failure:
        return failure.x, failure.report


def with_iterates(
    a: Operator,
    b: Any,
    x0: Any,
    callback: Callable[[Any], Any],
    period: int,
    options: dict[str, Any],
) -> tuple[Any, Report]:
    """x is checked, and so written, after the monitor has heard of the iteration."""

    def watch(progress: capi.Progress) -> None:
        if (
            progress.iteration > 1
            and (progress.iteration - 1) % period == 0
            and not progress.is_setting_up
        ):
            callback(x * 1)

    solver = Solver(a, like=b, monitor=watch, check_interval=period, **options)
    x = solver.new_x(b, x0, None)
    report = attempt(solver, b, x0, x)[1]
    if report.iterations > 0:
        callback(x * 1)
    return x, report


def iterate(
    a: Operator, b: Any, x0: Any, callback: Callback, period: int = 1, **options: Any
) -> tuple[Any, Report]:
    if a.shape[0] != a.shape[1]:
        raise InputError(f"expected square matrix, but got shape={a.shape}")
    if isinstance(x0, str) and x0 == "Mb":
        x0 = b if options["M"] is None else as_operator(options["M"], like=b) @ b
    if callback:
        return with_iterates(a, b, x0, callback, period, options)
    return attempt(Solver(a, like=b, **options), b, x0)


def with_info(x: Any, report: Report, period: int = 1) -> tuple[Any, int]:
    steps = max(1, math.ceil(report.iterations / period))
    return x, 0 if report.solved else -1 if report.status in BREAKDOWNS else steps


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Any, int]:
    """Solves (A - shift I) x = b for a Hermitian A, real or complex. Returns x and `info`."""
    a, b = system_of(A, b, "hermitian")
    if check:
        capi.check(capi.library.kr_operator_check(a.handle, None))
    limit = 5 * a.shape[0] if maxiter is None else maxiter
    x, report = iterate(
        a,
        b,
        x0,
        callback,
        method="minres",
        symmetry="hermitian",
        M=M,
        rtol=rtol,
        shift=shift,
        max_iterations=limit,
    )
    if show:
        print(report)
    return with_info(x, report)


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Any, int]:
    """Solves A x = b for a Hermitian A. Where that is not positive definite, MINRES goes on."""
    a, b = system_of(A, b, "hermitian")
    limit = 10 * a.shape[0] if maxiter is None else maxiter
    options = {"symmetry": "hermitian", "M": M, "rtol": rtol, "atol": atol}
    x, report = iterate(a, b, x0, callback, method="cg", max_iterations=limit, **options)
    if report.status.startswith("indefinite"):
        x, report = iterate(a, b, x, callback, max_iterations=limit - report.iterations, **options)
    return with_info(x, report)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Any, int]:
    """Solves A x = b. Returns x and `info`."""
    a, b = system_of(A, b, "general")
    limit = 10 * a.shape[0] if maxiter is None else maxiter
    return with_info(
        *iterate(
            a, b, x0, callback, method="bicgstab", M=M, rtol=rtol, atol=atol, max_iterations=limit
        )
    )


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: str | None = None,
) -> tuple[Any, int]:
    """Solves A x = b. `maxiter` counts restarts, or with a "legacy" callback iterations."""
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise InputError(f"Unknown callback_type: {callback_type!r}")
    a, b = system_of(A, b, "general")
    length = max(1, min(20 if restart is None else restart, a.shape[0]))
    period = 1 if callback and callback_type in (None, "legacy") else length
    limit = period * (10 * a.shape[0] if maxiter is None else maxiter)
    options = {
        "method": "gmres",
        "restart": length,
        "M": M,
        "rtol": rtol,
        "atol": atol,
        "max_iterations": limit,
    }

    def watch(progress: capi.Progress) -> None:
        if callback and progress.iteration > 0 and not progress.is_setting_up:
            callback(progress.residual)

    if callback and callback_type != "x":
        return with_info(*iterate(a, b, x0, None, monitor=watch, **options), period)
    return with_info(*iterate(a, b, x0, callback, length, **options), period)


def norm(vector: Any) -> float:
    return float((abs(vector) ** 2).sum() ** 0.5)


def lsmr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Any = None,
) -> tuple[Any, int, int, float, float, float, float, float]:
    """Minimises |b - A x|^2 + damp^2 |x - x0|^2. As in SciPy, only residuals are tested.

    `conlim` has no effect. Returns x, istop, itn, normr, normar, norma, conda and normx. Its norms
    of A are 2-norms.
    """
    a, b = system_of(A, b, "general")
    limit = min(a.shape) if maxiter is None else maxiter
    rtol = min(atol, btol) or max(atol, btol) or None
    solver = Solver(
        a,
        method="lsmr",
        pinv=True,
        damping=abs(damp),
        rtol=rtol,
        max_iterations=limit,
        convergence="residual",
    )
    start = None if x0 is None else library_of(b).convert(x0).reshape(-1)
    step, report = attempt(solver, b if start is None else b - a @ start, None)
    x = step if start is None else start + step
    normr = math.hypot(norm(b - a @ x), damp * norm(step))
    norma, conda = (
        0.0 if math.isnan(v) else v for v in (report.norm_estimate, report.condition_estimate)
    )
    normar = 0.0 if math.isnan(report.normal_residual) else report.normal_residual * norma * normr
    stops = {"converged": 1, "least_squares": 2, "solved_to_rounding": 4, "accuracy_limit": 5}
    istop = 0 if report.solved and report.iterations == 0 else stops.get(report.status, 7)
    if show:
        print(report)
    return x, istop, report.iterations, normr, normar, norma, conda or 1.0, norm(x)


def joined(sides: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    return np.concatenate([values for values, _ in sides]), np.hstack(
        [vectors for _, vectors in sides]
    )


def pairs_wanted(
    find: Callable[..., tuple[Any, Any]], n: int, k: int, which: str, sigma: float | None
) -> tuple[Any, Any]:
    """With a sigma, `which` is said of 1 / (lambda - sigma)."""
    if which == "BE":
        ends = ((k // 2, "SA"), (k - k // 2, "LA"))
        return joined([pairs_wanted(find, n, count, end, sigma) for count, end in ends if count])
    if which == ("SM" if sigma is None else "LM"):
        return find(k, which="nearest", target=sigma or 0.0)
    if sigma is None and which != "LM":
        return find(k, which="lowest" if which == "SA" else "highest")

    if which in ("LM", "SM"):  # the farthest from sigma
        sides = [find(k, which=end) for end in ("lowest", "highest")] if 2 * k < n else [find(n)]
        values, vectors = joined(sides)
        merits = abs(values - (sigma or 0))
    else:
        sign, count = 1 if which == "LA" else -1, min(n, 2 * k)
        values, vectors = find(count, which="nearest", target=sigma)
        while count < n and np.count_nonzero(sign * (values - sigma) > 0) < k:
            count = min(n, 2 * count)
            values, vectors = find(count, which="nearest", target=sigma)
        merits = sign / (values - sigma)
    chosen = np.argsort(-merits)[:k]
    return values[chosen], vectors[:, chosen]


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """Returns k eigenvalues of a Hermitian A, in ascending order, and their vectors.

    Krait makes its own start, basis and inverses, so v0, ncv, Minv, OPinv and rng have no effect.
    A `tol` of 0 is Krait's default, and `maxiter` counts rounds of `ncv` iterations.
    """
    if which not in ("LM", "SM", "LA", "SA", "BE"):
        raise InputError("which must be one of LM SM LA SA BE")
    if mode != "normal":
        raise NotImplementedError(f"mode is {mode!r}; Krait has only 'normal'")
    a = as_operator(A, symmetry="hermitian")
    n = a.shape[0]
    if not 0 < k <= n:
        raise InputError(f"k is {k}; it must be from 1 to {n}")
    limit = None if maxiter is None else maxiter * (ncv or max(2 * k + 1, 20))

    def find(count: int, **choice: Any) -> tuple[Any, Any]:
        try:
            return eigs(a, count, mass=M, rtol=tol or None, max_iterations=limit, **choice)[:2]
        except NotSolvedError as failure:
            raise ArpackNoConvergence(str(failure), np.empty(0), np.empty((n, 0))) from failure

    values, vectors = pairs_wanted(find, n, k, which, sigma)
    order = np.argsort(values)
    return (values[order], vectors[:, order]) if return_eigenvectors else values[order]
