"""The suites of run.py that solve files: systems.py PROGRAMS SUITE FILE..."""

import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg as peer

from harness.binding import Krait
from harness.solving import Solver
from harness.tables import figure, print_heading, print_row
from krait.reports import SOLVED

RTOL = 1e-8
MOST_ITERATIONS = 5000

Matrices = Iterator[tuple[Path, Any]]


def read(files: Sequence[Path]) -> Matrices:
    """Files that are right-hand sides or hints are left out."""
    for file in files:
        if not name_of(file).endswith(("_b", "_coordinates", "_fields", "_null")):
            a = scipy.sparse.csr_array(scipy.io.mmread(file, spmatrix=False))
            yield file, a.astype(np.result_type(a.dtype, float))


def own_b(file: Path, a: Any) -> Any:
    """The right-hand side that came with a matrix, or None."""
    given = file.with_name(file.name.replace(".mtx", "_b.mtx"))
    if not given.exists():
        return None
    b = scipy.sparse.coo_array(scipy.io.mmread(given, spmatrix=False)).toarray()
    return b.ravel().astype(a.dtype)


def own_coordinates(file: Path) -> Any:
    """Those of the nodes, if they came with a matrix; or None."""
    given = file.with_name(file.name.replace(".mtx", "_coordinates.mtx"))
    return np.ascontiguousarray(scipy.io.mmread(given)) if given.exists() else None


def name_of(file: Path) -> str:
    return file.name.split(".")[0]


def distance(actual: Any, expected: Any) -> float:
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def random_like(a: Any, *shape: int) -> Any:
    real, imaginary = np.random.default_rng(1).standard_normal((2, *shape))
    return real + 1j * imaginary if np.iscomplexobj(a) else real


class ReachedError(Exception):
    pass


def count_in_scipy(method: str, a: Any, b: Any) -> int | None:
    """The iterations to a true residual of RTOL, or None if it does not get there."""
    calls: list[object] = []

    def stop_at_residual(x: Any) -> None:
        calls.append(None)
        if distance(a @ x, b) <= RTOL:
            raise ReachedError

    if method == "lsmr":
        x, _, count, *_ = peer.lsmr(a, b, atol=0, btol=RTOL, conlim=0, maxiter=MOST_ITERATIONS)
        return count if distance(a @ x, b) <= RTOL else None
    if method in ("gmres", "fgmres"):
        settings = {"restart": 30, "maxiter": MOST_ITERATIONS // 30, "callback_type": "pr_norm"}
        x, _ = peer.gmres(a, b, rtol=RTOL, callback=calls.append, **settings)
        return len(calls) if distance(a @ x, b) <= RTOL else None
    function = getattr(peer, {"minres_qlp": "minres", "sqmr": "qmr"}.get(method, method))
    try:
        function(a, b, rtol=1e-300, maxiter=MOST_ITERATIONS, callback=stop_at_residual)
    except ReachedError:
        return len(calls)
    return None


def methods_for(a: Any) -> list[str]:
    """SciPy's MINRES and QMR match Krait's only on real matrices."""
    methods = ["gmres", "fgmres", "bicgstab", "lsmr"]
    if abs(a - a.conj().T).max() == 0:
        methods += ["cg"] if np.iscomplexobj(a) else ["cg", "minres", "minres_qlp", "sqmr"]
    return methods


def compare_counts(krait: Krait, matrices: Matrices) -> None:
    ratios = defaultdict(list)
    unsolved: dict[str, int] = defaultdict(int)
    for file, a in matrices:
        b = a @ (1 + np.sin(np.arange(1.0, a.shape[1] + 1) ** 2))
        for method in methods_for(a) if a.shape[0] == a.shape[1] else ["lsmr"]:
            limit = f"convergence=residual rtol={RTOL} max_iterations={2 * MOST_ITERATIONS}"
            solver = Solver(krait, a, f"method={method} precond=none {limit}")
            x = solver.solve(b)
            if solver.status == "converged" and distance(a @ x, b) > 1.01 * RTOL:
                sys.exit(f"{method} claims too much on {file}")
            theirs = (
                None if solver.status == "indefinite_operator" else count_in_scipy(method, a, b)
            )
            if theirs and solver.status == "converged":
                ratios[method].append((solver.report.iterations / theirs, name_of(file)))
            unsolved[method] += bool(theirs) and solver.status != "converged"

    columns = (
        "method",
        "systems",
        "at most 10% more",
        "geometric mean",
        "most",
        "only SciPy solves",
    )
    print_heading(
        f"Iterations over SciPy {scipy.__version__}'s, to a true residual of 1e-8", *columns
    )
    for method, found in ratios.items():
        mean = statistics.geometric_mean(ratio for ratio, _ in found)
        near = sum(ratio <= 1.1 for ratio, _ in found)
        most = "{:.2f}, {}".format(*max(found))
        print_row(method, len(found), near, f"{mean:.2f}", most, unsolved[method])


def error_of(krait: Krait, a: Any, b: Any, expected: Any, options: str) -> str:
    """Also returns the number of products that it took."""
    solver = Solver(krait, a, f"{options} precond=none")
    x = solver.solve(b)
    if "pinv" not in options:  # the lifting step of Liu, Milzarek and Roosta
        r = b - a @ x
        x = x - np.vdot(r, x) / np.vdot(r, r) * r if solver.status != "converged" else x
    elif solver.status not in SOLVED:
        return solver.status
    products = solver.report.iterations * (2 if "lsmr" in options else 1)
    return f"{distance(x, expected):.0e} ({products:,})"


def compare_pseudoinverses(krait: Krait, matrices: Matrices) -> None:
    routes = {
        "two solves": "pinv=true method=minres rtol=1e-10",
        "QLP first": "pinv=true method=minres_qlp rtol=1e-10",
        "QLP at 1e-6": "pinv=true method=minres_qlp rtol=1e-6",
        "MINRES, lifted": "method=minres convergence=residual rtol=1e-10",
        "LSMR": "pinv=true method=lsmr rtol=1e-10",
    }
    rectangular = []
    print_heading("Error against the dense pseudoinverse (and products)", "matrix", *routes)
    for file, a in matrices:
        given = own_b(file, a)
        b = random_like(a, a.shape[0]) if given is None else given
        if a.shape[0] == a.shape[1]:
            expected = np.linalg.pinv(a.toarray(), rcond=1e-12, hermitian=True) @ b
            print_row(name_of(file), *(error_of(krait, a, b, expected, o) for o in routes.values()))
        else:
            expected = np.linalg.lstsq(a.toarray(), b, rcond=1e-12)[0]
            error = error_of(krait, a, b, expected, "pinv=true method=lsmr rtol=1e-12")
            rectangular.append((name_of(file), "{} × {}".format(*a.shape), error))
    print_heading("Error against LAPACK's least squares, at rtol 1e-12", "matrix", "size", "LSMR")
    for row in rectangular:
        print_row(*row)


def race(*sides: Callable[[], object]) -> list[float]:
    """Each side's median milliseconds, taking turns."""
    rounds = []
    for _ in range(5):
        marks = [time.perf_counter()]
        for side in sides:
            side()
            marks.append(time.perf_counter())
        rounds.append(1e3 * np.diff(marks))
    return [float(t) for t in np.median(rounds, axis=0)]


def time_together_and_apart(krait: Krait, a: Any, b: Any, shifts: Sequence[complex]) -> list[float]:
    """b has a row for each system, or one for all the shifts."""
    count = len(shifts) or len(b)
    solver = Solver(krait, a, f"precond=none convergence=residual rtol={RTOL}")
    blank = np.zeros((count, a.shape[0]), complex if np.iscomplexobj(shifts) else a.dtype)
    sources = [krait.upload(row.copy()) for row in b]
    answers = [krait.upload(row.copy()) for row in blank]
    together = krait.upload(blank.T)

    def apart() -> None:
        for k, answer in enumerate(answers):
            solver.run(sources[k % len(b)], answer, shifts[k : k + 1])

    block = sources[0] if shifts else krait.upload(b.T)
    times = race(partial(solver.run, block, together, shifts), apart)
    for k, x in enumerate(krait.download(together).T):
        for found in (x, krait.download(answers[k])):
            image = a @ found - (shifts[k] * found if shifts else 0)
            if not distance(image, b[k % len(b)]) <= 1.01 * RTOL:
                sys.exit(f"system {k} is not solved")
    return times


def compare_many(krait: Krait, matrices: Matrices) -> None:
    print_heading("Milliseconds for all the systems", "matrix", "systems", "apart", "together")
    for file, a in matrices:
        b = random_like(a, 8, a.shape[0]).copy()
        steps = np.arange(1, 17) / 16 * abs(a).sum(axis=1).max() / 1000
        cases = {
            "16 real shifts": (b[:1], list(steps)),
            "16 imaginary shifts": (b[:1], list(1j * steps)),
            "8 right-hand sides": (b, []),
        }
        for title, (sources, shifts) in cases.items():
            ours, apart = time_together_and_apart(krait, a, sources, shifts)
            print_row(name_of(file), title, figure(apart), f"{figure(ours)} ({apart / ours:.1f}x)")


def main() -> None:
    programs, suite, *files = sys.argv[1:]
    krait = Krait("cuda" if suite.endswith("-gpu") else "cpu")
    suites = {"counts": compare_counts, "pinv": compare_pseudoinverses, "many": compare_many}
    suites[suite.removesuffix("-gpu")](krait, read([Path(file) for file in files]))


if __name__ == "__main__":
    main()
