"""The suites of run.py that solve with no options: automatic.py PROGRAMS SUITE CHART FILE..."""

import math
import statistics
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from harness import profiles
from harness.binding import Krait
from harness.solving import Solver, known_solution
from harness.tables import figure, print_heading, print_row
from krait.reports import SOLVED
from peers.rivals import FAILURES, MOST_SECONDS, RIVALS, RTOL, Answer, superlu
from suites.systems import Matrices, distance, name_of, own_b, random_like, read


@dataclass
class Result:
    seconds: float  # infinite unless it solved the system in time
    is_false: bool
    residual: float = math.nan
    error: float = math.nan


def measure(solve: Callable[[Any, Any], Answer], a: Any, b: Any, solution: Any) -> Result:
    """From the arrays to x. A short run is repeated, and its least time counts."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.5:
        began = time.perf_counter()
        try:
            x, claims = solve(a, b)
        except FAILURES:
            return Result(math.inf, False)
        times.append(time.perf_counter() - began)
    residual = distance(a @ x, b)
    is_solved = residual <= 1.001 * RTOL  # the two products round differently
    seconds = min(times) if is_solved and min(times) <= MOST_SECONDS else math.inf
    error = math.nan if solution is None else distance(x, solution)
    return Result(seconds, claims and not is_solved, residual, error)


class Ours:
    def __init__(self, krait: Krait) -> None:
        self.krait = krait

    def __call__(self, a: Any, b: Any) -> Answer:
        self.last = Solver(self.krait, a, "")
        x = self.last.solve(b)
        return x, self.last.status in SOLVED


def properties_of(a: Any) -> set[str]:
    holds = {
        "real": not np.iscomplexobj(a),
        "hermitian": abs(a - a.conj().T).max() <= 1e-14 * abs(a).max(),
        "positive": (a.diagonal().real > 0).all(),
    }
    return {name for name, truth in holds.items() if truth}


def summarise(results: dict[str, dict[str, Result]]) -> None:
    columns = ("tried", "solved", "false claims", "median error", "time over Krait's", "faster on")
    print_heading("Over the systems that each solves", "solver", *columns)
    for name, own in results.items():
        solved = {key: r for key, r in own.items() if r.seconds < math.inf}
        ratios = [
            r.seconds / min(results["Krait"][key].seconds, MOST_SECONDS)
            for key, r in solved.items()
        ]
        print_row(
            name,
            len(own),
            len(solved),
            sum(r.is_false for r in own.values()),
            f"{statistics.median(r.error for r in solved.values()):.0e}" if solved else "-",
            f"{statistics.geometric_mean(ratios):.2f}" if solved else "-",
            sum(ratio < 1 for ratio in ratios),
        )


def compare_with_rivals(ours: Ours, matrices: Matrices, chart: str) -> None:
    columns = ("rows", "ms", "residual", "error", "attempts", "the fastest rival", "ms", "error")
    print_heading("b = A x*, with set-up, on one core", "matrix", *columns)
    results: dict[str, dict[str, Result]] = defaultdict(dict)
    for file, a in matrices:
        key, solution, properties = str(file), known_solution(a), properties_of(a)
        timed = partial(measure, a=a, b=a @ solution, solution=solution)
        own = results["Krait"][key] = timed(ours)
        found = [(timed(r.solve), r.name) for r in RIVALS if r.needs <= properties]
        found.sort(key=lambda pair: pair[0].seconds)
        for result, name in found:
            results[name].setdefault(key, result)
        figures = (figure(1e3 * own.seconds), f"{own.residual:.0e}", f"{own.error:.0e}")
        print_row(
            name_of(file),
            a.shape[0],
            *figures,
            ours.last.story(),
            found[0][1],
            figure(1e3 * found[0][0].seconds),
            f"{found[0][0].error:.0e}",
        )

    names = dict.fromkeys(["Krait", *(r.name for r in RIVALS if r.name in results)])
    summarise({name: results[name] for name in names})
    if chart:
        absent = Result(math.inf, False)
        times = {
            n: [results[n].get(key, absent).seconds for key in results["Krait"]] for n in names
        }
        Path(chart).write_text(profiles.draw(times))


def variants_of(file: Path, a: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each has a name, a matrix and a b, or None for A x*. Symmetry is kept."""
    rng = np.random.default_rng(1)
    n = a.shape[0]
    order = rng.permutation(n)
    scales = scipy.sparse.diags_array(2.0 ** rng.integers(-10, 11, n))
    yield "permuted", a[order][:, order], None
    yield "rescaled by 2^±10", scales @ a @ scales, None
    yield "ten coupled copies", scipy.sparse.kron(chain(10), a, format="csr"), None
    if (given := own_b(file, a)) is not None:
        yield "the file's b", a, given
    b = random_like(a, n)
    if measure(superlu, a, b, None).seconds < math.inf:
        yield "random b, where SuperLU solves it", a, b


def chain(count: int) -> Any:
    """Well conditioned, with pairs of copies coupled."""
    return scipy.sparse.block_diag([[[1 + k / count, 0.25], [0.25, 1]] for k in range(count // 2)])


def try_variants(ours: Ours, matrices: Matrices) -> None:
    print_heading("Variants that were not solved", "matrix", "variant", "residual", "attempts")
    results = defaultdict(list)
    for file, original in matrices:
        for title, a, b in variants_of(file, original):
            solution = known_solution(a) if b is None else None
            result = measure(ours, a, a @ solution if b is None else b.astype(a.dtype), solution)
            results[title].append(result)
            if result.seconds == math.inf:
                print_row(name_of(file), title, f"{result.residual:.0e}", ours.last.story())

    print_heading(
        "Variants",
        "variant",
        "tried",
        "solved",
        "false claims",
        "geometric mean, ms",
        "longest, ms",
    )
    for title, own in results.items():
        times = [1e3 * r.seconds for r in own if r.seconds < math.inf] or [math.nan]
        counts = (len(own), sum(r.seconds < math.inf for r in own), sum(r.is_false for r in own))
        print_row(title, *counts, figure(statistics.geometric_mean(times)), figure(max(times)))


def main() -> None:
    programs, suite, chart, *files = sys.argv[1:]
    warnings.simplefilter("ignore")  # the rivals overflow on some systems
    ours = Ours(Krait("cpu"))
    square = ((file, a) for file, a in read([Path(f) for f in files]) if a.shape[0] == a.shape[1])
    if suite == "auto":
        compare_with_rivals(ours, square, chart)
    else:
        try_variants(ours, square)


if __name__ == "__main__":
    main()
