"""Operators that have no sparse matrix: matrix_free.py PROGRAMS DEVICE."""

import ctypes
import importlib
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from ctypes import byref, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from harness.binding import Krait, on_host, several, texts
from harness.solving import OperatorSolver, norm
from harness.tables import print_heading, print_row
from harness.timings import CORES
from krait.capi import DTYPES, Array

SYMMETRIC, SAME = 1, 1
FLOAT64 = DTYPES.index(np.dtype(float)) + 1
APPLY = ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, ctypes.POINTER(Array), ctypes.POINTER(Array))


def compare_forms(programs: Path, device: str) -> None:
    columns = ("product, ms", "plain iteration, ms", "whole solve, s", "first", "it ended with")
    print_heading("-div(k grad u) + V u on a cube", "side", "threads", "as", *columns)
    for side in (32, 128) if device == "cpu" else (32, 128, 200):
        for threads in sorted({1, len(CORES)}) if device == "cpu" else (len(CORES),):
            subprocess.check_call([programs / "matrix_free", device, str(side), str(threads)])


DIFFUSION = "v * x" + "".join(
    f" - diff(k{a} * diff(x, axis={a}, prepend=0, append=0), axis={a})" for a in range(3)
)


def time_iteration(solve: Callable[[int], Any]) -> tuple[float, Any]:
    """The time of one iteration, as the difference of two solves, and the longer one's x."""
    seconds = {20: np.inf, 120: np.inf}
    for iterations in 3 * list(seconds):
        began = time.perf_counter()
        x = solve(iterations)
        seconds[iterations] = min(seconds[iterations], time.perf_counter() - began)
    return (seconds[120] - seconds[20]) / 100, x


def compare_with_cupy(krait: Krait, side: int) -> None:
    random = np.random.default_rng(1)
    shape = (side, side, side)
    operands = {
        f"k{a}": random.uniform(1, 10, [side + (a == b) for b in range(3)]) for a in range(3)
    }
    operands["v"] = random.uniform(1, 10, shape) / side**2
    b = random.standard_normal(side**3)
    given, x = krait.upload(b), krait.upload(b)

    def make(iterations: int) -> OperatorSolver:
        operator = c_void_p()
        grid = (FLOAT64, 3, (c_int64 * 3)(*shape), SYMMETRIC)
        named = (4, texts(list(operands)), several([on_host(k) for k in operands.values()]))
        krait.call("operator_expression", krait.context, *grid, DIFFUSION, *named, byref(operator))
        options = "method=minres precond=none convergence=residual rtol=0"
        return OperatorSolver(krait, operator, f"{options} max_iterations={iterations}")

    solvers = {iterations: make(iterations) for iterations in (20, 120)}
    ours, _ = time_iteration(lambda iterations: solvers[iterations].run(given, x))
    peer = importlib.import_module("peers.cupy_minres")  # only where there is a GPU
    theirs, expected = time_iteration(peer.expression_solver(DIFFUSION, shape, operands, b))
    if not norm(krait.download(x) - expected.get()) <= 1e-6 * norm(expected.get()):
        sys.exit(f"side {side}: Krait's iterate is not CuPy's")
    print_row(str(side), f"{1e6 * ours:.1f}", f"{1e6 * theirs:.0f}", f"{theirs / ours:.1f}")
    krait.release()


def time_solves(
    krait: Krait, names: list[str], make: Callable[[], c_void_p], x: Any, b: Any
) -> None:
    """Prints a row for the solves with no preconditioner and with no options."""
    cells = []
    for options in ("precond=none", ""):
        ours, given = krait.upload(np.zeros_like(x)), krait.upload(b)
        began = time.perf_counter()
        solver = OperatorSolver(krait, make(), options)
        solver.run(given, ours)
        seconds = time.perf_counter() - began
        error = norm(krait.download(ours) - x) / norm(x)
        if not options and not error < 1e-5:
            sys.exit(f"{names}: {solver.status}, with an error of {error:.1e}")
        cells += [solver.story(), f"{seconds:.2f}", f"{error:.0e}"]
    print_row(*names, *cells)
    krait.release()


def covariances(n: int) -> Iterator[tuple[str, Any]]:
    random = np.random.default_rng(1)
    for ndim, kind, length, noise in (
        (1, "Gaussian", 0.02, 1e-4),
        (2, "Gaussian", 0.2, 1e-2),
        (2, "Gaussian", 0.1, 1e-4),
        (3, "Gaussian", 0.3, 1e-3),
        (2, "Matern 3/2", 0.2, 1e-2),
    ):
        points = random.random((n, ndim))
        r = np.sqrt(((points[:, None] - points) ** 2).sum(axis=2)) / length
        matrix = (
            np.exp(-r * r / 2) if kind == "Gaussian" else (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r)
        )
        yield f"{kind}, {ndim}-D, length {length}, noise {noise:g}", matrix + noise * np.eye(n)


def compare_covariance(krait: Krait, device: str, name: str, matrix: Any) -> None:
    n = len(matrix)

    def multiply(_: Any, x: Any, y: Any) -> int:
        vectors = [np.frombuffer((ctypes.c_double * n).from_address(v[0].data)) for v in (x, y)]
        np.dot(matrix, vectors[0], out=vectors[1])
        return 0

    def make_dense() -> c_void_p:
        operator = c_void_p()
        krait.call("operator_dense", krait.context, on_host(matrix), 0, byref(operator))
        return operator

    def make_callback() -> c_void_p:
        operator = c_void_p()
        sizes = (c_int64(n), c_int64(n))
        krait.call(
            "operator_callback",
            krait.context,
            FLOAT64,
            *sizes,
            SYMMETRIC,
            function,
            None,
            byref(operator),
        )
        return operator

    function = APPLY(multiply)
    x = np.random.default_rng(2).standard_normal(n)
    time_solves(krait, [name, "dense"], make_dense, x, matrix @ x)
    if device == "cpu":
        time_solves(krait, [name, "callback"], make_callback, x, matrix @ x)


def toeplitz_columns(n: int) -> Iterator[tuple[str, Any]]:
    k = np.arange(n)
    yield "exponential covariance, length 200", np.exp(-k / 200)
    yield (
        "Gaussian covariance, length 50, noise 1e-4",
        np.exp(-((k / 50) ** 2) / 2) + 1e-4 * (k == 0),
    )
    yield "1 / (1 + k)^0.5", 1 / np.sqrt(1 + k)
    yield "fractional Laplacian of order 1.5", np.cumprod([1, *((k[1:] - 1.75) / (k[1:] + 0.75))])


def compare_toeplitz(krait: Krait, name: str, column: Any) -> None:
    n = len(column)
    kernel = np.concatenate([column[:0:-1], column])

    def make() -> c_void_p:
        operator = c_void_p()
        arguments = (on_host(kernel), SAME, 0, 1, byref(c_int64(n)), SYMMETRIC)
        krait.call("operator_convolution", krait.context, *arguments, byref(operator))
        return operator

    x = np.random.default_rng(2).standard_normal(n)
    time_solves(krait, [name, "convolution"], make, x, np.convolve(kernel, x, "valid"))


def main() -> None:
    programs, device = Path(sys.argv[1]).absolute(), sys.argv[2]
    krait = Krait(device)
    krait.call("context_set_threads", krait.context, 1)
    columns = ("precond=none", "s", "error", "no options", "s", "error")
    print_heading("3,000 points, and 20,000 on a line", "kernel", "as", *columns)
    for name, matrix in covariances(3000):
        compare_covariance(krait, device, name, matrix)
    for name, column in toeplitz_columns(20000):
        compare_toeplitz(krait, name, column)
    compare_forms(programs, device)
    if device == "cuda":
        print_heading("A plain MINRES iteration, us", "side", "expression", "CuPy", "ratio")
        for side in (32, 200):
            compare_with_cupy(krait, side)


if __name__ == "__main__":
    main()
