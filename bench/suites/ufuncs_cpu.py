"""ufuncs_cpu.py PROGRAMS [PATTERN]: times ufuncs, reductions and expressions beside NumPy.

Both sides run by turns in this process, on the same arrays, and each one's best time counts.
NumPy's ufuncs are given `out`. A pattern picks, and prints, the cases whose "dtype text" matches;
"expressions" picks the first two tables.
"""

import math
import os
import re
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for NumPy's norm; it is read at import

import numpy as np

from harness.binding import Krait, describe, on_host
from harness.tables import figure, print_heading, print_row

N = 10**7
SQUARE = (2500, 4000)
THREADS = len(os.sched_getaffinity(0))
DTYPES = ["float64", "float32", "complex128", "int64", "int32", "int8", "bool"]
REDUCTIONS = ["sum", "prod", "min", "max", "mean", "norm", "any", "all", "argmin", "argmax"]
NAMESPACE = {name: getattr(np, name) for name in dir(np)} | {"norm": np.linalg.norm}
UFUNCS = {
    f.__name__: f
    for f in NAMESPACE.values()
    if isinstance(f, np.ufunc) and f.signature is None and f.nout == 1
    if f.__name__ not in ("isnat", "ldexp", "nextafter", "spacing")
}


def random_array(dtype: str, seed: int) -> Any:
    """Within the domain of every function but arccosh, for which a caller adds 1."""
    x = np.random.default_rng(seed).uniform(0.1, 0.9, N)
    if dtype.startswith("complex"):
        return (x + 1j * x[::-1]).astype(dtype)
    return (x < 0.5 if dtype == "bool" else 20 * x if "int" in dtype else x).astype(dtype)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(
    krait: Krait, text: str, operands: dict[str, Any], ufunc: Any = None
) -> tuple[float, float]:
    """NumPy's milliseconds and Krait's."""
    code, scope = compile(text, "", "eval"), NAMESPACE | operands
    expected = np.asarray(eval(code, scope))
    out = np.zeros_like(expected)
    if out.dtype == np.float32 and ufunc is None:  # NumPy's long sums and products lose digits
        expected = eval(code, NAMESPACE | {k: v.astype(np.float64) for k, v in operands.items()})
    arrays = {k: describe(v.ctypes.data, v, krait.context) for k, v in operands.items()}
    ours = krait.evaluator(text, arrays, on_host(out))
    ours()
    sample = (slice(None, None, 101),) if out.ndim else ()
    tolerance = 1e-5 if out.dtype == np.float32 else 1e-9
    np.testing.assert_allclose(
        out[sample], expected[sample], tolerance, 1e-6 * tolerance, err_msg=text
    )

    def theirs() -> object:
        if ufunc is not None:
            return ufunc(*operands.values(), out=out)
        return eval(code, scope)

    times = [(seconds(theirs), seconds(ours))]
    while len(times) < 9 and sum(map(sum, times)) < 0.25:
        times.append((seconds(theirs), seconds(ours)))
    return 1e3 * min(t[0] for t in times), 1e3 * min(t[1] for t in times)


def single_cases(dtype: str) -> Iterator[tuple[str, dict[str, Any], Any]]:
    x, y = random_array(dtype, 1), random_array(dtype, 2)
    for name, f in sorted(UFUNCS.items()):
        if any(loop.startswith(x.dtype.char * f.nin + "-") for loop in f.types):
            operands = {"x": x + 1 if name == "arccosh" else x, "y": y}
            used = dict(list(operands.items())[: f.nin])
            yield f"{name}({', '.join(used)})", used, f
    # Factors near 1; and no element that lets either side stop early.
    near_one = np.exp((x - x.mean()) / 1000) if x.dtype.kind in "fc" else x | True
    special = {"prod": near_one, "cumprod": near_one, "any": x != x, "all": x == x}
    for name in [*REDUCTIONS, "cumsum", "cumprod"]:
        a = special.get(name, x).astype(dtype)
        for axis in ("", ", axis=0", ", axis=1"):
            yield f"{name}(x{axis})", {"x": a.reshape(SQUARE) if axis else a}, None


def compare_single_cases(krait: Krait, pattern: str) -> None:
    title = f"One thread, {N:,} elements: NumPy {np.__version__}'s time over Krait's"
    print_heading(title, "dtype", "cases", "geometric mean", "least", "below 0.9")
    for dtype in DTYPES:
        ratios = {}
        for text, operands, ufunc in single_cases(dtype):
            if re.search(pattern, f"{dtype} {text}"):
                theirs, ours = race(krait, text, operands, ufunc)
                ratios[text] = theirs / ours
                if pattern:
                    print_row(dtype, text, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.2f}")
        if ratios:
            slow = ", ".join(f"`{text}` {r:.2f}" for text, r in ratios.items() if r < 0.9)
            mean = statistics.geometric_mean(ratios.values())
            print_row(
                dtype, len(ratios), f"{mean:.2f}", f"{min(ratios.values()):.2f}", slow or "none"
            )


def compare_expressions(krait: Krait) -> None:
    print_heading(
        f"{N:,} elements, ms", "expression", "dtype", "NumPy", "1 thread", f"{THREADS} threads"
    )
    cases = (
        ("sin(x) * cos(y)", "xy"),
        ("sqrt(p**2 + q**3 + r**4 + s**5)", "pqrs"),
        ("sum(x * y)", "xy"),
    )
    for text, names in cases:
        for dtype in ("float64", "float32"):
            operands = {name: random_array(dtype, seed) for seed, name in enumerate(names)}
            times = []
            for threads in (THREADS, 1):
                krait.call("context_set_threads", krait.context, threads)
                times.append(race(krait, text, operands))
            ours = (f"{t[1]:.1f} ({t[0] / t[1]:.1f}x)" for t in reversed(times))
            print_row(f"`{text}`", dtype, f"{times[-1][0]:.1f}", *ours)


def compare_small_calls(programs: Path) -> None:
    print_heading("16 doubles, ns a call", "NumPy's call", "its time", "Krait's", "its time")
    scope = NAMESPACE | {"x": np.arange(1.0, 17), "y": np.arange(1.0, 17) / 2, "z": np.empty(16)}
    for statement, form, text, call in (
        ("add(x, y, z)", "ufunc", "add", "kr_ufunc_call"),
        ("x + y", "eval", "x + y", "kr_eval"),
        ("add.reduce(x)", "reduce", "add", "kr_ufunc_reduce"),
        ("sin(x) * cos(y)", "compiled", "sin(x) * cos(y)", "kr_ufunc_call"),
        ("sin(x) * cos(y)", "eval", "sin(x) * cos(y)", "kr_eval"),
    ):
        theirs = ours = first = math.inf
        for _ in range(5):  # by turns, since a shared machine's speed drifts
            times = timeit.repeat(statement, number=20000, repeat=5, globals=scope)
            output = subprocess.check_output([programs / "small_calls", form, text]).split()
            theirs = min(theirs, 1e9 * min(times) / 20000)
            ours, first = min(ours, float(output[0])), float(output[1])
        if not math.isclose(first, np.ravel(eval(statement, scope))[0], rel_tol=1e-14):
            sys.exit(f"{statement} differs")
        print_row(
            f"`{statement}`", figure(theirs), f"`{call}`", f"{figure(ours)} ({theirs / ours:.1f}x)"
        )


def main() -> None:
    programs = Path(sys.argv[1]).absolute()
    pattern = sys.argv[2] if len(sys.argv) > 2 else ""
    krait = Krait("cpu")
    np.seterr(all="ignore")
    if re.search(pattern, "expressions"):
        compare_small_calls(programs)
        compare_expressions(krait)
    krait.call("context_set_threads", krait.context, 1)
    if pattern != "expressions":
        compare_single_cases(krait, pattern)


if __name__ == "__main__":
    main()
