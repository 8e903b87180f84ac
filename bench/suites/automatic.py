"""Solves with no options, beside peers and named kinds: automatic.py PROGRAMS FILE...

A time runs from a CSR matrix to x, and is the least of a few runs. b is the file's own, or A x*.
An answer counts if its error is at most 1e-5. Where no direct solver gets that close, as for a
singular matrix, it counts if its residual is at most 1e-8.
"""

import math
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness.binding import Krait
from harness.solving import Solver, known_solution
from harness.tables import print_heading, print_row
from krait import Error, capi
from krait.reports import SOLVED
from peers.direct_solvers import System, peers_for, superlu
from peers.petsc_solve import FAILURES, petsc
from suites.direct import system_of
from suites.ranks_multigrid import BOOMER, MAX_ERROR, StoredSystem, petsc_on_ranks
from suites.systems import distance, name_of, own_b, own_coordinates, read

THREADS = int(os.environ["OMP_NUM_THREADS"])
KINDS = ("ldl", "lu", "amg", "saddle", "ic", "ic0", "ildl", "ilut", "ilu0", "jacobi", "none")
SUPERLU_SECONDS = 0.3  # It cannot be stopped, and takes minutes where the others take longer.


@dataclass
class Run:
    seconds: float = math.inf
    error: float = math.inf
    residual: float = math.inf


@dataclass
class Case:
    system: System
    points: Any
    expected: Any
    is_determined: bool = True
    peers: dict[str, Run] = field(default_factory=dict)

    def run_of(self, seconds: float, x: Any) -> Run:
        return Run(seconds, distance(x, self.expected), distance(self.system.a @ x, self.system.b))

    def seconds(self, run: Run) -> float:
        """Infinite for a wrong answer."""
        is_right = run.error <= MAX_ERROR if self.is_determined else run.residual <= 1.001e-8
        return run.seconds if is_right else math.inf

    def best(self, runs: dict[str, Run]) -> tuple[float, str]:
        return min(
            ((self.seconds(run), name) for name, run in runs.items()), default=(math.inf, "")
        )


def measure(case: Case, solve: Callable[[], Any]) -> Run:
    times: list[float] = []
    while sum(times) < (0.1 if len(times) >= 3 else 1.5) and len(times) < 9:
        began = time.perf_counter()
        try:
            x = solve()
        except (*FAILURES, Error, ArithmeticError):
            return Run()
        times.append(time.perf_counter() - began)
    return case.run_of(min(times), x)


class Ours:
    def __init__(self) -> None:
        self.krait = Krait("cpu")

    def solver(self, case: Case, options: str) -> Solver:
        solver = Solver(self.krait, case.system.a, options)
        if case.points is not None:
            solver.set_coordinates(case.points)
        return solver

    def solve(self, case: Case, options: str) -> Any:
        solver = self.solver(case, options)
        x = solver.solve(case.system.b)
        if solver.status not in SOLVED:
            raise ArithmeticError(f"a solve ended as {solver.status}")
        return x

    def story(self, case: Case) -> str:
        solver = self.solver(case, "")
        with suppress(Error):
            solver.solve(case.system.b)
        return solver.story()

    def finishes(self, case: Case, options: str, seconds: float) -> bool:
        deadline = time.perf_counter() + seconds
        monitor = capi.MonitorFunction(lambda *_: time.perf_counter() > deadline)
        solver = self.solver(case, f"{options} monitor_interval=0.002 burst=32")
        self.krait.call("solver_set_monitor", solver.handle, monitor, None)
        try:
            solver.solve(case.system.b)
        except Error:
            return False
        return solver.status in SOLVED

    def named(self, case: Case, seconds: float) -> dict[str, Run]:
        """Those that come near the quickest so far."""
        runs = {}
        for kind in KINDS:
            if self.finishes(case, f"precond={kind}", 1.3 * seconds + 0.002):
                runs[kind] = measure(case, partial(self.solve, case, f"precond={kind}"))
                seconds = min(seconds, case.seconds(runs[kind]))
        return runs


def case_of(ours: Ours, file: Path, a: Any) -> Case:
    """For a file's own b, the right x is refined with NumPy's residuals in long double."""
    a.sort_indices()
    case = Case(system_of(ours.krait, a), own_coordinates(file), known_solution(a))
    if (b := own_b(file, a)) is not None:
        solver, wide = ours.solver(case, ""), a.astype(np.result_type(a.dtype, np.longdouble))
        case.system.b, case.expected = b, solver.solve(b)
        for _ in range(2):
            step = solver.solve((b - wide @ case.expected).astype(b.dtype))
            case.expected += step
        case.is_determined = distance(case.expected + step, case.expected) <= MAX_ERROR / 100
    return case


def time_multigrid(case: Case, options: str) -> Run:
    """With the loosest of three tolerances that is right, and on a rank for each core if that
    could win."""
    a, b = case.system.a, case.system.b
    for rtol in (1e-6, 1e-8, 1e-11):
        tried = f"{options} -ksp_rtol {rtol} -ksp_max_it 300"
        run = measure(case, partial(petsc, a, b, tried, case.points))
        if math.isinf(run.seconds) or math.isfinite(case.seconds(run)):
            break
    if THREADS == 1 or not 0.02 < case.seconds(run) < 1.2 * THREADS * case.best(case.peers)[0]:
        return run
    try:
        figures, x = StoredSystem(a, b, case.points).solve(petsc_on_ranks(THREADS), tried, 2)
    except subprocess.CalledProcessError:  # it can diverge on ranks where it did not alone
        return run
    return min(run, case.run_of(figures["whole"], x), key=case.seconds)


def time_peers(case: Case) -> None:
    system = case.system
    for name, solve in peers_for(system).items():
        case.peers[name] = measure(case, partial(solve, system))
    if min(run.seconds for run in case.peers.values()) < SUPERLU_SECONDS or system.b.size < 50000:
        case.peers["SuperLU"] = measure(case, partial(superlu, system))
    case.is_determined &= any(run.error <= MAX_ERROR for run in case.peers.values())

    is_elliptic = system.is_definite or not system.is_symmetric or not case.is_determined
    if is_elliptic and not np.iscomplexobj(system.a) and (system.a.diagonal() > 0).all():
        method = "-ksp_type cg" if system.is_symmetric else "-ksp_type gmres"
        if case.points is None:
            case.peers["BoomerAMG"] = time_multigrid(case, f"{method} {BOOMER}")
        case.peers["GAMG"] = time_multigrid(case, f"{method} -pc_type gamg")


def summarise(ratios: dict[str, list[float]]) -> None:
    columns = ("tried", "right", "its time over Krait's", "least", "faster on")
    print_heading("Ratios are geometric means, over those that it gets right", "solver", *columns)
    for name, tried in ratios.items():
        right = [ratio for ratio in tried if 0 < ratio < math.inf] or [math.nan]
        counts = len(tried), sum(ratio < math.inf for ratio in tried)
        figures = f"{statistics.geometric_mean(right):.2f}", f"{min(right):.2f}"
        print_row(name, *counts, *figures, sum(ratio < 1 for ratio in tried))


def main() -> None:
    warnings.simplefilter("ignore")  # the peers overflow on some systems
    columns = ("rows", "Krait, s", "attempts", "best peer, s", "ratio", "errors", "best named, s")
    print_heading(f"No options, with {THREADS} threads", "system", *columns)
    ours = Ours()
    ratios = defaultdict(list)
    for file, a in read([Path(name) for name in sys.argv[2:]]):
        if a.shape[0] != a.shape[1]:
            continue
        case = case_of(ours, file, a)
        time_peers(case)
        story = ours.story(case)
        own = measure(case, partial(ours.solve, case, ""))
        seconds = case.seconds(own)
        named, kind = case.best(ours.named(case, own.seconds))
        theirs, peer = case.best(case.peers)
        print_row(
            name_of(file),
            f"{a.shape[0]:,}",
            f"{seconds:.3g}",
            story,
            f"{peer} {theirs:.3g}",
            f"{theirs / seconds:.2f}",
            f"{own.error:.0e}; {case.peers[peer].error:.0e}" if case.is_determined else "singular",
            f"{kind} {named:.3g}" if kind else "",
        )
        times = {name: case.seconds(run) for name, run in case.peers.items()}
        times |= {"the best of those": theirs, "Krait's best choice": min(named, seconds)}
        ratios["Krait"].append(1 if math.isfinite(seconds) else math.inf)
        for name, other in times.items():
            ratios[name].append(other / seconds if math.isfinite(other) else other)
    summarise(dict(sorted(ratios.items())))


if __name__ == "__main__":
    main()
