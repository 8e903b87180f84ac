"""Solves with no options, of matrices that were changed a little: variants.py PROGRAMS FILE..."""

import math
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from harness.binding import Krait
from harness.solving import Solver, known_solution
from harness.tables import figure, print_heading, print_row
from krait.reports import SOLVED
from suites.systems import distance, name_of, own_b, random_like, read

MAX_RESIDUAL = 1.001e-8  # the two products round differently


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
    with suppress(RuntimeError):
        if distance(a @ scipy.sparse.linalg.splu(a.tocsc()).solve(b), b) <= MAX_RESIDUAL:
            yield "random b, where SuperLU solves it", a, b


def chain(count: int) -> Any:
    """Well conditioned, with pairs of copies coupled."""
    pairs = [np.array([[1 + k / count, 0.25], [0.25, 1]]) for k in range(count // 2)]
    return scipy.sparse.block_diag([scipy.sparse.coo_array(pair) for pair in pairs])


def main() -> None:
    krait = Krait("cpu")
    columns = ("variant", "outcome", "residual", "attempts")
    print_heading("Variants whose residual is over 1e-8", "matrix", *columns)
    times = defaultdict(list)
    for file, original in read([Path(name) for name in sys.argv[2:]]):
        is_square = original.shape[0] == original.shape[1]
        for title, a, given in variants_of(file, original) if is_square else ():
            b = a @ known_solution(a) if given is None else given.astype(a.dtype)
            began = time.perf_counter()
            solver = Solver(krait, a, "")
            x = solver.solve(b)
            times[title].append(time.perf_counter() - began)
            if not (solver.status in SOLVED and distance(a @ x, b) <= MAX_RESIDUAL):
                times[title][-1] = math.inf
                residual = f"{distance(a @ x, b):.0e}"
                print_row(name_of(file), title, solver.status, residual, solver.story())

    print_heading("Variants", "variant", "tried", "solved", "geometric mean, ms", "longest, ms")
    for title, own in times.items():
        solved = [1e3 * seconds for seconds in own if seconds < math.inf]
        figures = (statistics.geometric_mean(solved), max(solved)) if solved else ()
        print_row(title, len(own), len(solved), *map(figure, figures))


if __name__ == "__main__":
    main()
