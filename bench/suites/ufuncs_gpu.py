"""ufuncs_gpu.py PROGRAMS: times ufuncs, reductions and expressions beside CuPy and a plain copy."""

import sys
import time
from collections.abc import Callable
from typing import Any

import cupy

from harness.binding import Krait, describe
from harness.tables import print_heading, print_row

N = 10**8
NAMESPACE = {name: getattr(cupy, name) for name in cupy.__dict__} | {"norm": cupy.linalg.norm}
FUSED = ["sin(p) * cos(q)", "sqrt(p**2 + q**3 + r**4 + s**5)"]
CASES = {
    "float64": ["p + q", "2 * p", "exp(p)", "sin(p)", "p < q", "p[1:] - p[:-1]", *FUSED]
    + ["sum(p)", "sum(p * q)", "max(p)", "argmin(p)", "norm(p)", "mean(p)"]
    + ["sum(m, axis=0)", "sum(m, axis=1)", "cumsum(p)"],
    "float32": ["p + q", "2 * p", "exp(p)", *FUSED, "sum(p)", "max(p)", "argmin(p)", "norm(p)"],
    "float16": ["p + q", "max(p)"],
    "complex128": ["p * q", "abs(p)", "sum(p)"],
    "int32": ["p + q", "sum(p)"],
    "int8": ["p + q", "max(p)", "sum(p)"],
}


def milliseconds(work: Callable[[], object]) -> float:
    """The best of a few batches, each of which is enqueued at once."""
    times = []
    for calls in (1, 10, 10, 10):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        cupy.cuda.Device().synchronize()
        times.append(1e3 * (time.perf_counter() - start) / calls)
        if times[1:] and times[-1] > 5:
            break
    return min(times)


def random_array(dtype: str) -> Any:
    x = cupy.random.random(N)
    return (x + 1j * x[::-1] if "complex" in dtype else 50 * x if "int" in dtype else x).astype(
        dtype
    )


def compare(krait: Krait, text: str, arrays: dict[str, Any], bandwidth: float) -> None:
    code = compile(text, "", "eval")
    operands = {name: arrays[name] for name in code.co_names if name in arrays}
    scope = NAMESPACE | operands
    expected = eval(code, scope)
    out = cupy.zeros_like(expected)
    described = {k: describe(v.data.ptr, v, krait.context) for k, v in operands.items()}
    ours = milliseconds(
        krait.evaluator(text, described, describe(out.data.ptr, out, krait.context))
    )
    if not cupy.allclose(out, expected, 1e-9 if out.dtype.char in "dD" else 1e-4, 0):
        sys.exit(f"{text} differs")

    theirs = milliseconds(lambda: eval(code, scope))
    fused = ""
    if text in FUSED:
        function = cupy.fuse(kernel_name="fused")(
            eval(f"lambda {', '.join(operands)}: {text}", NAMESPACE)
        )
        fused = f"{milliseconds(lambda: function(*operands.values())):.2f}"
    moved = out.nbytes + sum(x.nbytes for x in operands.values())
    share = f"{1e5 * moved / ours / bandwidth:.0f}%"
    dtype = arrays["p"].dtype
    print_row(
        f"`{text}`", dtype, f"{theirs:.2f}", fused, f"{ours:.2f} ({theirs / ours:.1f}x)", share
    )


def main() -> None:
    krait = Krait("cuda")
    krait.call("context_set_stream", krait.context, None)  # CuPy's
    source, target = cupy.ones(N), cupy.empty(N)
    copy = milliseconds(lambda: target.data.copy_from_device_async(source.data, source.nbytes))
    bandwidth = 2e3 * source.nbytes / copy

    title = f"{N:,} elements, ms; CuPy {cupy.__version__}; a copy moves {bandwidth / 1e12:.2f} TB/s"
    print_heading(title, "expression", "dtype", "CuPy", "cupy.fuse", "Krait", "of the copy's rate")
    for dtype, texts in CASES.items():
        arrays = {name: random_array(dtype) for name in "pqrs"}
        arrays["m"] = arrays["p"].reshape(10**4, -1)
        for text in texts:
            compare(krait, text, arrays, bandwidth)


if __name__ == "__main__":
    main()
