"""Running the programs that time an iteration, and checking their answers."""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.tables import figure

CORES = sorted(os.sched_getaffinity(0))

# After so few iterations, the solvers' iterates have not yet diverged through rounding.
CHECK_ITERATIONS = 20
# Real matrices can cost MINRES its orthogonality at once, and rounding then decides the residual:
# SciPy's is about 10% above the least at step 4 on c-30, and 20% at step 5 on bloweybq.
FILE_CHECK_ITERATIONS = 3

# What any MINRES in two passes must move: 11 vectors of doubles.
BYTES_PER_ROW = 11 * 8

SETUP = "set-up (a bare copy), in iterations"
LEAST_ROWS = 5000  # of a real file that is worth timing


@dataclass
class Matrix:
    """A file that MINRES takes."""

    path: Path
    rows: int
    nonzeros: int
    is_complex: bool

    def cells(self) -> tuple[str, str, str]:
        return self.path.name.split(".")[0], f"{self.rows:,}", figure(self.nonzeros / self.rows)

    @property
    def bytes_moved(self) -> int:
        """The bytes that an iteration moves, with the matrix in CSR form."""
        parts = 2 if self.is_complex else 1
        return self.rows * (parts * BYTES_PER_ROW + 4) + self.nonzeros * (parts * 8 + 4)


def self_adjoint(program: Path, files: Sequence[Path]) -> Iterator[Matrix]:
    """The Hermitian matrices, and the real symmetric ones that are worth timing."""
    for file in files:
        info = [str(program.parent / "../cli/krait"), "info", "--json", str(file)]
        a = json.loads(subprocess.check_output(info))
        is_complex = a["field"] == "complex"
        if a["symmetry"] == ("hermitian" if is_complex else "symmetric") and (
            is_complex or a["rows"] >= LEAST_ROWS
        ):
            yield Matrix(file, a["rows"], a["nonzeros"], is_complex)


def grid_bytes(grid: int, varying: bool) -> int:
    """What an iteration must move. The 7 values of a row count only where they vary."""
    return grid**3 * (BYTES_PER_ROW + (7 * 8 if varying else 0))


@dataclass
class Timing:
    solver: str
    rows: int
    early_residual: float
    residual: float
    microseconds: list[float]
    setup: float = math.nan  # microseconds to make Krait's stored matrix
    copy: float = math.nan  # and only to copy its CSR arrays to the device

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


def by_solver(objects: list[Any]) -> dict[str, Timing]:
    return {o["solver"]: Timing(**o) for o in objects}


def check_answers(timings: dict[str, Timing], reference: Timing, slack: float = 2) -> None:
    """Solvers must agree closely after a few iterations, and roughly after all of them.

    BiCGStab needs more slack, since rounding moves its erratic peaks.
    """
    for t in timings.values():
        if not math.isclose(t.early_residual, reference.early_residual, rel_tol=1e-2):
            sys.exit(f"{t} differs early from {reference}")
        if not t.residual <= max(slack * reference.residual, 1e-11):
            sys.exit(f"{t} ends worse than {reference}")


def against(ours: Timing, peer: Timing) -> str:
    return f"{figure(ours.median)} ({peer.median / ours.median:.1f}x)"


def setup_cost(ours: Timing) -> str:
    return f"{ours.setup / ours.median:,.0f} ({ours.copy / ours.median:,.0f})"


def print_mean(ratios: Sequence[float], peer: str) -> None:
    mean = statistics.geometric_mean(ratios)
    print(f"\nStored matrix: {mean:.2f}x {peer} in geometric mean, at least {min(ratios):.2f}x.")


def time_petsc(sizes: Sequence[object], cores: Sequence[int]) -> dict[str, Timing]:
    """Runs PETSc with a rank for each core, under the MPI that it was built with."""
    mpirun = shutil.which("mpirun", path=str(Path(sys.executable).parent)) or "mpirun"
    petsc = [mpirun, "-n", len(cores), sys.executable, "-m", "peers.petsc_ksp", *sizes]
    return by_solver(run(petsc, 1, cores))
