"""How complete factors scale with threads, devices and size: waves.py PROGRAMS SUITE"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.spatial

from harness.binding import Krait
from harness.solving import SOLVED, Solver, known_solution, norm
from harness.tables import figure, print_heading, print_row
from harness.timings import CORES

LIBRARY = str(Path(sys.argv[1]).parent / "libkrait.so")
RANDOM = np.random.default_rng(1)


def laplacian(size: int, first: Any, second: Any, weights: Any) -> Any:
    """Of the graph with these weighted edges."""
    edges = scipy.sparse.coo_array((weights, (first, second)), (size, size)).tocsr()
    edges = edges + edges.T
    return scipy.sparse.diags_array(edges.sum(axis=1)) - edges


def shifted_part(a: Any, is_kept: Any, shift: float) -> Any:
    part = a.tocsr()[is_kept][:, is_kept]
    return (part - shift * scipy.sparse.eye_array(part.shape[0])).tocsr().sorted_indices()


def waves_in_cube(side: int) -> Any:
    """Seven points with log-normal coefficients, fixed at the walls, less 0.5 I."""
    points = np.arange((side + 2) ** 3).reshape((side + 2,) * 3)
    first, second = (
        np.concatenate([np.delete(points, end, axis).ravel() for axis in range(3)])
        for end in (-1, 0)
    )
    a = laplacian(points.size, first, second, RANDOM.lognormal(0, 0.5, first.size))
    return shifted_part(a, points[1:-1, 1:-1, 1:-1].ravel(), 0.5)


def waves_on_triangles(side: int) -> Any:
    """Linear elements, by the cotangent formula, on a jittered square, less 0.3 I."""
    points = np.indices((side, side), float).reshape(2, -1).T
    is_inner = np.all((points > 0) & (points < side - 1), axis=1)
    points[is_inner] += RANDOM.uniform(-0.4, 0.4, (is_inner.sum(), 2))
    triangles = scipy.spatial.Delaunay(points).simplices
    apex, first, second = (np.roll(triangles, k, axis=1).ravel() for k in range(3))
    z = points @ [1, 1j]
    corner = np.conj(z[first] - z[apex]) * (z[second] - z[apex])
    a = laplacian(side**2, first, second, corner.real / abs(corner.imag) / 2)
    return shifted_part(a, np.flatnonzero(is_inner), 0.3)


def chain_with_hubs(length: int) -> Any:
    """Each node is also tied to one of sqrt(length) / 3 hubs."""
    nodes, hubs = np.arange(length), int(length**0.5 / 3)
    first = np.concatenate([nodes[1:], nodes])
    second = np.concatenate([nodes[:-1], length + RANDOM.integers(hubs, size=length)])
    a = laplacian(length + hubs, first, second, np.ones(first.size))
    return shifted_part(a, np.arange(length + hubs), -1e-3)


def time_phases(name: str, a: Any, device: str, threads: int) -> None:
    """With several threads it is the second of two runs, so that the libraries are loaded."""
    krait = Krait(LIBRARY, device)
    if device == "cpu":
        krait.call("context_set_threads", krait.context, threads)
    b = a @ known_solution(a)
    vectors = krait.upload(b), krait.upload(b)
    for _ in range(min(threads, 2)):
        solver = None
        began = time.perf_counter()
        solver = Solver(krait, a, "precond=ldl")
        solver.run(*vectors)
        whole = time.perf_counter() - began
    assert solver
    solver.set_values(a.data)
    solver.run(*vectors)
    numeric = solver.report.seconds[0]
    began = time.perf_counter()
    solver.run(*vectors)
    further = time.perf_counter() - began

    error = norm(krait.download(vectors[1]) - known_solution(a)) / norm(known_solution(a))
    if solver.status not in SOLVED or not error <= 1e-5:
        raise ArithmeticError(f"{name} ended as {solver.status}, with an error of {error:.0e}")
    entries = figure(solver.attempts()[-1].entries / 1e6)
    times = f"{whole:.2f}", f"{numeric:.2f}", figure(1e3 * further)
    print_row(name, f"{a.shape[0]:,}", entries, f"{device}, {threads}", *times, f"{error:.0e}")
    krait.release()


def main() -> None:
    on_gpu = sys.argv[2] == "direct-gpu"
    columns = ("rows", "million entries", "device, threads", "whole, s", "new values, s")
    print_heading("`precond=ldl`", "problem", *columns, "further solve, ms", "error")
    for name, a in (("waves, 3-D", waves_in_cube(64)), ("waves, 2-D", waves_on_triangles(1000))):
        for threads in [len(CORES)] if on_gpu else sorted({1, len(CORES)}):
            time_phases(name, a, "cuda" if on_gpu else "cpu", threads)
    for length in () if on_gpu else (30000, 300000):
        time_phases("chain with hubs", chain_with_hubs(length), "cpu", 1)


if __name__ == "__main__":
    main()
