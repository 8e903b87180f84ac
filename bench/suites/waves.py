"""How complete factors scale with threads, devices and size: waves.py PROGRAMS SUITE"""

import sys
import time
from functools import partial
from typing import Any

from harness.binding import Krait
from harness.models import chain_with_hubs, cube, shifted, triangles
from harness.solving import Solver, known_solution, norm
from harness.tables import figure, print_heading, print_row
from harness.timings import CORES
from krait.reports import SOLVED
from suites.multigrid import quickest, solved
from suites.systems import distance


def time_phases(name: str, a: Any, device: str, threads: int) -> None:
    """With several threads it is the second of two runs, so that the libraries are loaded."""
    krait = Krait(device)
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
    numeric = solver.report.setup_seconds
    began = time.perf_counter()
    solver.run(*vectors)
    further = time.perf_counter() - began

    error = norm(krait.download(vectors[1]) - known_solution(a)) / norm(known_solution(a))
    if solver.status not in SOLVED or not error <= 1e-5:
        raise ArithmeticError(f"{name} ended as {solver.status}, with an error of {error:.0e}")
    entries = figure(solver.attempts()[-1].precond.entries / 1e6)
    times = f"{whole:.2f}", f"{numeric:.2f}", figure(1e3 * further)
    print_row(name, f"{a.shape[0]:,}", entries, f"{device}, {threads}", *times, f"{error:.0e}")
    krait.release()


def time_automatic(name: str, a: Any, device: str) -> None:
    """From CSR arrays on the host to x there, on all threads."""
    b = a @ known_solution(a)
    seconds, x, solver = quickest(partial(solved, Krait(device), a, b, ""))
    print_row(
        name, device, f"{seconds:.2f}", solver.story(), f"{distance(x, known_solution(a)):.0e}"
    )


def main() -> None:
    on_gpu = sys.argv[2] == "direct-gpu"
    columns = ("rows", "million entries", "device, threads", "whole, s", "new values, s")
    print_heading("`precond=ldl`", "problem", *columns, "further solve, ms", "error")
    waves = {"waves, 3-D": shifted(cube(64, 0.5), 0.5), "waves, 2-D": shifted(triangles(1000), 0.3)}
    for name, a in waves.items():
        for threads in [len(CORES)] if on_gpu else sorted({1, len(CORES)}):
            time_phases(name, a, "cuda" if on_gpu else "cpu", threads)
    for length in () if on_gpu else (30000, 300000):
        time_phases("chain with hubs", chain_with_hubs(length), "cpu", 1)

    print_heading("With no options", "problem", "device", "whole, s", "attempts", "error")
    for name, a in waves.items():
        for device in ("cuda", "cpu") if on_gpu else ("cpu",):
            time_automatic(name, a, device)


if __name__ == "__main__":
    main()
