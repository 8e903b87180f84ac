"""Other libraries, from a CSR matrix and b. Each gives x, and whether it claims success."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg as scipy_solvers
from petsc4py import PETSc

RTOL = 1e-8
TIGHT = 1e-14  # for the methods whose own test is not the residual
MOST_ITERATIONS = 20000
MOST_SECONDS = 10

Answer = tuple[Any, bool]


class OutOfTimeError(Exception):
    pass


FAILURES = (OutOfTimeError, RuntimeError, PETSc.Error)


def stopwatch() -> Callable[[Any], None]:
    deadline = time.perf_counter() + MOST_SECONDS

    def check_time(_: Any) -> None:
        if time.perf_counter() > deadline:
            raise OutOfTimeError

    return check_time


def scipy_minres(a: Any, b: Any, rtol: float) -> Answer:
    """SciPy's MINRES takes only real matrices, so a Hermitian one gets its real embedding."""
    if np.iscomplexobj(a):
        embedded = scipy.sparse.block_array([[a.real, -a.imag], [a.imag, a.real]], format="csr")
        x, claims = scipy_minres(embedded, np.concatenate([b.real, b.imag]), rtol)
        return x[: b.size] + 1j * x[b.size :], claims
    x, info = scipy_solvers.minres(a, b, rtol=rtol, maxiter=MOST_ITERATIONS, callback=stopwatch())
    return x, info == 0


def scipy_gmres(a: Any, b: Any) -> Answer:
    check_time = stopwatch()
    m = scipy_solvers.LinearOperator(a.shape, scipy_solvers.spilu(a.tocsc()).solve, dtype=a.dtype)
    x, info = scipy_solvers.gmres(
        a,
        b,
        rtol=RTOL,
        restart=30,
        maxiter=MOST_ITERATIONS // 30,
        M=m,
        callback=check_time,
        callback_type="x",
    )
    return x, info == 0


def superlu(a: Any, b: Any) -> Answer:
    return scipy_solvers.splu(a.tocsc()).solve(b), False


def petsc(a: Any, b: Any, options: str, rtol: float = RTOL, points: Any = None) -> Answer:
    """`points` are the coordinates of the nodes, for the rigid-body modes."""
    size = 1 if points is None else points.shape[1]
    matrix = PETSc.Mat().createAIJ(a.shape, bsize=size, csr=(a.indptr, a.indices, a.data))
    if points is not None:
        coordinates = PETSc.Vec().createWithArray(points.ravel(), bsize=size)
        matrix.setNearNullSpace(PETSc.NullSpace().createRigidBody(coordinates))
    is_symmetric = "cholesky" in options or "ksp_type cg" in options
    matrix.setOption(PETSc.Mat.Option.SYMMETRIC, is_symmetric)
    database = PETSc.Options()
    database.insertString(options)
    ksp = PETSc.KSP().create()
    x = np.zeros_like(b)
    try:
        ksp.setOperators(matrix)
        ksp.setTolerances(rtol=rtol, atol=0, max_it=MOST_ITERATIONS)
        ksp.setFromOptions()
        ksp.solve(PETSc.Vec().createWithArray(b), PETSc.Vec().createWithArray(x))
        return x, ksp.getConvergedReason() > 0
    finally:
        for word in options.split():
            if word.startswith(("-ksp", "-pc", "-mg", "-mat")):
                database.delValue(word)
        ksp.destroy()
        matrix.destroy()


CG = "-ksp_type cg -ksp_norm_type unpreconditioned"
MINRES = "-ksp_type minres -pc_type jacobi -pc_jacobi_abs"
GMRES = "-ksp_type gmres -ksp_pc_side right -pc_type ilu"
MUMPS = "-ksp_type preonly -pc_factor_mat_solver_type mumps -mat_mumps_icntl_14 100 -pc_type"


@dataclass
class Rival:
    name: str
    needs: set[str]  # of "real", "hermitian" and "positive", which is of the diagonal
    solve: Callable[[Any, Any], Answer]


# Where a library has several entries, the best that applies counts.
RIVALS = [
    Rival("SciPy MINRES", {"hermitian"}, partial(scipy_minres, rtol=RTOL)),
    Rival("SciPy MINRES, 1e-14", {"hermitian"}, partial(scipy_minres, rtol=TIGHT)),
    Rival("PETSc MINRES + Jacobi", {"real", "hermitian"}, partial(petsc, options=MINRES)),
    Rival(
        "PETSc MINRES + Jacobi, 1e-14",
        {"real", "hermitian"},
        partial(petsc, options=MINRES, rtol=TIGHT),
    ),
    Rival("PETSc GMRES + ILU(0)", {"real"}, partial(petsc, options=GMRES)),
    Rival(
        "PETSc CG + ICC",
        {"real", "hermitian", "positive"},
        partial(petsc, options=f"{CG} -pc_type icc"),
    ),
    Rival(
        "PETSc CG + GAMG",
        {"real", "hermitian", "positive"},
        partial(petsc, options=f"{CG} -pc_type gamg"),
    ),
    Rival("SciPy GMRES + spilu", set(), scipy_gmres),
    Rival("SuperLU", set(), superlu),
    Rival("MUMPS", {"real"}, partial(petsc, options=f"{MUMPS} lu")),
    Rival("MUMPS", {"real", "hermitian"}, partial(petsc, options=f"{MUMPS} cholesky")),
]
