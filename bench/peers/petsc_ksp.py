"""Times a method of PETSc's in each of its formats that suit the problem. Run it under mpirun."""

from typing import Any

import scipy.sparse
from petsc4py import PETSc

from harness.peer import Problem


def assemble(problem: Problem, rows: slice, kind: str) -> Any:
    sizes = ((rows.stop - rows.start, problem.rows),) * 2
    symmetric = kind == "sbaij"
    local = (scipy.sparse.triu(problem.a, format="csr") if symmetric else problem.a)[rows]
    csr = (local.indptr, local.indices, local.data)
    if symmetric:
        return PETSc.Mat().createSBAIJ(sizes, bsize=1, csr=csr)
    a = PETSc.Mat().createAIJ(sizes, csr=csr)
    return a if kind == "aij" else a.convert(kind)


def measure(problem: Problem, kind: str) -> str:
    b = PETSc.Vec().createMPI(problem.rows)
    rows = slice(*b.getOwnershipRange())
    b.array[:] = problem.b[rows]
    x = b.duplicate()

    ksp = PETSc.KSP().create()
    ksp.setOperators(assemble(problem, rows, kind))
    ksp.setType({"bicgstab": "bcgs"}.get(problem.method, problem.method))
    ksp.getPC().setType("none")
    # With no norm there is no test of convergence, which is its cheapest mode.
    ksp.setNormType(PETSc.KSP.NormType.NONE)

    def solve(iterations: int) -> None:
        ksp.setTolerances(rtol=0, atol=0, max_it=iterations)
        ksp.solve(b, x)
        if ksp.getIterationNumber() != iterations:
            raise RuntimeError(f"PETSc stopped after {ksp.getIterationNumber()} iterations")

    def fetch() -> Any:
        scatter, whole = PETSc.Scatter.toAll(x)
        scatter.scatter(x, whole)
        return whole.array.copy()

    version = ".".join(map(str, PETSc.Sys.getVersion()))
    return problem.measure(f"PETSc {version} {kind}", solve, fetch)


def main() -> None:
    problem = Problem()
    for kind in ("aij", "sell", "sbaij"):
        PETSc.Sys.Print(measure(problem, kind))


if __name__ == "__main__":
    main()
