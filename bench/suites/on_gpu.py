"""An iteration on a GPU, beside a loop of library calls and CuPy."""

import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from harness.tables import figure, print_heading, print_row
from harness.timings import (
    CHECK_ITERATIONS,
    CORES,
    FILE_CHECK_ITERATIONS,
    SETUP,
    Timing,
    against,
    by_solver,
    check_answers,
    grid_bytes,
    print_mean,
    run,
    self_adjoint,
    setup_cost,
)

GRIDS = ((16, 500), (32, 500), (64, 500), (100, 500), (200, 200))  # and their iterations


def time_on_gpu(
    program: Path, sizes: Sequence[object], solvers: Sequence[str]
) -> dict[str, Timing]:
    return by_solver(run([program, *sizes, "library", *solvers], len(CORES)))


def start_table(program: Path, subject: str, *columns: str) -> float:
    """Returns the bandwidth."""
    [gpu] = run([program, "bandwidth"])
    rate = f"copies at {gpu['bytes_per_second'] / 1e12:.2f} TB/s"
    print_heading(f"GPU ({gpu['device']}; {rate}), µs an iteration, {subject}", *columns)
    return float(gpu["bytes_per_second"])


def time_cupy(grid: object, library: Timing, ours: Timing) -> str:
    """CuPy's MINRES stops by itself near machine precision, so it runs fewer iterations."""
    if not importlib.util.find_spec("cupy"):
        return "-"
    script = [sys.executable, "-m", "peers.cupy_minres", "minres", grid, 60, CHECK_ITERATIONS, 5]
    cupy = by_solver(run(script))["cupy"]
    check_answers({"library": library}, cupy)
    return f"{figure(cupy.median)} ({cupy.median / ours.median:.0f}x stored)"


def compare_grids(program: Path) -> None:
    solvers = ("stored", "stencil", "jacobi", "callback")
    columns = ("n", "CuPy", "library loop", *solvers, "floor")
    bandwidth = start_table(program, "constant coefficients", *columns)
    for grid, iterations in GRIDS:
        timings = time_on_gpu(program, ("minres", grid, iterations, CHECK_ITERATIONS, 7), solvers)
        library = timings["library"]
        check_answers(timings, library)  # the diagonal is constant, so Jacobi agrees too
        cupy = time_cupy(grid, library, timings["stored"])
        ours = (against(timings[solver], library) for solver in solvers)
        floor = figure(1e6 * grid_bytes(grid, varying=False) / bandwidth)
        print_row(f"{library.rows:,}", cupy, figure(library.median), *ours, floor)


def compare_varying_grids(program: Path) -> None:
    columns = ("n", "library loop", "stored", SETUP, "floor")
    bandwidth = start_table(program, "variable coefficients", *columns)
    for grid, iterations in GRIDS:
        sizes = ("minres", f"{grid}~", iterations, CHECK_ITERATIONS, 7)
        timings = time_on_gpu(program, sizes, ("stored",))
        library, ours = timings["library"], timings["stored"]
        check_answers(timings, library)
        floor = figure(1e6 * grid_bytes(grid, varying=True) / bandwidth)
        cells = (figure(library.median), against(ours, library), setup_cost(ours), floor)
        print_row(f"{library.rows:,}", *cells)


def compare_cg(program: Path) -> None:
    """A small cube takes so few iterations that the checks count, so squares are timed too."""
    solvers = ("stored", "jacobi", "callback")
    print_heading("GPU, µs an iteration of CG", "grid", "iterations", "library loop", *solvers)
    cases = ((16, 65), (32, 130), ("64^2", 230), ("181^2", 500), (64, 250), (100, 300), (200, 200))
    for grid, iterations in cases:
        timings = time_on_gpu(program, ("cg", grid, iterations, CHECK_ITERATIONS, 15), solvers)
        library = timings["library"]
        check_answers(timings, library)
        ours = (against(timings[solver], library) for solver in solvers)
        name = f"{grid}³" if isinstance(grid, int) else grid.replace("^2", "²")
        print_row(name, iterations, figure(library.median), *ours)


def compare_files(program: Path, files: Sequence[Path]) -> None:
    columns = ("matrix", "n", "entries a row", "library loop", "stored", "jacobi", SETUP, "floor")
    bandwidth = start_table(program, "from files", *columns)
    ratios = []
    for a in self_adjoint(program, files):
        sizes = ("minres", a.path, 200, FILE_CHECK_ITERATIONS, 7)
        timings = time_on_gpu(program, sizes, ("stored", "jacobi"))
        library, ours = timings["library"], timings["stored"]
        check_answers({"stored": ours}, library)
        times = (figure(library.median), against(ours, library), figure(timings["jacobi"].median))
        print_row(*a.cells(), *times, setup_cost(ours), figure(1e6 * a.bytes_moved / bandwidth))
        ratios.append(library.median / ours.median)
    print_mean(ratios, "the library loop")
