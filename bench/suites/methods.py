"""An iteration of each method on a GPU: methods.py PROGRAMS"""

import numpy as np

from harness.binding import Krait
from harness.models import cube
from harness.solving import Solver, norm
from harness.tables import figure, print_heading, print_row

METHODS = ("minres", "gmres", "bicgstab", "sqmr")
ITERATIONS = 120


def main() -> None:
    krait = Krait("cuda")
    print_heading(f"Microseconds an iteration, in a solve of {ITERATIONS}", "rows", *METHODS)
    for side in (32, 64, 100, 200):
        a = cube(side, 2)
        b = np.random.default_rng(1).standard_normal(a.shape[0])
        vectors = krait.upload(b), krait.upload(b)
        cells = []
        for method in METHODS:
            options = f"method={method} precond=none rtol=0 max_iterations={ITERATIONS}"
            solver = Solver(krait, a, options)
            times = []
            for _ in range(4):
                solver.run(*vectors)
                times.append(solver.report.solve_seconds)
            residual = norm(b - a @ krait.download(vectors[1])) / norm(b)
            if solver.report.iterations != ITERATIONS or not np.isclose(
                residual, solver.report.residual, rtol=1e-6, atol=0
            ):
                raise ArithmeticError(f"{method} ended as {solver.status}, at {residual:.1e}")
            cells.append(figure(1e6 * min(times) / ITERATIONS))
        print_row(f"{a.shape[0]:,}", *cells)
        krait.release()


if __name__ == "__main__":
    main()
