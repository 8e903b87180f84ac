"""Whole solves over MPI: ranks_multigrid.py PROGRAMS SUITE [FILE...]

Each runs from the ranks' CSR arrays, in even shares of the given order, to x in that order.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from harness.models import cube
from harness.solving import known_solution
from harness.tables import figure, print_heading, print_row
from harness.timings import CORES, run
from suites.systems import distance, name_of, own_b, own_coordinates, read

PROGRAM = Path(sys.argv[1]).parent / "bench/solve_mpi"
RANKS = (1, 2, 4, 8, 16)
MAX_ERROR = 1e-5

# The settings that hypre's manual advises in 3-D.
BOOMER = (
    "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS "
    "-pc_hypre_boomeramg_interp_type ext+i -pc_hypre_boomeramg_P_max 4"
)


class StoredSystem:
    """Its arrays, in a folder. The first solve gives the x that the others are checked against."""

    def __init__(self, a: Any, b: Any, points: Any = None) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name)
        self.a, self.b = a.sorted_indices(), b
        self.expected = None
        arrays = {"starts": self.a.indptr, "columns": self.a.indices}
        for name, array in arrays.items():
            array.astype(np.int32).tofile(self.path / name)
        for name, array in {"values": self.a.data, "b": b, "points": points}.items():
            if array is not None:
                array.tofile(self.path / name)

    def solve(
        self, command: Sequence[object], options: str, repeats: int, threads: int = 1
    ) -> tuple[Any, Any]:
        """The figures of the quickest run, with the first one's memory; and x."""
        runs = run([*command, self.path, repeats, options], threads)
        x = np.fromfile(self.path / "x")
        (self.path / "x").unlink()
        return min(runs, key=lambda r: r["whole"]) | {"megabytes": runs[0].get("megabytes")}, x

    def time(self, command: Sequence[object], options: str, repeats: int, threads: int = 1) -> Any:
        figures, x = self.solve(command, options, repeats, threads)
        if self.expected is None and not distance(self.a @ x, self.b) <= 1.001e-8:
            raise ArithmeticError(f"the residual is {distance(self.a @ x, self.b):.0e}")
        self.expected = x if self.expected is None else self.expected
        if not distance(x, self.expected) <= MAX_ERROR:
            raise ArithmeticError(f"{command} is off by {distance(x, self.expected):.0e}")
        return figures


def on_ranks(count: int) -> list[object]:
    bound = ["--bind-to", "hwthread"] if 1 < count <= len(CORES) else ["--bind-to", "none"]
    return ["mpirun", "--use-hwthread-cpus", "--oversubscribe", *bound, "-n", count, PROGRAM]


def petsc_on_ranks(count: int) -> list[object]:
    mpirun = shutil.which("mpirun", path=str(Path(sys.executable).parent)) or "mpirun"
    return [mpirun, "-n", count, sys.executable, "-m", "peers.petsc_multigrid"]


def systems_in(files: Sequence[Path]) -> Iterator[tuple[str, Any, Any, Any]]:
    for file, a in read(files):
        b = own_b(file, a)
        yield name_of(file), a, a @ known_solution(a) if b is None else b, own_coordinates(file)


def compare_with_petsc(files: Sequence[Path]) -> None:
    """For symmetric scalar problems. Reverse Cuthill-McKee stands for a mesh that came divided."""
    peers = {"BoomerAMG": f"-ksp_type cg {BOOMER}", "GAMG": "-ksp_type cg -pc_type gamg"}
    columns = ("system", "rows", "order", "Krait", *peers, "ratio")
    print_heading("Two ranks with no options: seconds (iterations)", *columns)
    for name, a, b, _ in systems_in(files):
        banded = reverse_cuthill_mckee(a, symmetric_mode=True)
        for label, order in {"as given": np.arange(b.size), "banded": banded}.items():
            system = StoredSystem(a[order][:, order], b[order])
            runs = [system.time(on_ranks(2), "", 3)]
            runs += [system.time(petsc_on_ranks(2), options, 3) for options in peers.values()]
            cells = (f"{r['whole']:.2f} ({r['iterations']})" for r in runs)
            ratio = min(r["whole"] for r in runs[1:]) / runs[0]["whole"]
            print_row(name, f"{b.size:,}", label, *cells, f"{ratio:.2f}")


def follow_ranks(files: Sequence[Path]) -> None:
    """Where the ranks outnumber the cores, only the iterations and the memory mean anything."""
    grids = {"Poisson, 200³": (200, 0), "rough, 160³": (160, 2)}
    made = ((name, cube(*sizes), np.ones(sizes[0] ** 3), None) for name, sizes in grids.items())
    phases = ("whole", "making", "setup", "solve")
    columns = ("iterations", "whole, s", "matrix", "set-up", "solve", "MB a rank")
    print_heading(
        "With `amg`, or `saddle` for a saddle point", "system", "ranks x threads", *columns
    )
    for name, a, b, points in systems_in(files) if files else made:
        system = StoredSystem(a, b, points)
        options = "precond=amg" if np.all(a.diagonal() > 0) else "precond=saddle"
        for ranks, threads in [
            (1, len(CORES)),
            *((count, 1) for count in RANKS[1:]),
            (1, len(CORES)),
        ]:
            r = system.time(
                on_ranks(ranks), options, 3 if ranks * threads == len(CORES) else 1, threads
            )
            times = (f"{r[phase]:.2f}" for phase in phases)
            print_row(name, f"{ranks} x {threads}", r["iterations"], *times, figure(r["megabytes"]))


if __name__ == "__main__":
    suite = compare_with_petsc if sys.argv[2] == "mpi-multigrid" else follow_ranks
    suite([Path(name) for name in sys.argv[3:]])
