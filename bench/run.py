"""Times an iteration beside its peers, checks the answers, and prints Markdown tables.

cpu      Krait and PETSc on the same 1 and 2 cores
threads  Krait on all cores, against the memory's bandwidth, and with one of two cores taken
gpu      Krait, a cuSPARSE + cuBLAS loop, and CuPy where it is installed

methods-gpu times MINRES, GMRES, BiCGStab and SQMR on a GPU, with no peer.

These time `krait solve` from its start to a written solution:

commands  beside a SciPy script
devices   with --device auto, beside cpu and cuda

These take --matrices, and solve them:

accuracy      the error in x and its estimate, beside a refined direct solve
accuracy-gpu  the same on a GPU
auto          solves with no options, beside the best of six peers, on one core and on all
variants      the same with no peer: permuted, rescaled, enlarged, and with other right-hand sides
counts        the iterations of each method beside SciPy's
pinv          each route to the pseudoinverse, and LSMR on rectangular matrices, beside LAPACK
many          many shifts and right-hand sides beside separate solves
many-gpu      the same on a GPU

These time complete factors, with the analysis and one solve:

direct          --matrices beside CHOLMOD, MUMPS and Pardiso, on one core and on all
direct-threads  wave problems in 2-D and 3-D, and a chain with hubs, on one thread and on all
direct-gpu      the wave problems on a GPU

These time multigrid, from CSR arrays to x:

multigrid-threads  grids of 2 to 8 million rows, on one thread and on all
multigrid-gpu      the same on a GPU

These time operators that have no sparse matrix:

matrix-free      an expression and a callback beside the stored matrix; dense kernels; convolutions
matrix-free-gpu  the same on a GPU, with a row function for the callback, and beside CuPy

These time what is built on solves:

eigen      eigenpairs of --matrices and of a spin chain, and functions of it, beside SciPy
eigen-gpu  the same on a GPU, beside CuPy
batch      many small systems, beside a plain CG loop
batch-gpu  the same on a GPU, beside batched LU and one block-diagonal solve

These make large Poisson and Stokes problems:

large      beside PETSc's GAMG and MUMPS, on one core
large-gpu  the solve phase on a GPU, beside all the CPU's threads
mixed      the solve phase in mixed precision, beside double, on each device

These run over MPI:

mpi            an iteration of MINRES beside PETSc's, on two ranks
mpi-cores      ranks beside threads, their memory, and the forms of the sums
mpi-gpu        two ranks on one GPU
mpi-multigrid  whole solves of --matrices beside BoomerAMG and GAMG, on two ranks
mpi-scaling    multigrid on 1 to 16 ranks and on threads, for --matrices or for large grids

The others time files and arrays, in scripts of their own:

python        a call on ten rows, beside SciPy
reading       files of 50 and 500 MB, beside scipy.io.mmread
ufuncs        beside NumPy
ufuncs-gpu    beside CuPy
products      batched products and contractions beside NumPy, on one core and on all
products-gpu  the same beside cuBLAS and CuPy
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from harness.timings import CORES
from suites import on_cpu, on_gpu

HERE = Path(__file__).resolve().parent
ACCURACY = ("accuracy", "accuracy-gpu")
AUTOMATIC = ("auto", "variants")
ON_FILES = ("counts", "pinv", "many", "many-gpu")


def run_script(name: str, *arguments: str | Path, threads: int = 0) -> None:
    """Runs a module of suites/ in a process of its own. 0 threads is the default number."""
    limits = {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "OPENBLAS", "MKL")}
    environment = os.environ | (limits if threads else {})
    subprocess.check_call([sys.executable, "-m", f"suites.{name}", *arguments], env=environment)


def time_cpu(program: Path, methods: list[str], files: list[Path]) -> None:
    if files:
        on_cpu.compare_files(program, files)
        return
    for method in methods:
        on_cpu.compare_grids(program, method)
        if method == "minres":
            on_cpu.compare_grids(program, method, varying=True)


def time_gpu(program: Path, methods: list[str], files: list[Path]) -> None:
    if files:
        on_gpu.compare_files(program, files)
        return
    if "minres" in methods:
        on_gpu.compare_grids(program)
        on_gpu.compare_varying_grids(program)
    if "cg" in methods:
        on_gpu.compare_cg(program)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "suites",
        nargs="+",
        choices=(
            "cpu",
            "threads",
            "gpu",
            "methods-gpu",
            "commands",
            "devices",
            *ON_FILES,
            *ACCURACY,
            *AUTOMATIC,
            "direct",
            "direct-threads",
            "direct-gpu",
            "multigrid-threads",
            "multigrid-gpu",
            "matrix-free",
            "matrix-free-gpu",
            "eigen",
            "eigen-gpu",
            "batch",
            "batch-gpu",
            "large",
            "large-gpu",
            "mixed",
            "mpi",
            "mpi-cores",
            "mpi-gpu",
            "mpi-multigrid",
            "mpi-scaling",
            "python",
            "reading",
            "ufuncs",
            "ufuncs-gpu",
            "products",
            "products-gpu",
        ),
    )
    parser.add_argument("--programs", type=Path, default=HERE, help="where iteration_cpu is")
    parser.add_argument(
        "--matrices",
        type=Path,
        nargs="+",
        help="files or folders to solve; for cpu, gpu, commands and devices, in place of the grids",
    )
    parser.add_argument("--threads", type=int, nargs="+", help="for auto and direct")
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=on_cpu.PETSC_CASES,
        default=list(on_cpu.PETSC_CASES),
        help="for cpu and gpu",
    )
    arguments = parser.parse_args()
    # The suites and peers that run in child processes import from this folder too.
    folders = [str(HERE), str(HERE.parent / "python"), os.getenv("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    os.environ["KRAIT_LIBRARY"] = str(arguments.programs.parent / "libkrait.so")
    arguments.matrices = [
        file
        for path in arguments.matrices or ()
        for file in (sorted(path.rglob("*.mtx*")) if path.is_dir() else [path])
    ]
    for suite in arguments.suites:
        if (
            suite in (*ON_FILES, *ACCURACY, *AUTOMATIC, "direct", "mpi-multigrid")
            and not arguments.matrices
        ):
            parser.error(f"{suite} needs --matrices")
        if suite in ON_FILES:
            run_script("systems", arguments.programs, suite, *arguments.matrices)
        elif suite in ACCURACY:
            run_script("accuracy", arguments.programs, suite, *arguments.matrices)
        elif suite == "variants":
            run_script("variants", arguments.programs, *arguments.matrices, threads=1)
        elif suite in ("auto", "direct"):
            script = "automatic" if suite == "auto" else suite
            for threads in arguments.threads or sorted({1, len(CORES)}):
                run_script(script, arguments.programs, *arguments.matrices, threads=threads)
        elif suite.startswith("direct"):
            run_script("waves", arguments.programs, suite)
        elif suite.startswith("multigrid"):
            run_script("multigrid", arguments.programs, suite)
        elif suite.startswith("matrix-free"):
            device = "cuda" if suite.endswith("gpu") else "cpu"
            run_script("matrix_free", arguments.programs, device, threads=1)
        elif suite.startswith("eigen"):
            device = "cuda" if suite.endswith("gpu") else "cpu"
            run_script("eigen", arguments.programs, device, *arguments.matrices)
        elif suite.startswith("batch"):
            device = "cuda" if suite.endswith("gpu") else "cpu"
            subprocess.check_call([arguments.programs / "batch", device])
        elif suite in ("commands", "devices"):
            run_script("commands", arguments.programs, suite, *arguments.matrices)
        elif suite in ("mpi-multigrid", "mpi-scaling"):
            run_script("ranks_multigrid", arguments.programs, suite, *arguments.matrices)
        elif suite.startswith("mpi"):
            run_script("ranks", arguments.programs, suite)
        elif suite.startswith("large") or suite == "mixed":
            run_script("large", arguments.programs, suite, threads=1 if suite == "large" else 0)
    if "cpu" in arguments.suites:
        time_cpu(arguments.programs / "iteration_cpu", arguments.methods, arguments.matrices)
    if "threads" in arguments.suites:
        on_cpu.measure_threads(arguments.programs / "iteration_cpu")
        on_cpu.measure_busy_core(arguments.programs / "iteration_cpu")
    if "gpu" in arguments.suites:
        time_gpu(arguments.programs / "iteration_cuda", arguments.methods, arguments.matrices)
    for suite, script in (
        ("methods-gpu", "methods"),
        ("python", "python_calls"),
        ("reading", "reading"),
        ("ufuncs", "ufuncs_cpu"),
        ("ufuncs-gpu", "ufuncs_gpu"),
    ):
        if suite in arguments.suites:
            run_script(script, arguments.programs)
    if "products" in arguments.suites:
        for threads in sorted({1, len(CORES)}):
            run_script("products", arguments.programs, "cpu", threads=threads)
    if "products-gpu" in arguments.suites:
        run_script("products", arguments.programs, "cuda")


if __name__ == "__main__":
    main()
