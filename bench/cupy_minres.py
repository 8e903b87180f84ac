"""Times CuPy's minres."""

from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
from peer import Problem


def main() -> None:
    problem = Problem()
    a = cupyx.scipy.sparse.csr_matrix(problem.a)
    b = cupy.asarray(problem.b)
    x = cupy.empty_like(b)

    def solve(iterations: int) -> None:
        x[:], stopped_at = cupyx.scipy.sparse.linalg.minres(a, b, rtol=0, maxiter=iterations)
        cupy.cuda.Device().synchronize()
        if stopped_at != iterations:
            raise RuntimeError("CuPy stopped early")

    def fetch() -> Any:
        return x.get()

    print(problem.measure("cupy", solve, fetch))


if __name__ == "__main__":
    main()
