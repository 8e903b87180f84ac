"""PETSc, and through it MUMPS and hypre."""

from typing import Any

import numpy as np
from petsc4py import PETSc

FAILURES = (RuntimeError, PETSc.Error)
CG = "-ksp_type cg -ksp_norm_type unpreconditioned"
MUMPS = "-ksp_type preonly -pc_factor_mat_solver_type mumps -mat_mumps_icntl_14 100 -pc_type"


def solve_rows(
    csr: tuple[Any, Any, Any], b: Any, total: int, options: str, points: Any
) -> tuple[Any, int]:
    """x and the iterations, from this rank's rows. The nodes' coordinates give rigid-body modes."""
    size = 1 if points is None else points.shape[1]
    matrix = PETSc.Mat().createAIJ(((b.size, total),) * 2, bsize=size, csr=csr)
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
        ksp.setTolerances(rtol=1e-8, atol=0)
        ksp.setFromOptions()
        ksp.solve(PETSc.Vec().createWithArray(b), PETSc.Vec().createWithArray(x))
        if ksp.getConvergedReason() < 0:
            raise RuntimeError(f"PETSc ended with the reason {ksp.getConvergedReason()}")
        return x, ksp.getIterationNumber()
    finally:
        for word in options.split():
            if word.startswith(("-ksp", "-pc", "-mg", "-mat")):
                database.delValue(word)
        ksp.destroy()
        matrix.destroy()


def petsc(a: Any, b: Any, options: str, points: Any = None) -> Any:
    return solve_rows((a.indptr, a.indices, a.data), b, b.size, options, points)[0]
