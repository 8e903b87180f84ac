"""products.py PROGRAMS cpu|cuda: times batched products and contractions beside their peers.

Both sides run by turns in this process, on the same arrays, and each one's best time counts.
Krait's calls are the plain ones, so its times include its planning.
"""

import ctypes
import importlib
import os
import statistics
import sys
import time
from collections.abc import Callable
from ctypes import byref, c_double, c_int64, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness.binding import Krait, describe, on_host, several
from harness.tables import print_heading, print_row
from krait.capi import Array
from suites.contractions import CONTRACTIONS, Contraction

Work = Callable[[], object]

CPU_BATCHES = [(400_000, 2), (200_000, 3), (100_000, 4), (64_000, 5), (25_000, 8), (6_000, 16)]
CPU_BATCHES += [(1_500, 32), (200, 64), (30, 128), (4, 300), (1, 1000)]
GPU_BATCHES = [(4 * 10**6, 2), (2 * 10**6, 3), (2 * 10**6, 4), (500_000, 8), (200_000, 16)]
GPU_BATCHES += [(100_000, 17), (100_000, 24), (50_000, 32), (20_000, 48), (10_000, 64)]
GPU_BATCHES += [(1_000, 200), (16, 1024), (1, 4800)]


class Bench:
    def __init__(self, programs: Path, device: str) -> None:
        self.on_gpu = device == "cuda"
        self.is_threaded = not self.on_gpu and os.environ.get("OMP_NUM_THREADS") != "1"
        self.xp: Any = importlib.import_module("cupy") if self.on_gpu else np
        self.krait = Krait(device)
        self.random = self.xp.random.default_rng(1)
        if self.on_gpu:
            self.krait.call("context_set_stream", self.krait.context, None)  # CuPy's

    def array(self, shape: list[int], dtype: str = "float64") -> Any:
        x = self.random.standard_normal(tuple(shape))
        return (x + 1j * self.random.standard_normal(x.shape) if "complex" in dtype else x).astype(
            dtype
        )

    def view(self, x: Any) -> Array:
        return describe(x.data.ptr if self.on_gpu else on_host(x).data, x, self.krait.context)

    def seconds(self, work: Work, calls: int) -> float:
        """A GPU's calls are enqueued at once."""
        self.krait.call("context_synchronize", self.krait.context)
        start = time.perf_counter()
        for _ in range(calls):
            work()
        self.krait.call("context_synchronize", self.krait.context)
        return (time.perf_counter() - start) / calls

    def take_turn(self, work: Work) -> float:
        """First waits for the previous library's threads, which spin for a tenth of a second."""
        time.sleep(0.15 if self.is_threaded else 0)
        calls = 1 + int((0.01 if self.on_gpu else 0.03) / self.seconds(work, 1))
        return self.seconds(work, calls)

    def race(self, *sides: Work) -> list[float]:
        """Each side's milliseconds."""
        rounds = [
            [self.take_turn(work) for work in sides] for _ in range(4 if self.is_threaded else 7)
        ]
        return [1e3 * min(times) for times in zip(*rounds, strict=True)]

    def check(self, what: str, actual: Any, expected: Any) -> None:
        limit = 1e3 * np.finfo(actual.dtype).eps * float(abs(expected).max())
        if not float(abs(actual - expected).max()) <= limit:
            sys.exit(f"{what} differs")

    def matmul(self, a: Any, b: Any, out: Any) -> Work:
        return partial(self.krait.call, "matmul", *map(self.view, (a, b, out)))

    def einsum(self, subscripts: str, operands: list[Any], out: Any) -> Work:
        arrays = several([self.view(x) for x in operands])
        return partial(self.krait.call, "einsum", subscripts, len(operands), arrays, self.view(out))

    def peers_of(self, subscripts: str, operands: list[Any]) -> list[Work]:
        """optimize=True, and the best order found beforehand with no limit on memory.

        NumPy's default limit can leave it three operands for one loop, which would take minutes.
        """
        shapes = [np.broadcast_to(0.0, x.shape) for x in operands]
        default = np.einsum_path(subscripts, *shapes, optimize=True)[0]
        settings: list[Any] = [np.einsum_path(subscripts, *shapes, optimize=("optimal", 2**50))[0]]
        if self.on_gpu or all(len(step) == 2 for step in default[1:]):
            settings.append(True)
        return [partial(self.xp.einsum, subscripts, *operands, optimize=s) for s in settings]

    def contract(self, case: Contraction) -> tuple[float, float]:
        operands = [self.array(shape, case.dtype) for shape in case.shapes(self.on_gpu)]
        peers = self.peers_of(case.subscripts, operands)
        expected: Any = peers[0]()
        out = self.xp.full(expected.shape, np.nan, case.dtype)
        ours, *theirs = self.race(self.einsum(case.subscripts, operands, out), *peers)
        self.check(case.name, out, expected)
        return min(theirs), ours


def against(ours: float, theirs: float) -> str:
    return f"{ours:.3g} ({theirs / ours:.{2 if theirs < 2 * ours else 1}f}x)"


def compare_contractions(bench: Bench, where: str) -> None:
    peer = f"{bench.xp.__name__}.einsum"
    print_heading(f"Contractions, ms; {where}", "contraction", "subscripts", peer, "kr_einsum")
    ratios = []
    for case in CONTRACTIONS:
        theirs, ours = bench.contract(case)
        ratios.append(theirs / ours)
        print_row(case.name, f"`{case.subscripts}`", f"{theirs:.3g}", against(ours, theirs))
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}x; least {min(ratios):.2f}x.")


def compare_on_cpu(bench: Bench) -> None:
    one = np.eye(1)
    bench.krait.new("cholesky_new", bench.view(one))  # this loads Krait's BLAS, to be named
    libraries = {
        Path(line.split()[-1]).name for line in Path("/proc/self/maps").read_text().splitlines()
    }
    blas = " and ".join(sorted(name for name in libraries if "openblas" in name))
    where = f"NumPy {np.__version__}; {os.environ.get('OMP_NUM_THREADS', 'all')} threads; {blas}"
    print_heading(f"Batches, ms; {where}", "batch", "numpy.matmul", "kr_matmul", "kr_einsum")
    for count, n in CPU_BATCHES:
        a, b = (bench.array([count, n, n]) for _ in range(2))
        out = np.empty_like(a)  # one for all, since its address affects the time
        calls = [bench.matmul(a, b, out), bench.einsum("bij,bjk->bik", [a, b], out)]
        for call in calls:
            out.fill(np.nan)
            call()
            bench.check(f"{n} × {n}", out, a @ b)
        theirs, *ours = bench.race(partial(np.matmul, a, b, out=out), *calls)
        print_row(f"{count:,} of {n} × {n}", f"{theirs:.3g}", *(against(t, theirs) for t in ours))
    compare_contractions(bench, where)


def cublas_product(cublas: Any, handle: c_void_p, a: Any, b: Any, out: Any) -> None:
    count, n, _ = a.shape
    x, y, z = ((c_void_p(m.data.ptr), n, c_int64(n * n)) for m in (b, a, out))
    one, zero = byref(c_double(1)), byref(c_double(0))
    if cublas.cublasDgemmStridedBatched(handle, 0, 0, n, n, n, one, *x, *y, zero, *z, count):
        sys.exit("cuBLAS failed")


def compare_on_gpu(bench: Bench) -> None:
    cupy = bench.xp
    cublas = ctypes.CDLL(f"libcublas.so.{cupy.cuda.runtime.runtimeGetVersion() // 1000}")
    handle = c_void_p()
    cublas.cublasCreate_v2(byref(handle))
    source, target = bench.array([10**8]), cupy.empty(10**8)
    [copy] = bench.race(partial(target.data.copy_from_device_async, source.data, source.nbytes))
    rate = 2 * source.nbytes / copy

    name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    where = f"{name}, which copies at {rate / 1e9:.2f} TB/s; CuPy {cupy.__version__}"
    print_heading(f"Batches, ms; {where}", "batch", "cuBLAS", "kr_matmul", "of the copy's rate")
    for count, n in GPU_BATCHES:
        a, b = (bench.array([count, n, n]) for _ in range(2))
        expected, out = (cupy.full_like(a, np.nan) for _ in range(2))
        theirs, ours = bench.race(
            partial(cublas_product, cublas, handle, a, b, expected), bench.matmul(a, b, out)
        )
        bench.check(f"{n} × {n}", out, expected)
        share = f"{300 * a.nbytes / ours / rate:.0f}%"
        print_row(f"{count:,} of {n} × {n}", f"{theirs:.3g}", against(ours, theirs), share)
    compare_contractions(bench, where)


if __name__ == "__main__":
    chosen = Bench(Path(sys.argv[1]), sys.argv[2])
    (compare_on_gpu if chosen.on_gpu else compare_on_cpu)(chosen)
