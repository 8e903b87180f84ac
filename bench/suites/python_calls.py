"""A whole call on a system of ten rows, beside SciPy's."""

import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import krait
import krait.linalg
from harness.tables import print_heading, print_row

A = scipy.sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(10, 10), format="csr")
EXPECTED = np.sin(np.arange(1.0, 11))
B = A @ EXPECTED


def microseconds(solve: Callable[..., Any]) -> float:
    result = solve(A, B)
    x = result[0] if isinstance(result, tuple) else result
    if not abs(x - EXPECTED).max() < 1e-3:
        raise ArithmeticError(f"{solve} is off by {abs(x - EXPECTED).max():.0e}")
    return 1e6 * min(timeit.repeat(lambda: solve(A, B), number=200, repeat=9)) / 200


def main() -> None:
    names = ("minres", "cg", "gmres", "bicgstab", "lsmr")
    pairs = {n: (getattr(krait.linalg, n), getattr(scipy.sparse.linalg, n)) for n in names}
    pairs["solve, and spsolve"] = krait.solve, scipy.sparse.linalg.spsolve
    print_heading(f"µs a call, beside SciPy {scipy.__version__}", "call", "Krait", "SciPy")
    for name, sides in pairs.items():
        print_row(name, *(f"{microseconds(side):.0f}" for side in sides))


if __name__ == "__main__":
    main()
