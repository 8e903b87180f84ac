"""Multigrid on large grids: multigrid.py PROGRAMS SUITE

A whole solve runs from CSR arrays on the host to x on the host.
"""

import ctypes
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from harness.binding import Krait
from harness.models import cube, triangles
from harness.peak import megabytes, start_watching
from harness.solving import Solver, norm
from harness.tables import print_heading, print_row
from harness.timings import CORES
from krait.reports import SOLVED
from suites.systems import distance

MAX_ERROR = 1e-5


def solved(krait: Krait, a: Any, b: Any, options: str) -> tuple[Any, Solver]:
    solver = Solver(krait, a, options)
    x = solver.solve(b)
    if solver.status not in SOLVED:
        raise ArithmeticError(f"a solve ended as {solver.status}")
    return x, solver


def quickest(solve: Callable[[], tuple[Any, Any]]) -> tuple[float, Any, Any]:
    """The seconds of the best of up to three runs, within three seconds, and the last's results."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 3:
        x = other = None
        began = time.perf_counter()
        x, other = solve()
        times.append(time.perf_counter() - began)
    return min(times), x, other


def time_grid(name: str, a: Any, device: str, threads: int) -> None:
    """The error is a step of refinement. New values are those of A + diag(A) / 1000."""
    krait = Krait(device)
    krait.call("context_set_threads", krait.context, threads)
    b = np.ones(a.shape[0])
    whole, x, solver = quickest(partial(solved, krait, a, b, ""))
    story, residual = solver.story(), norm(b - a @ x) / norm(b)
    del solver

    ctypes.CDLL(None).malloc_trim(0)
    before = start_watching()
    began = time.perf_counter()
    solver = Solver(krait, a, "precond=amg refresh=always")
    making = time.perf_counter() - began
    y = solver.solve(b)
    copies = 1e6 * (megabytes("VmHWM") - before) / (12 * a.nnz + 4 * a.shape[0])
    setup, solving = solver.report.setup_seconds, solver.report.solve_seconds
    iterations = solver.report.iterations
    if not (residual <= 1.001e-8 or solver.status == "solved_to_rounding"):
        raise ArithmeticError(f"{name}'s residual is {residual:.0e}")
    if not distance(x, y) <= MAX_ERROR:
        raise ArithmeticError(f"{name}'s two solutions differ by {distance(x, y):.0e}")
    error = distance(x, y + solver.solve(b - a @ y))
    if not error <= MAX_ERROR:
        raise ArithmeticError(f"{name}'s error is {error:.0e}")

    rows = np.repeat(np.arange(a.shape[0], dtype=np.int32), np.diff(a.indptr))
    solver.set_values(np.where(rows == a.indices, 1.001 * a.data, a.data))
    solver.solve(b)
    phases = [f"{t:.3f}" for t in (making, setup, solving)]
    memory = f"{copies:.1f}" if device == "cpu" else ""
    renewal = f"{solver.report.setup_seconds:.3f}"
    where = f"{device}, {threads}" if device == "cpu" else device
    automatic = f"{whole:.3f}", story, f"{error:.0e}"
    print_row(name, where, *automatic, *phases, str(iterations), renewal, memory)


def time_grids(on_gpu: bool) -> None:
    makers: dict[str, Callable[[], Any]] = {
        "Poisson, 128³": partial(cube, 128, 0),
        "Poisson, 200³": partial(cube, 200, 0),
        "rough, 160³": partial(cube, 160, 2),
        "triangles, 1400²": partial(triangles, 1400),
    }
    with ThreadPoolExecutor() as pool:
        matrices = dict(zip(makers, pool.map(lambda make: make(), makers.values()), strict=True))
    named = ("matrix", "set-up", "solve", "iterations", "new values", "memory over CSR")
    title = "Seconds with no options, and then with `precond=amg`"
    print_heading(title, "problem", "device, threads", "whole", "attempts", "error", *named)
    for name, a in matrices.items():
        for threads in [len(CORES)] if on_gpu else sorted({1, len(CORES)}):
            time_grid(name, a, "cuda" if on_gpu else "cpu", threads)


if __name__ == "__main__":
    time_grids(sys.argv[2] == "multigrid-gpu")
