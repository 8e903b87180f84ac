"""What a SciPy user would run: scipy_script.py splu|cg|minres A.mtx b.mtx x.mtx RTOL"""

import itertools
import sys
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse.linalg as solvers

CHECK_EVERY = 20  # iterations, which makes the checks cheap


def iterate_minres(a: Any, b: Any, rtol: float) -> Any:
    """SciPy's stopping test is not the true residual, so a callback checks that."""
    steps = itertools.count(1)
    tolerance = rtol * np.linalg.norm(b)

    def check_residual(x: Any) -> None:
        if next(steps) % CHECK_EVERY == 0 and np.linalg.norm(b - a @ x) <= tolerance:
            raise StopIteration(x)

    try:
        return solvers.minres(a, b, rtol=0, maxiter=10**6, callback=check_residual)[0]
    except StopIteration as solved:
        return solved.value


def main() -> None:
    method, a_path, b_path, x_path, rtol = sys.argv[1:]
    a = scipy.io.mmread(a_path, spmatrix=False)
    b = scipy.io.mmread(b_path).ravel()
    if method == "splu":
        x = solvers.splu(a.tocsc()).solve(b)
    elif method == "cg":
        x = solvers.cg(a.tocsr(), b, rtol=0.99 * float(rtol))[0]
    else:
        x = iterate_minres(a.tocsr(), b, float(rtol))
    scipy.io.mmwrite(x_path, x.reshape(-1, 1))


if __name__ == "__main__":
    main()
