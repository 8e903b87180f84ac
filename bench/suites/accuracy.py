"""The suites of run.py that judge x by its error: accuracy.py PROGRAMS SUITE FILE...

The right x is x*, or for a file's own b comes from SuperLU, refined with residuals in long double.
A matrix counts as singular, and is left out, if SuperLU cannot find x* to two digits.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from harness.binding import Krait
from harness.solving import Solver, known_solution
from harness.tables import print_heading, print_row
from krait.reports import SOLVED
from suites.systems import distance, name_of, own_b, read

GOOD_ERROR = 2e-5
DIRECT_MARGIN = 100
LEAST_ESTIMATED = 1e-9  # below this, rounding decides the error


@dataclass
class Case:
    name: str
    a: Any
    b: Any
    x: Any
    direct_error: float


@dataclass
class Result:
    is_right: bool
    error: float
    estimate: float


def refined(a: Any, factors: Any, b: Any, precision: Any) -> Any:
    wide = a.astype(np.result_type(a.dtype, precision))
    x = factors.solve(b).astype(wide.dtype)
    for _ in range(5):
        x += factors.solve((b - wide @ x).astype(b.dtype))
    return x.astype(b.dtype)


def cases_of(file: Path, a: Any) -> Iterator[Case]:
    try:
        factors = scipy.sparse.linalg.splu(a.tocsc())
    except RuntimeError:
        return
    x = known_solution(a)
    direct_error = distance(refined(a, factors, a @ x, np.double), x)
    if direct_error <= 1e-2:
        yield Case(name_of(file), a, a @ x, x, direct_error)
        if (b := own_b(file, a)) is not None:
            x = refined(a, factors, b, np.longdouble)
            direct_error = distance(refined(a, factors, b, np.double), x)
            yield Case(f"{name_of(file)}, its own b", a, b, x, direct_error)


def judge(krait: Krait, case: Case, options: str, digits: int) -> Result:
    """Each equation is first multiplied by a random number from 10^-digits to 10^digits."""
    scales = 10 ** np.random.default_rng(1).uniform(-digits, digits, len(case.b))
    a = scipy.sparse.csr_array(scipy.sparse.diags_array(scales) @ case.a).sorted_indices()
    solver = Solver(krait, a, options)
    vectors = krait.upload(scales * case.b), krait.upload(case.b)
    solver.run(*vectors)
    error = distance(krait.download(vectors[1]), case.x)
    krait.release()
    is_small = error <= max(GOOD_ERROR, DIRECT_MARGIN * case.direct_error)
    return Result(is_small and solver.status in SOLVED, error, solver.report.error_estimate)


def summarise(title: str, results: list[Result]) -> None:
    ratios = [r.estimate / r.error for r in results if r.error > LEAST_ESTIMATED]
    known = [ratio for ratio in ratios if not math.isnan(ratio)]
    near = f"{sum(0.1 <= ratio <= 10 for ratio in ratios)} of {len(ratios)}"
    estimates = (near, f"{min(known):.2g} to {max(known):.2g}") if known else ("-", "-")
    largest = f"{max(r.error for r in results):.0e}"
    print_row(title, len(results), sum(r.is_right for r in results), largest, *estimates)


def main() -> None:
    programs, suite, *files = sys.argv[1:]
    device = "cuda" if suite.endswith("-gpu") else "cpu"
    krait = Krait(device)
    trials = {
        "no options": ("", 0),
        "equations rescaled by up to 10^±8": ("", 8),
        "`precision=mixed`": ("precision=mixed", 0),
        "`convergence=residual`": ("convergence=residual", 0),
    }
    results = defaultdict(list)
    print_heading("The error in x, and its estimate", "system", "SuperLU, refined", *trials)
    for file, a in read([Path(file) for file in files]):
        for case in cases_of(file, a) if a.shape[0] == a.shape[1] else ():
            cells = []
            for title, trial in trials.items():
                r = judge(krait, case, *trial)
                results[title].append(r)
                cells.append(f"{r.error:.0e}; {r.estimate:.0e}{'' if r.is_right else ', missed'}")
            print_row(case.name, f"{case.direct_error:.0e}", *cells)

    right = f"Right is solved, to {GOOD_ERROR} or to {DIRECT_MARGIN} times SuperLU's error"
    columns = ("systems", "right", "largest error", "estimates within 10x", "estimate over error")
    print_heading(right, "solve", *columns)
    for title, found in results.items():
        summarise(title, found)


if __name__ == "__main__":
    main()
