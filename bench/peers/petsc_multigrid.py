"""PETSc's side of drivers/solve_on_ranks.c, with the same arguments. Run it under mpirun."""

import os
import sys
import time
from pathlib import Path

import numpy as np
from petsc4py import PETSc

from peers.petsc_solve import solve_rows


def main() -> None:
    world = PETSc.COMM_WORLD
    os.chdir(sys.argv[1])
    b = np.fromfile("b")
    points = np.fromfile("points") if Path("points").exists() else None
    size = 1 if points is None else 3
    first, end = (b.size // size * k // world.size * size for k in (world.rank, world.rank + 1))
    points = None if points is None else points[first:end].reshape(-1, size)
    starts = np.fromfile("starts", np.int32)[first : end + 1]
    own = slice(starts[0], starts[-1])
    csr = (starts - starts[0], np.fromfile("columns", np.int32)[own], np.fromfile("values")[own])
    for _ in range(int(sys.argv[2])):
        world.barrier()
        began = time.perf_counter()
        x, iterations = solve_rows(csr, b[first:end], b.size, sys.argv[3], points)
        world.barrier()
        PETSc.Sys.Print(f'{{"whole": {time.perf_counter() - began}, "iterations": {iterations}}}')
    os.pwrite(os.open("x", os.O_WRONLY | os.O_CREAT), x.tobytes(), first * x.itemsize)


if __name__ == "__main__":
    main()
