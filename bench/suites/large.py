"""The suites of run.py on large Poisson and Stokes problems: large.py PROGRAMS SUITE"""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from harness.binding import Krait
from harness.peak import megabytes, start_watching
from harness.solving import Solver, known_solution, norm
from harness.tables import figure, print_heading, print_row
from suites.systems import distance

PROGRAMS = Path(sys.argv[1])
RTOL = 1e-8


def gallery(name: str, side: int) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/a.mtx"
        command = [str(PROGRAMS.parent / "cli/krait"), "gallery", name, f"{side}x{side}x{side}"]
        subprocess.run([*command, "-o", file], check=True, capture_output=True)
        return scipy.sparse.csr_array(scipy.io.mmread(file, spmatrix=False))


def krait_on(device: str) -> Krait:
    return Krait(device)


def check(a: Any, x: Any, b: Any) -> None:
    residual = norm(b - a @ x) / norm(b)
    if not residual <= 1.001 * RTOL:
        raise ArithmeticError(f"the residual is {residual:.1e}")


def ours(options: str, a: Any, b: Any) -> tuple[Any, str]:
    solver = Solver(krait_on("cpu"), a, options)
    x = solver.solve(b)
    return x, f"{solver.story()}; set-up {solver.report.setup_seconds:.2f} s"


def theirs(options: str, a: Any, b: Any) -> tuple[Any, str]:
    from peers.petsc_solve import petsc  # not at the top, since a GPU node may lack PETSc

    return petsc(a, b, options), ""


def run_measured(
    solve: Callable[[Any, Any], tuple[Any, str]], a: Any
) -> tuple[float, float, float, str]:
    """Seconds, the megabytes that it added at its peak, the error, and a description."""
    small = a[:1000, :1000]
    solve(small, small @ np.ones(1000))  # loads the library
    solution = known_solution(a)
    b = a @ solution
    before, began = start_watching(), time.perf_counter()
    x, story = solve(a, b)
    seconds, added = time.perf_counter() - began, megabytes("VmHWM") - before
    check(a, x, b)
    return seconds, added, distance(x, solution), story


def report(title: str, solve: Callable[[Any, Any], tuple[Any, str]], a: Any) -> None:
    """Each solver runs in its own process, so that its peak memory can be measured."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds, added, error, story = pool.submit(run_measured, solve, a).result()
    print_row(title, f"{a.shape[0]:,}", f"{seconds:.2f}", figure(added), f"{error:.0e}", story)


def compare_on_cpu() -> None:
    from peers.petsc_solve import CG, MUMPS

    columns = ("solver", "rows", "s", "MB", "error", "preconditioners and iterations")
    print_heading("3-D Poisson, with set-up, on one core", *columns)
    for side in (31, 46, 100, 126):
        a = gallery("laplacian", side)
        report("Krait, `precond=amg`", partial(ours, "precond=amg"), a)
        if side == 100:
            report("Krait", partial(ours, ""), a)
            gamg = f"{CG} -pc_type gamg"
            report("PETSc CG + GAMG", partial(theirs, gamg), a)
            for tuning in (
                "-pc_gamg_aggressive_coarsening 0",
                "-pc_gamg_aggressive_square_graph 0",
            ):
                report(f"the same, `{tuning}`", partial(theirs, f"{gamg} {tuning}"), a)

    print_heading("3-D Stokes, with set-up, on one core", *columns)
    a = gallery("stokes", 40)
    report("Krait", partial(ours, ""), a)
    report("PETSc MUMPS, LDLᵀ", partial(theirs, f"{MUMPS} cholesky"), a)


def time_solves(device: str, a: Any, options: str) -> tuple[float, float, int, float]:
    """Seconds of set-up, the least of several later solves, and their iterations and error."""
    krait = krait_on(device)
    solver = Solver(krait, a, options)
    b = a @ known_solution(a)
    vectors = krait.upload(b), krait.upload(b)
    solver.run(*vectors)
    setup, times = solver.report.setup_seconds, []
    for _ in range(3):
        began = time.perf_counter()
        solver.run(*vectors)
        times.append(time.perf_counter() - began)
    x = krait.download(vectors[1])
    check(a, x, b)
    krait.release()
    return setup, min(times), solver.report.iterations, distance(x, known_solution(a))


def compare_devices() -> None:
    columns = ("rows", "iterations", "set-up on CPU and GPU, s", "CPU, ms", "GPU, ms", "ratio")
    title = "The solve phase, with all the CPU's threads and on the GPU"
    print_heading(title, "problem", *columns, "their errors")
    for name, kind, sides in (("laplacian", "amg", (128, 200)), ("stokes", "saddle", (80, 126))):
        for side in sides:
            a = gallery(name, side)
            cpu, gpu = (time_solves(device, a, f"precond={kind}") for device in ("cpu", "cuda"))
            times = (figure(1e3 * cpu[1]), figure(1e3 * gpu[1]), figure(cpu[1] / gpu[1]))
            print_row(
                name,
                f"{a.shape[0]:,}",
                f"{cpu[2]}, {gpu[2]}",
                f"{cpu[0]:.1f}, {gpu[0]:.1f}",
                *times,
                f"{cpu[3]:.0e}; {gpu[3]:.0e}",
            )


def compare_precisions() -> None:
    found = subprocess.check_output([PROGRAMS.parent / "cli/krait", "devices"], text=True)
    devices = ("cpu", "cuda") if "cuda:0" in found else ("cpu",)
    columns = ("problem", "rows", "iterations", "errors", *devices)
    print_heading("The solve phase in double precision, and then in mixed, ms", *columns)
    for name, side, kind in (
        ("laplacian", 32, "none"),
        ("laplacian", 100, "none"),
        ("laplacian", 160, "none"),
        ("laplacian", 128, "amg"),
        ("stokes", 64, "saddle"),
    ):
        a = gallery(name, side)
        cells = []
        for device in devices:
            full, mixed = (
                time_solves(device, a, f"precond={kind} precision={p}") for p in ("double", "mixed")
            )
            times = f"{figure(1e3 * full[1])}; {figure(1e3 * mixed[1])}"
            cells.append(f"{times} ({full[1] / mixed[1]:.1f}x)")
        both = f"{full[2]}; {mixed[2]}", f"{full[3]:.0e}; {mixed[3]:.0e}"
        print_row(f"{name}, `{kind}`", f"{a.shape[0]:,}", *both, *cells)


SUITES = {"large": compare_on_cpu, "large-gpu": compare_devices, "mixed": compare_precisions}

if __name__ == "__main__":
    SUITES[sys.argv[2]]()
