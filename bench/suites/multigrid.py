"""Multigrid beside its peers, and on large grids: multigrid.py PROGRAMS SUITE [FILE...]

A whole solve runs from CSR arrays on the host to x on the host.
"""

import ctypes
import math
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from harness.binding import Krait
from harness.models import cube, triangles
from harness.peak import megabytes, start_watching
from harness.solving import Solver, known_solution, norm
from harness.tables import print_heading, print_row
from harness.timings import CORES
from krait.reports import SOLVED
from suites.systems import distance, name_of, own_b, read

MAX_ERROR = 1e-5

# The settings that hypre's manual advises in 3-D.
BOOMER = (
    "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS "
    "-pc_hypre_boomeramg_interp_type ext+i -pc_hypre_boomeramg_P_max 4"
)


def solved(krait: Krait, a: Any, b: Any, options: str, points: Any = None) -> tuple[Any, Solver]:
    solver = Solver(krait, a, options)
    if points is not None:
        solver.set_coordinates(points)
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


def peers_for(a: Any, points: Any) -> dict[str, str]:
    if points is not None:
        method = "cg" if (a != a.T).nnz == 0 else "gmres"
        return {"GAMG": f"-ksp_type {method} -pc_type gamg"}
    if (a != a.T).nnz == 0:
        return {"BoomerAMG": f"-ksp_type cg {BOOMER}"}
    return {"BoomerAMG": f"-ksp_type gmres {BOOMER}", "ILU": "-ksp_type gmres -pc_type ilu"}


def refined(solver: Solver, b: Any, x: Any) -> Any:
    """A step of refinement, with a residual that NumPy forms in extended precision."""
    return x + solver.solve((b - solver.a.astype(np.longdouble) @ x).astype(b.dtype))


def compare_files(files: list[Path]) -> None:
    """An answer counts if it is near Krait's after refinement."""
    from peers.rivals import petsc  # not at the top, since a GPU node may lack PETSc

    krait = Krait("cpu")
    columns = ("rows", "Krait, s", "its attempts", "best peer, s", "ratio", "their errors")
    print_heading("With no options, on one core", "system", *columns)
    ratios = []
    for file, a in read(files):
        a.sort_indices()
        b = own_b(file, a)
        b = a @ known_solution(a) if b is None else b
        nodes = file.with_name(file.name.replace(".mtx", "_coordinates.mtx"))
        points = np.ascontiguousarray(scipy.io.mmread(nodes)) if nodes.exists() else None
        seconds, x, solver = quickest(partial(solved, krait, a, b, "", points))
        story, expected = solver.story(), refined(solver, b, x)
        if not distance(x, expected) <= MAX_ERROR:
            raise ArithmeticError(f"the error for {file.name} is {distance(x, expected):.0e}")

        best = (math.inf, "none", math.nan)
        for name, options in peers_for(a, points).items():
            theirs, y, _ = quickest(partial(petsc, a, b, options, points=points))
            if distance(y, expected) <= MAX_ERROR:
                best = min(best, (theirs, name, distance(y, expected)))
        ratios += [best[0] / seconds] if math.isfinite(best[0]) else []
        print_row(
            name_of(file),
            f"{a.shape[0]:,}",
            f"{seconds:.2f}",
            story,
            f"{best[1]} {best[0]:.2f}",
            f"{best[0] / seconds:.2f}",
            f"{distance(x, expected):.0e}; {best[2]:.0e}",
        )
    print(f"\n{statistics.geometric_mean(ratios):.2f}x in geometric mean.")


def time_grid(name: str, a: Any, device: str, threads: int) -> None:
    """New values are those of A + diag(A) / 1000."""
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

    rows = np.repeat(np.arange(a.shape[0], dtype=np.int32), np.diff(a.indptr))
    solver.set_values(np.where(rows == a.indices, 1.001 * a.data, a.data))
    solver.solve(b)
    phases = [f"{t:.3f}" for t in (making, setup, solving)]
    memory = f"{copies:.1f}" if device == "cpu" else ""
    renewal = f"{solver.report.setup_seconds:.3f}"
    where = f"{device}, {threads}" if device == "cpu" else device
    print_row(name, where, f"{whole:.3f}", story, *phases, str(iterations), renewal, memory)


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
    print_heading(title, "problem", "device, threads", "whole", "attempts", *named)
    for name, a in matrices.items():
        for threads in [len(CORES)] if on_gpu else sorted({1, len(CORES)}):
            time_grid(name, a, "cuda" if on_gpu else "cpu", threads)


if __name__ == "__main__":
    if sys.argv[2] == "multigrid":
        compare_files([Path(name) for name in sys.argv[3:]])
    else:
        time_grids(sys.argv[2] == "multigrid-gpu")
