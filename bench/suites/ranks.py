"""MINRES over MPI, for run.py: beside PETSc, beside threads, and with ranks that share a GPU."""

import sys
from pathlib import Path
from typing import Any

from harness.tables import figure, print_heading, print_row
from harness.timings import (
    CHECK_ITERATIONS,
    CORES,
    Timing,
    against,
    by_solver,
    check_answers,
    run,
    time_petsc,
)

PROGRAMS = Path(sys.argv[1]).parent / "bench"
FORMS = ("two", "one", "overlapped")


def time_ranks(
    ranks: int, grid: int, iterations: int, *forms: str, device: str = "cpu"
) -> tuple[dict[str, Timing], Any]:
    """The timings, and the set-up's seconds and memory."""
    mpirun = ["mpirun", "--use-hwthread-cpus", "--bind-to", "hwthread", "-n", ranks]
    sizes = (grid, iterations, CHECK_ITERATIONS, 5)
    *timings, setup = run([*mpirun, PROGRAMS / "iteration_mpi", device, *sizes, *forms])
    return by_solver(timings), setup


def time_threads(threads: int, grid: int, iterations: int) -> Timing:
    command = [PROGRAMS / "iteration_cpu", "minres", grid, iterations, CHECK_ITERATIONS, 5]
    return by_solver(run([*command, "stored"], threads))["stored"]


def compare_with_petsc() -> None:
    columns = ("n", "PETSc", "its best format", "Krait", *FORMS[1:])
    print_heading("Two ranks, µs an iteration of MINRES", *columns)
    for grid, iterations in ((64, 200), (128, 50)):
        ours, _ = time_ranks(2, grid, iterations, "auto", *FORMS[1:])
        theirs = time_petsc(("minres", grid, iterations, CHECK_ITERATIONS, 5), CORES[:2])
        best = min(theirs.values(), key=lambda t: t.median)
        check_answers(ours | theirs, best)
        cells = (against(t, best) for t in ours.values())
        print_row(f"{best.rows:,}", figure(best.median), best.solver, *cells)


def compare_with_threads() -> None:
    """Threads are timed before and after the ranks, since a shared machine drifts."""
    title = f"n = 8,000,000 on {len(CORES)} cores, µs an iteration of MINRES"
    print_heading(title, "threads", "ranks", "threads again")
    before = time_threads(len(CORES), 200, 100)
    ours = time_ranks(len(CORES), 200, 100, "auto")[0]
    after = time_threads(len(CORES), 200, 100)
    check_answers(ours, before)
    print_row(*(figure(t.median) for t in (before, ours["auto"], after)))


def measure_shares() -> None:
    print_heading("n = 8,000,000", "ranks", "seconds to make the operator", "MB a rank")
    for count in (2**k for k in range(1, len(CORES).bit_length())):
        setup = time_ranks(count, 200, 1, "auto")[1]
        print_row(count, f"{setup['setup_seconds']:.2f}", figure(setup["megabytes"]))


def compare_forms() -> None:
    print_heading(f"{len(CORES)} ranks, µs an iteration of MINRES", "rows a rank", *FORMS)
    for grid, iterations in ((12, 50), (16, 80), (24, 200), (32, 300), (64, 300)):
        timings, _ = time_ranks(len(CORES), grid, iterations, *FORMS)
        check_answers(timings, timings["two"], slack=10)
        print_row(f"{grid**3 // len(CORES):,}", *(figure(t.median) for t in timings.values()))


def share_a_gpu() -> None:
    print_heading("One GPU, µs an iteration of MINRES", "n", "one rank", "two ranks")
    for grid in (64, 200):
        one, two = (time_ranks(r, grid, 100, "auto", device="cuda:0")[0] for r in (1, 2))
        check_answers(two, one["auto"])
        print_row(f"{grid**3:,}", figure(one["auto"].median), figure(two["auto"].median))


def main() -> None:
    suites = {
        "mpi": (compare_with_petsc,),
        "mpi-cores": (compare_with_threads, measure_shares, compare_forms),
        "mpi-gpu": (share_a_gpu,),
    }
    for compare in suites[sys.argv[2]]:
        compare()


if __name__ == "__main__":
    main()
