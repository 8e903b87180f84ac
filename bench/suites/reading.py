"""Times the reading of large files beside scipy.io.mmread: reading.py PROGRAMS"""

import hashlib
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from ctypes import byref, c_char, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from harness.binding import Krait
from harness.peak import megabytes, start_watching
from harness.tables import figure, print_heading, print_row
from krait.capi import DTYPES, Array, Sparse

PROGRAMS = Path(sys.argv[1])
REPEATS = 3


def scattered(count: int, dtype: type) -> Any:
    """Unsorted, with about ten entries a row and all the digits of a double."""
    random = np.random.default_rng(1)
    n = count // 10
    places = random.choice(n * n, count, replace=False)
    values = random.standard_normal(count * (2 if dtype is complex else 1)).view(dtype)
    return scipy.sparse.coo_array((values, np.divmod(places, n)), (n, n))


def banded(n: int) -> Any:
    """Sorted and symmetric, with the short values of a model problem."""
    offsets = [-10000, -100, -1, 0, 1, 100, 10000]
    return scipy.sparse.diags_array(
        [-1.0] * 3 + [6.0] + [-1.0] * 3, offsets=offsets, shape=(n, n)
    ).tocsr()


# Each makes a file of about 50 MB times its argument.
KINDS: dict[str, tuple[Callable[[int], Any], str]] = {
    "real, unsorted": (lambda size: scattered(1_450_000 * size, float), "general"),
    "complex, unsorted": (lambda size: scattered(920_000 * size, complex), "general"),
    "symmetric, short values": (lambda size: banded(680_000 * size), "symmetric"),
    "dense": (
        lambda size: np.random.default_rng(1).standard_normal((240_000 * size, 10)),
        "general",
    ),
}


def as_numpy(array: Array) -> Any:
    dtype = DTYPES[array.dtype - 1]
    shape, strides = array.shape[: array.ndim], array.strides[: array.ndim]
    memory = (c_char * (int(np.prod(shape)) * dtype.itemsize)).from_address(array.data)
    return np.ndarray(shape, dtype, memory, strides=strides)


def with_scipy(path: Path, is_dense: bool) -> Callable[[], Any]:
    a = scipy.io.mmread(path, spmatrix=False)
    return lambda: a


def with_krait(path: Path, is_dense: bool) -> Callable[[], Any]:
    krait = Krait("cpu")
    file, dense, sparse = c_void_p(), Array(), Sparse()
    krait.call("file_read", str(path), None, byref(file))
    if is_dense:
        krait.call("file_array", file, dense)
        return lambda: as_numpy(dense)
    krait.call("file_sparse", file, byref(sparse))

    def assemble() -> Any:
        rows, cols, values = map(as_numpy, (sparse.row_index, sparse.col_index, sparse.values))
        a = scipy.sparse.coo_array((values, (rows, cols)), (sparse.rows, sparse.cols))
        return a + scipy.sparse.tril(a, -1).T if sparse.one_triangle else a

    return assemble


def contents(a: Any) -> list[Any]:
    """The finished matrix: a dense array, or compressed rows with 32-bit indices."""
    if isinstance(a, np.ndarray):
        return [np.ascontiguousarray(a)]
    a = a.tocsr()
    return [a.data, a.indices.astype(np.int32), a.indptr.astype(np.int32)]


def digest(a: Any) -> str:
    return "".join(hashlib.sha1(part).hexdigest() for part in contents(a))


Reader = Callable[[Path, bool], Callable[[], Any]]


def run_measured(read: Reader, path: Path, is_dense: bool) -> tuple[float, float, str]:
    before, began = start_watching(), time.perf_counter()
    result = read(path, is_dense)
    return time.perf_counter() - began, megabytes("VmHWM") - before, digest(result())


def compare(kind: str, size: int, path: Path) -> None:
    make, symmetry = KINDS[kind]
    a = make(size)
    scipy.io.mmwrite(path, a, symmetry=symmetry)
    expected, finished = digest(a), sum(part.nbytes for part in contents(a)) / 1e6
    runs: dict[Reader, list[tuple[float, float]]] = {with_scipy: [], with_krait: []}
    for read in [*runs] * REPEATS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, peak, found = pool.submit(run_measured, read, path, kind == "dense").result()
        if found != expected:
            sys.exit(f"{read.__name__} misread the {kind} file")
        runs[read].append((seconds, peak))
    theirs, ours = (min(runs[read]) for read in (with_scipy, with_krait))
    times = (f"{theirs[0]:.3f}", f"{ours[0]:.3f} ({theirs[0] / ours[0]:.1f}x)")
    peaks = (f"{side[1] / finished:.2f}" for side in (theirs, ours))
    print_row(kind, figure(path.stat().st_size / 1e6), *times, figure(finished), *peaks)


if __name__ == "__main__":
    title = f"Reading on {len(os.sched_getaffinity(0))} cores, beside SciPy {scipy.__version__}"
    columns = (
        "file",
        "MB",
        "mmread, s",
        "Krait, s",
        "matrix, MB",
        "mmread's peak over that",
        "Krait's",
    )
    print_heading(title, *columns)
    with tempfile.TemporaryDirectory() as folder:
        for kind in KINDS:
            for size in (1, 10):
                compare(kind, size, Path(folder, "a.mtx"))
