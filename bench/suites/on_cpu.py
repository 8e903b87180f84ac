"""An iteration on the CPU, beside PETSc and the memory's bandwidth."""

import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from harness.tables import figure, print_heading, print_row
from harness.timings import (
    BYTES_PER_ROW,
    CHECK_ITERATIONS,
    CORES,
    FILE_CHECK_ITERATIONS,
    SETUP,
    against,
    by_solver,
    check_answers,
    grid_bytes,
    print_mean,
    run,
    self_adjoint,
    setup_cost,
    time_petsc,
)

# For each method, the cubes' sizes and iterations; the last stop short of rounding's limit.
PETSC_CASES = {
    "minres": ((32, 500), (64, 200), (100, 100), (128, 50)),
    "cg": ((32, 120), (64, 200), (100, 100), (128, 50)),
    "gmres": ((32, 180), (64, 90), (100, 60), (128, 30)),
    "bicgstab": ((32, 60), (64, 60), (100, 50), (128, 30)),
}


@cache
def bandwidth_of(program: Path, count: int) -> float:
    [machine] = run([program, "bandwidth"], count, CORES[:count])
    return float(machine["bytes_per_second"])


def race(
    program: Path, sizes: Sequence[object], count: int, *solvers: str
) -> tuple[list[str], float]:
    """Cells for PETSc's best format, Krait's solvers and set-up; and the first one's ratio."""
    cores = CORES[:count]
    ours = by_solver(run([program, *sizes, *solvers], count, cores))
    theirs = time_petsc(sizes, cores)
    best = min(theirs.values(), key=lambda t: t.median)
    check_answers(ours | theirs, next(iter(theirs.values())), 10 if sizes[0] == "bicgstab" else 2)
    cells = [figure(best.median), best.solver, *(against(t, best) for t in ours.values())]
    first = ours[solvers[0]]
    return [*cells, setup_cost(first)], best.median / first.median


def compare_grids(program: Path, method: str, varying: bool = False) -> None:
    solvers = ("stored",) if varying else ("stored", "stencil")
    floor = ("floor",) if method == "minres" else ()
    title = f"CPU, µs an iteration of {method}" + (", variable coefficients" if varying else "")
    print_heading(title, "n", "cores", "PETSc", "its best format", *solvers, SETUP, *floor)
    ratios = []
    for grid, iterations in PETSC_CASES[method]:
        for count in (1, 2):
            checks = CHECK_ITERATIONS // (2 if method == "bicgstab" else 1)
            sizes = (method, f"{grid}~" if varying else grid, iterations, checks, 5)
            cells, ratio = race(program, sizes, count, *solvers)
            moved = grid_bytes(grid, varying)
            cells += [figure(1e6 * moved / bandwidth_of(program, count)) for _ in floor]
            print_row(f"{grid**3:,}", count, *cells)
            ratios.append(ratio)
    print_mean(ratios, "PETSc")


def compare_files(program: Path, files: Sequence[Path]) -> None:
    """PETSc's MINRES is built for real numbers."""
    columns = ("cores", "PETSc", "its best format", "Krait", SETUP, "floor")
    print_heading("CPU, µs an iteration of minres", "matrix", "n", "entries a row", *columns)
    ratios = []
    for a in self_adjoint(program, files):
        for count in () if a.is_complex else (1, 2):
            sizes = ("minres", a.path, 200, FILE_CHECK_ITERATIONS, 9)
            cells, ratio = race(program, sizes, count, "stored")
            floor = 1e6 * a.bytes_moved / bandwidth_of(program, count)
            print_row(*a.cells(), count, *cells, figure(floor))
            ratios.append(ratio)
    print_mean(ratios, "PETSc")


def measure_threads(program: Path) -> None:
    threads = len(CORES)
    [machine] = run([program, "bandwidth"], threads)
    bandwidth = machine["bytes_per_second"]
    title = f"CPU ({machine['device']}; {bandwidth / 1e9:.0f} GB/s), µs an iteration"
    print_heading(title, "n", "1 thread", f"{threads} threads", "11 vectors / bandwidth")
    for grid, iterations in ((32, 500), (64, 200), (100, 100), (200, 30)):
        command = [program, "minres", grid, iterations, CHECK_ITERATIONS, 5, "stored"]
        one, many = (by_solver(run(command, t))["stored"] for t in (1, threads))
        check_answers({"many": many}, one)
        floor = 1e6 * BYTES_PER_ROW * one.rows / bandwidth
        print_row(f"{one.rows:,}", figure(one.median), against(many, one), figure(floor))


def measure_busy_core(program: Path) -> None:
    print_heading("Two cores, one of them busy, µs an iteration", "n", "1 thread", "2 threads")
    spinner = ["taskset", "--cpu-list", str(CORES[0]), sys.executable, "-c", "while True: pass"]
    with subprocess.Popen(spinner) as other_program:
        try:
            for grid, iterations in ((32, 5000), (64, 500)):
                command = [program, "minres", grid, iterations, CHECK_ITERATIONS, 5, "stored"]
                one, two = (by_solver(run(command, t, CORES[:2]))["stored"] for t in (1, 2))
                check_answers({"two": two}, one)
                print_row(f"{one.rows:,}", figure(one.median), against(two, one))
        finally:
            other_program.kill()
