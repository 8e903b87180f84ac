"""What the peers in Python share: the problem of problem.h, and the report of iteration.c."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse


def cube(name: str, shift: float) -> Any:
    grid = int(name.rstrip("~"))
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(grid, grid))
    a = scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line)
    a = a - shift * scipy.sparse.identity(grid**3)
    d = scipy.sparse.diags(1 + np.sin(np.arange(grid**3)) / 4)
    return d @ a @ d if name.endswith("~") else a


class Problem:
    """From METHOD PROBLEM ITERATIONS CHECK_ITERATIONS REPEATS, for a cube or a file."""

    def __init__(self) -> None:
        self.method, name = sys.argv[1:3]
        self.iterations, self.check_iterations, self.repeats = map(int, sys.argv[3:6])
        if name.rstrip("~").isdigit():
            self.a = cube(name, 0.5 if self.method == "minres" else 0).tocsr()
        else:
            self.a = scipy.io.mmread(name).tocsr().astype(float)
        self.rows = self.a.shape[0]
        self.a.eliminate_zeros()
        self.a.sort_indices()
        self.b = self.a @ (1 + np.sin(np.arange(1.0, self.rows + 1) ** 2))

    def residual(self, x: Any) -> float:
        return float(np.linalg.norm(self.b - self.a @ x) / np.linalg.norm(self.b))

    def measure(self, solver: str, solve: Callable[[int], None], fetch: Callable[[], Any]) -> str:
        """`solve` runs that many iterations and waits for them; `fetch` gives x on the host."""
        solve(self.check_iterations)
        early_residual = self.residual(fetch())
        microseconds = []
        for _ in range(self.repeats):
            began = time.perf_counter()
            solve(self.iterations)
            microseconds.append(1e6 * (time.perf_counter() - began) / self.iterations)
        return json.dumps(
            {
                "solver": solver,
                "rows": self.rows,
                "early_residual": early_residual,
                "residual": self.residual(fetch()),
                "microseconds": microseconds,
            }
        )
