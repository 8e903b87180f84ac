"""Times CuPy's minres."""

import inspect
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg

from harness.peer import Problem


def main() -> None:
    problem = Problem()
    a = cupyx.scipy.sparse.csr_matrix(problem.a)
    b = cupy.asarray(problem.b)
    x = cupy.empty_like(b)
    minres = cupyx.scipy.sparse.linalg.minres
    tolerance = "rtol" if "rtol" in inspect.signature(minres).parameters else "tol"  # by version

    def solve(iterations: int) -> None:
        x[:], stopped_at = minres(a, b, maxiter=iterations, **{tolerance: 0})
        cupy.cuda.Device().synchronize()
        if stopped_at != iterations:
            raise RuntimeError("CuPy stopped early")

    def fetch() -> Any:
        return x.get()

    print(problem.measure("cupy", solve, fetch))


if __name__ == "__main__":
    main()
