"""Times a MINRES iteration beside its peers, checks the answers, and prints Markdown tables.

cpu      Krait and PETSc on the same 1 and 2 cores
threads  Krait on all cores, against the memory's bandwidth, and with one of two cores taken
gpu      Krait, a cuSPARSE + cuBLAS loop, and CuPy where it is installed

The others time arrays, in scripts of their own:

ufuncs        beside NumPy
ufuncs-gpu    beside CuPy
products      batched products and contractions beside NumPy, on one core and on all
products-gpu  the same beside cuBLAS and CuPy
"""

import argparse
import importlib.util
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tables import figure, print_heading, print_row

HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))

# After this few iterations, rounding has not yet parted the sides' iterates.
CHECK_ITERATIONS = 20

# What any MINRES in two passes must move: 11 vectors of doubles.
BYTES_PER_ROW = 11 * 8


@dataclass
class Timing:
    side: str
    rows: int
    early_residual: float
    residual: float
    microseconds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.microseconds)


def run(command: Sequence[object], threads: int = 1, cores: Sequence[int] = CORES) -> list[Any]:
    """Runs a command on the given cores, and returns the JSON objects that it prints."""
    settings = {
        "OMP_NUM_THREADS": str(threads),
        "OMPI_MCA_btl": "^tcp",  # shared memory only
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)]
    output = subprocess.check_output(pinned, env=os.environ | settings, text=True)
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def by_side(objects: list[Any]) -> dict[str, Timing]:
    return {o["side"]: Timing(**o) for o in objects}


def check_answers(timings: dict[str, Timing], reference: Timing) -> None:
    """Sides must agree closely after a few iterations, and roughly after all of them."""
    for t in timings.values():
        if not math.isclose(t.early_residual, reference.early_residual, rel_tol=1e-2):
            sys.exit(f"{t} differs early from {reference}")
        if not t.residual <= max(2 * reference.residual, 1e-11):
            sys.exit(f"{t} ends worse than {reference}")


def against(ours: Timing, peer: Timing) -> str:
    return f"{figure(ours.median)} ({peer.median / ours.median:.1f}x)"


def compare_with_petsc(program: Path) -> None:
    mpirun = shutil.which("mpirun", path=str(Path(sys.executable).parent)) or "mpirun"
    columns = ("n", "cores", "PETSc", "its best format", "PETSc, AIJ", "Krait, stored", "stencil")
    print_heading("CPU, µs an iteration", *columns)
    ratios = []
    for grid, iterations in ((32, 500), (64, 200), (100, 100), (128, 50)):
        for count in (1, 2):
            sizes = (grid, iterations, CHECK_ITERATIONS, 5)
            cores = CORES[:count]
            ours = by_side(run([program, *sizes, "stored", "stencil"], count, cores))
            petsc = [mpirun, "-n", count, sys.executable, HERE / "petsc_minres.py", *sizes]
            theirs = by_side(run(petsc, 1, cores))
            aij = next(iter(theirs.values()))
            best = min(theirs.values(), key=lambda t: t.median)
            check_answers(ours | theirs, aij)
            ratios.append(best.median / ours["stored"].median)
            peers = (figure(best.median), best.side, figure(aij.median))
            print_row(f"{best.rows:,}", count, *peers, *(against(t, best) for t in ours.values()))
    print(f"\nGeometric mean, stored matrix: {statistics.geometric_mean(ratios):.1f}x PETSc.")


def measure_threads(program: Path) -> None:
    threads = len(CORES)
    [machine] = run([program, "bandwidth"], threads)
    bandwidth = machine["bytes_per_second"]
    title = f"CPU ({machine['device']}; {bandwidth / 1e9:.0f} GB/s), µs an iteration"
    print_heading(title, "n", "1 thread", f"{threads} threads", "11 vectors / bandwidth")
    for grid, iterations in ((32, 500), (64, 200), (100, 100), (200, 30)):
        command = [program, grid, iterations, CHECK_ITERATIONS, 5, "stored"]
        one, many = (by_side(run(command, t))["stored"] for t in (1, threads))
        check_answers({"many": many}, one)
        floor = 1e6 * BYTES_PER_ROW * one.rows / bandwidth
        print_row(f"{one.rows:,}", figure(one.median), against(many, one), figure(floor))


def measure_busy_core(program: Path) -> None:
    print_heading("Two cores, one of them busy, µs an iteration", "n", "1 thread", "2 threads")
    spinner = ["taskset", "--cpu-list", str(CORES[0]), sys.executable, "-c", "while True: pass"]
    with subprocess.Popen(spinner) as other_program:
        try:
            for grid, iterations in ((32, 5000), (64, 500)):
                command = [program, grid, iterations, CHECK_ITERATIONS, 5, "stored"]
                one, two = (by_side(run(command, t, CORES[:2]))["stored"] for t in (1, 2))
                check_answers({"two": two}, one)
                print_row(f"{one.rows:,}", figure(one.median), against(two, one))
        finally:
            other_program.kill()


def time_on_gpu(program: Path, sizes: Sequence[object], sides: Sequence[str]) -> dict[str, Timing]:
    return by_side(run([program, *sizes, "library", *sides], len(CORES)))


def compare_grids_on_gpu(program: Path) -> None:
    [gpu] = run([program, "bandwidth"])
    bandwidth = gpu["bytes_per_second"]
    sides = ("stored", "stencil", "jacobi", "callback")
    title = f"GPU ({gpu['device']}; copies at {bandwidth / 1e12:.2f} TB/s), µs an iteration"
    print_heading(title, "n", "CuPy", "library loop", *sides, "11 vectors / bandwidth")
    for grid, iterations in ((16, 500), (32, 500), (64, 500), (100, 500), (200, 200)):
        timings = time_on_gpu(program, (grid, iterations, CHECK_ITERATIONS, 7), sides)
        library = timings["library"]
        check_answers(timings, library)  # the diagonal is constant, so Jacobi agrees too
        cupy = "-"
        if importlib.util.find_spec("cupy"):
            # It stops by itself near machine precision, so it runs fewer iterations.
            script = [sys.executable, HERE / "cupy_minres.py", grid, 60, CHECK_ITERATIONS, 3]
            peer = by_side(run(script))["cupy"]
            check_answers({"library": library}, peer)
            cupy = figure(peer.median)
        ours = (against(timings[side], library) for side in sides)
        floor = figure(1e6 * BYTES_PER_ROW * library.rows / bandwidth)
        print_row(f"{library.rows:,}", cupy, figure(library.median), *ours, floor)


def compare_files_on_gpu(program: Path, files: Sequence[Path]) -> None:
    print_heading("GPU, µs an iteration", "matrix", "n", "library loop", "stored", "jacobi")
    for file in files:
        timings = time_on_gpu(program, (file, 200, 5, 7), ("stored", "jacobi"))
        library = timings["library"]
        check_answers({"stored": timings["stored"]}, library)
        name = file.name.split(".")[0]
        ours = (against(timings["stored"], library), figure(timings["jacobi"].median))
        print_row(name, f"{library.rows:,}", figure(library.median), *ours)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "suites",
        nargs="+",
        choices=("cpu", "threads", "gpu", "ufuncs", "ufuncs-gpu", "products", "products-gpu"),
    )
    parser.add_argument("--programs", type=Path, default=HERE, help="where iteration_cpu is")
    parser.add_argument(
        "--matrices", type=Path, nargs="+", help="files for the GPU, in place of the grids"
    )
    arguments = parser.parse_args()
    on_cpu, on_gpu = (arguments.programs / f"iteration_{d}" for d in ("cpu", "cuda"))
    if "cpu" in arguments.suites:
        compare_with_petsc(on_cpu)
    if "threads" in arguments.suites:
        measure_threads(on_cpu)
        measure_busy_core(on_cpu)
    if "gpu" in arguments.suites:
        if arguments.matrices:
            compare_files_on_gpu(on_gpu, arguments.matrices)
        else:
            compare_grids_on_gpu(on_gpu)
    for suite, script in (("ufuncs", "ufuncs_cpu.py"), ("ufuncs-gpu", "ufuncs_gpu.py")):
        if suite in arguments.suites:
            subprocess.check_call([sys.executable, HERE / script, arguments.programs])
    products = [sys.executable, HERE / "products.py", arguments.programs]
    if "products" in arguments.suites:
        for threads in sorted({1, len(CORES)}):
            limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
            subprocess.check_call([*products, "cpu"], env=os.environ | limits)
    if "products-gpu" in arguments.suites:
        subprocess.check_call([*products, "cuda"])


if __name__ == "__main__":
    main()
