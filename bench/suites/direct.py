"""Complete factors beside the direct solvers: direct.py PROGRAMS FILE...

A time runs from a CSR matrix to x, for b = A x*. An answer counts if its residual is under 1e-8.
"""

import ctypes
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness.binding import Krait
from harness.peak import megabytes, start_watching
from harness.solving import Solver, known_solution, norm
from harness.tables import figure, print_heading, print_row
from krait import Error
from peers.direct_solvers import System, peers_for, upper_triangle
from peers.petsc_solve import FAILURES
from suites.systems import name_of, read

RTOL = 1e-8
LISTED_SECONDS = 0.2  # quicker systems count only in the summary


@dataclass
class Measure:
    seconds: float = math.inf
    megabytes: float = math.nan
    error: float = math.nan


def ours(krait: Krait, system: System) -> Any:
    kind = "ldl" if system.upper is not None else "lu"
    return Solver(krait, system.a, f"precond={kind}").solve(system.b)


def system_of(krait: Krait, a: Any) -> System:
    is_hermitian, is_symmetric = ((a != other).nnz == 0 for other in (a.T.conj(), a.T))
    system = System(a, a @ known_solution(a), is_hermitian, is_symmetric, False)
    if is_hermitian or is_symmetric:
        system.upper = upper_triangle(a)
    if is_hermitian and (a.diagonal().real > 0).all():
        solver = Solver(krait, a, "precond=ldl convergence=residual")
        solver.solve(system.b)
        system.is_definite = solver.attempts()[-1].precond.positive == a.shape[0]
    return system


def measure(solve: Callable[[System], Any], system: System) -> Measure:
    """The quickest of up to five runs, within a fifth of a second."""
    times: list[float] = []
    ctypes.CDLL(None).malloc_trim(0)
    before = start_watching()
    while len(times) < 5 and sum(times) < LISTED_SECONDS:
        began = time.perf_counter()
        try:
            x = solve(system)
        except (*FAILURES, Error):
            return Measure()
        times.append(time.perf_counter() - began)
    added = megabytes("VmHWM") - before
    if not norm(system.b - system.a @ x) <= RTOL * norm(system.b):
        return Measure()
    expected = known_solution(system.a)
    return Measure(min(times), added, norm(x - expected) / norm(expected))


def main() -> None:
    krait = Krait("cpu")
    columns = ("system", "rows", "Krait, s", "best peer, s", "ratio", "their MB", "their errors")
    print_heading(f"Complete factors, with {os.environ['OMP_NUM_THREADS']} threads", *columns)
    ratios, unsolved = [], []
    for file, a in read([Path(name) for name in sys.argv[2:]]):
        if a.shape[0] != a.shape[1] or a.shape[0] == 0:
            continue
        a.sort_indices()
        system = system_of(krait, a)
        own = measure(partial(ours, krait), system)
        theirs = {name: measure(solve, system) for name, solve in peers_for(system).items()}
        name, best = min(theirs.items(), key=lambda item: item[1].seconds)
        if math.isinf(own.seconds) or math.isinf(best.seconds):
            unsolved.append(f"{name_of(file)} ({'Krait' if math.isinf(own.seconds) else 'peers'})")
            continue
        ratios.append(best.seconds / own.seconds)
        if max(own.seconds, best.seconds) >= LISTED_SECONDS:
            print_row(
                name_of(file),
                f"{a.shape[0]:,}",
                f"{own.seconds:.2f}",
                f"{name} {best.seconds:.2f}",
                f"{ratios[-1]:.2f}",
                f"{figure(own.megabytes)}; {figure(best.megabytes)}",
                f"{own.error:.0e}; {best.error:.0e}",
            )
    mean = statistics.geometric_mean(ratios)
    print(f"\n{len(ratios)} systems: {mean:.2f}x in geometric mean, at least {min(ratios):.2f}x.")
    print("Not solved:", ", ".join(unsolved) or "none")


if __name__ == "__main__":
    main()
