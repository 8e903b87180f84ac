"""PETSc's side of drivers/solve_on_ranks.c, with the same arguments. Run it under mpirun."""

import os
import sys
import time
from typing import Any

import numpy as np
from petsc4py import PETSc


def solve(csr: tuple[Any, Any, Any], b: Any, total: int) -> tuple[Any, int]:
    a = PETSc.Mat().createAIJ(((b.size, total),) * 2, csr=csr)
    a.setOption(PETSc.Mat.Option.SYMMETRIC, True)
    ksp = PETSc.KSP().create()
    ksp.setOperators(a)
    ksp.setTolerances(rtol=1e-8, atol=0)
    ksp.setFromOptions()
    x = np.zeros_like(b)
    ksp.solve(PETSc.Vec().createWithArray(b), PETSc.Vec().createWithArray(x))
    return x, ksp.getIterationNumber()


def main() -> None:
    world = PETSc.COMM_WORLD
    os.chdir(sys.argv[1])
    PETSc.Options().insertString(sys.argv[3])
    b = np.fromfile("b")
    first, end = (b.size * k // world.size for k in (world.rank, world.rank + 1))
    starts = np.fromfile("starts", np.int32)[first : end + 1]
    own = slice(starts[0], starts[-1])
    csr = (starts - starts[0], np.fromfile("columns", np.int32)[own], np.fromfile("values")[own])
    for _ in range(int(sys.argv[2])):
        world.barrier()
        began = time.perf_counter()
        x, iterations = solve(csr, b[first:end], b.size)
        world.barrier()
        PETSc.Sys.Print(f'{{"whole": {time.perf_counter() - began}, "iterations": {iterations}}}')
    os.pwrite(os.open("x", os.O_WRONLY | os.O_CREAT), x.tobytes(), first * x.itemsize)


if __name__ == "__main__":
    main()
