"""Times CuPy's minres."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg

from harness.peer import Problem


def iterate(a: Any, b: Any, iterations: int) -> Any:
    minres = cupyx.scipy.sparse.linalg.minres
    tolerance = "rtol" if "rtol" in inspect.signature(minres).parameters else "tol"  # by version
    x, stopped_at = minres(a, b, maxiter=iterations, **{tolerance: 0})
    cupy.cuda.Device().synchronize()
    if stopped_at != iterations:
        raise RuntimeError("CuPy stopped early")
    return x


def expression_solver(
    text: str, shape: Sequence[int], operands: dict[str, Any], b: Any
) -> Callable[[int], Any]:
    """Takes so many iterations with an operator that is an expression in x."""
    code = compile(text, "expression", "eval")
    names = {"diff": cupy.diff} | {name: cupy.asarray(k) for name, k in operands.items()}
    a = cupyx.scipy.sparse.linalg.LinearOperator(
        (b.size, b.size),
        lambda x: eval(code, names, {"x": x.reshape(shape)}).ravel(),
        dtype=b.dtype,
    )
    on_gpu = cupy.asarray(b)
    return lambda iterations: iterate(a, on_gpu, iterations)


def main() -> None:
    problem = Problem()
    a = cupyx.scipy.sparse.csr_matrix(problem.a)
    b = cupy.asarray(problem.b)
    x = cupy.empty_like(b)

    def solve(iterations: int) -> None:
        x[:] = iterate(a, b, iterations)
        cupy.cuda.Device().synchronize()

    def fetch() -> Any:
        return x.get()

    print(problem.measure("cupy", solve, fetch))


if __name__ == "__main__":
    main()
