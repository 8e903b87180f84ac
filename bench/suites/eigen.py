"""Eigenpairs and functions of an operator: eigen.py PROGRAMS DEVICE [MATRICES...]"""

import importlib
import signal
import sys
import time
from collections.abc import Callable
from ctypes import byref, c_int64, c_void_p
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse.linalg

from harness.binding import Krait, on_host
from harness.models import heisenberg
from harness.solving import norm, sparse_operator
from harness.tables import print_heading, print_row
from krait.capi import Complex, Report, library

COUNT, RTOL = 10, 1e-8
PATIENCE = 30  # a peer is stopped after so many times Krait's time, or after a second


def give_up(*_: Any) -> None:
    raise TimeoutError


def best_time(work: Callable[[], Any], limit: float = 0) -> tuple[float, Any]:
    """The least of three runs, or of one that is long. It is infinite past the limit."""
    signal.signal(signal.SIGALRM, give_up)
    least, result = np.inf, None
    for _ in range(3):
        began = time.perf_counter()
        try:
            signal.setitimer(signal.ITIMER_REAL, limit)
            result = work()
        except (TimeoutError, scipy.sparse.linalg.ArpackError):
            break
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        least = min(least, time.perf_counter() - began)
        if least > 5:
            break
    return least, result


def find_with_krait(krait: Krait, a: Any, options: str, report: Report) -> tuple[Any, Any]:
    """From CSR arrays on the host, to vectors on the device."""
    operator = sparse_operator(krait, a)
    values = np.empty(COUNT)
    shape = (c_int64 * 2)(a.shape[0], COUNT)
    vectors = krait.new("array_empty", krait.context, on_host(a.data).dtype, 2, shape, 1)
    try:
        krait.call("eigs", operator, None, options, on_host(values), vectors, byref(report))
    finally:
        library.kr_operator_destroy(operator)
    return values, vectors


def cupy_lowest(a: Any) -> Any:
    sparse = importlib.import_module("cupyx.scipy.sparse")
    eigsh = importlib.import_module("cupyx.scipy.sparse.linalg").eigsh
    tolerance = RTOL * abs(a.lowest[-1])  # which is absolute

    # A call that was stopped may have left cuBLAS reading its scalars from the device.
    cuda = importlib.import_module("cupy.cuda")
    cuda.cublas.setPointerMode(
        cuda.device.get_cublas_handle(), cuda.cublas.CUBLAS_POINTER_MODE_HOST
    )
    return eigsh(sparse.csr_matrix(a), COUNT, which="SA", tol=tolerance)[0].get()


def peer_modes(a: Any, device: str, target: float | None) -> dict[str, Callable[[], Any]]:
    """For the lowest pairs, shift-and-invert is given a shift from the answer."""

    def scipy_eigsh(**mode: Any) -> Any:
        return scipy.sparse.linalg.eigsh(a, COUNT, tol=RTOL, **mode)[0]

    if device != "cpu":
        return {"SA": partial(cupy_lowest, a)}
    if target is not None:
        return {"sigma": partial(scipy_eigsh, sigma=target)}
    below = a.lowest[0] - 0.01 * (a.lowest[-1] - a.lowest[0])
    modes = {"SA": partial(scipy_eigsh, which="SA"), "sigma": partial(scipy_eigsh, sigma=below)}
    return {name: modes[name] for name in modes if name == "SA" or a.can_be_factored}


def compare_pairs(krait: Krait, device: str, name: str, a: Any, target: float | None) -> float:
    """The peer's time counts even if it misses copies of an eigenvalue, which the row then says."""
    report = Report()
    options = "which=lowest" if target is None else f"target={target!r}"
    ours, (values, vectors) = best_time(lambda: find_with_krait(krait, a, options, report))
    x = krait.download(vectors)
    krait.release()
    rounding = 1e-13 * abs(a).sum(axis=1).max()
    allowed = RTOL * abs(values) + rounding
    if not np.all(np.linalg.norm(a @ x - x * values, axis=0) <= allowed):
        sys.exit(f"{name}: a residual is too large")

    a.lowest = values
    limit = max(1.0, PATIENCE * ours)
    times = {mode: best_time(work, limit) for mode, work in peer_modes(a, device, target).items()}
    mode = min(times, key=lambda mode: times[mode][0])
    theirs, expected = times[mode]
    verdict = "stopped"
    if expected is not None:
        gaps = [np.sort(v if target is None else abs(v - target)) for v in (values, expected)]
        if np.any(gaps[0] > gaps[1] + 10 * allowed.max()):
            sys.exit(f"{name}: Krait missed an eigenvalue")
        verdict = "differs" if np.any(gaps[1] > gaps[0] + 10 * allowed.max()) else "agrees"
    ratio = min(theirs, limit) / ours
    method = f"{report.method.decode()} {report.iterations}"
    which = "lowest" if target is None else "inside"
    cells = f"{ours:.3g}", f"{mode} {min(theirs, limit):.3g}", f"{ratio:.1f}", verdict
    print_row(name, f"{a.shape[0]:,}", which, method, *cells)
    return float(ratio)


def compare_eigenpairs(krait: Krait, device: str, matrices: dict[str, Any]) -> None:
    columns = ("rows", "pairs", "method", "Krait, s", "eigsh, s", "ratio", "its answer")
    print_heading("Ten eigenpairs", "matrix", *columns)
    ratios = []
    for name, a in matrices.items():
        ratios.append(compare_pairs(krait, device, name, a, None))
        if device == "cpu" and a.can_be_factored:
            inside = 0.9 * float(np.median(a.diagonal().real))
            ratios.append(compare_pairs(krait, device, name, a, inside))
    print_row("geometric mean", *[""] * 5, f"{geometric_mean(ratios):.1f}", "")


def compare_evolution(krait: Krait, h: Any) -> None:
    print_heading(
        "exp(-i t H) b", "t", "iterations", "Krait, s", "expm_multiply, s", "ratio", "gap"
    )
    b = np.random.default_rng(1).standard_normal((h.shape[0], 2)) @ [1, 1j]
    x, report = np.empty_like(b), Report()

    def evolve(t: float) -> None:
        operator = sparse_operator(krait, h)
        arguments = Complex(0, -t), on_host(b), on_host(x), None, byref(report)
        krait.call("operator_apply_exp", operator, *arguments)
        library.kr_operator_destroy(operator)

    for t in (0.1, 1, 10):
        ours, _ = best_time(partial(evolve, t))
        theirs, expected = best_time(partial(scipy.sparse.linalg.expm_multiply, -1j * t * h, b))
        gap = norm(x - expected) / norm(expected)
        if not gap <= RTOL:
            sys.exit(f"the states differ by {gap:.0e}")
        cells = f"{ours:.3g}", f"{theirs:.3g}", f"{theirs / ours:.1f}", f"{gap:.0e}"
        print_row(t, report.iterations, *cells)


def time_spectral_function(krait: Krait, h: Any) -> None:
    """Its check is a solve at one frequency."""
    print_heading("b^H (H - z)^-1 b at 100 points", "Im z", "iterations", "Krait, s", "error")
    b = np.random.default_rng(1).standard_normal(h.shape[0])
    operator, report = sparse_operator(krait, h), Report()
    for width in (0.1, 0.02):
        z, values = np.linspace(-9, 5, 100) + 1j * width, np.empty(100, complex)
        points = c_int64(z.size), c_void_p(z.ctypes.data), None, c_void_p(values.ctypes.data)
        call = partial(krait.call, "operator_resolvent", operator, on_host(b))
        seconds, _ = best_time(partial(call, *points, byref(report)))
        x = np.empty(b.size, complex)
        shift = f"shift={z[50].real}+{width}i rtol=1e-10"
        krait.call("solve", operator, on_host(b), on_host(x), shift, None)
        error = abs(values[50] / np.sum(b * x) - 1)
        if not error <= RTOL:
            sys.exit(f"the value is off by {error:.0e}")
        print_row(width, report.iterations, f"{seconds:.3g}", f"{error:.0e}")
    library.kr_operator_destroy(operator)


def main() -> None:
    programs, device, *files = sys.argv[1:]
    krait = Krait(device)
    matrices = {
        Path(file).name.split(".")[0]: scipy.io.mmread(file, spmatrix=False).tocsr()
        for file in files
    }
    chain = matrices["Heisenberg ring, 20 sites"] = heisenberg(20)
    for a in matrices.values():
        a.data = a.data.astype(np.result_type(a.dtype, float))
        a.can_be_factored = a is not chain
    compare_eigenpairs(krait, device, matrices)
    compare_evolution(krait, chain)
    time_spectral_function(krait, chain)


if __name__ == "__main__":
    main()
