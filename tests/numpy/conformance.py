"""Gives the same text to Krait and to NumPy, and compares dtypes, shapes, values and refusals.

It prints TAP. On a GPU, where each case is a compilation, it takes a seeded sample.
"""

import itertools
import multiprocessing
import os
import sys
import traceback
import warnings
from ctypes import byref, c_double, c_int32, c_int64, c_void_p

import numpy as np
import random_expressions

from harness.binding import Krait, on_host, several, texts
from krait import Error
from krait.capi import DTYPES, Array, library

UFUNCS = sorted(
    name
    for name in dir(np)
    if isinstance(getattr(np, name), np.ufunc)
    and getattr(np, name).signature is None
    and getattr(np, name).nout == 1
    and name not in ("isnat", "ldexp", "nextafter", "spacing")  # docs/arrays.md says so
)
UNARY = [n for n in UFUNCS if getattr(np, n).nin == 1] + ["real", "imag", "angle", "round"]
BINARY = [n for n in UFUNCS if getattr(np, n).nin == 2]
REFUSALS = (TypeError, ValueError, OverflowError, IndexError)
FLAT = -(2**31)


def norm(x, **options):
    return np.sqrt(np.sum(np.abs(x.astype(np.result_type(x, 1.0))) ** 2, **options))


NAMESPACE = {name: getattr(np, name) for name in dir(np)} | {"norm": norm}


class Trial:
    def __init__(self, device):
        self.krait = Krait(device)
        self.random = np.random.default_rng(1)
        self.device = device

    def some(self, *lists, on_gpu=40):
        cases = list(itertools.product(*lists))
        if self.device == "cpu":
            return cases
        return [cases[k] for k in self.random.permutation(len(cases))[:on_gpu]]

    def array(self, dtype, shape, specials=True, positive=False):
        """Small numbers, in a view with random steps and a random order of its axes."""
        order = self.random.permutation(len(shape))
        base = np.empty([2 * shape[axis] for axis in order], dtype)
        steps = [self.random.choice([slice(n), slice(None, None, -2)]) for n in shape]
        view = base.transpose(np.argsort(order))[(*steps, ...)]
        values = self.random.uniform(1 if positive else -4, 6, (2, *shape))
        if specials and dtype.kind == "f":
            chosen = self.random.choice([0, -0.0, 1, -1, 2, np.inf, -np.inf, np.nan], shape)
            values[0] = np.where(self.random.random(shape) < 0.3, chosen, values[0])
        whole = values[0].astype(int)
        by_kind = {"b": whole % 2, "f": values[0], "c": values[0] + 1j * values[1]}
        view[...] = by_kind.get(dtype.kind, whole).astype(dtype)
        return view

    def compare(self, what, ours, theirs, units=16):
        try:
            expected = np.asarray(theirs())
        except REFUSALS:
            expected = None
        try:
            actual = self.krait.download(ours())
        except Error as error:
            assert expected is None, f"{what}: {error}"
            return
        finally:
            self.krait.release()
        assert expected is not None, f"{what}: NumPy refuses it"
        assert actual.dtype == expected.dtype, f"{what}: {actual.dtype}, not {expected.dtype}"
        assert actual.shape == expected.shape, f"{what}: {actual.shape}, not {expected.shape}"
        if expected.dtype.kind not in "fc":
            np.testing.assert_array_equal(actual, expected, err_msg=what)
            return
        if expected.dtype.kind == "c":  # which part is infinite or NaN may differ
            actual, expected = (np.where(np.isfinite(z), z, np.nan) for z in (actual, expected))
        tolerance = units * float(np.finfo(expected.dtype).eps)
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=what)

    def evaluate(self, text, units=16, hosted=(), **operands):
        """The operands that are named in `hosted` are not uploaded."""

        def ours():
            pairs = operands.items()
            arrays = several([(on_host if n in hosted else self.krait.upload)(x) for n, x in pairs])
            return self.krait.new("eval_new", text, len(operands), texts(list(operands)), arrays)

        what = f"{text} of {[(x.dtype.name, x.shape) for x in operands.values()]}"
        self.compare(what, ours, lambda: eval(text, NAMESPACE | operands), units)

    def call(self, name, theirs, *arguments, units=16):
        """Uploads the NumPy arrays among the arguments of kr_NAME."""

        def ours():
            upload = self.krait.upload
            given = [upload(a) if isinstance(a, np.ndarray) else a for a in arguments]
            return self.krait.new(name, *given)

        self.compare(f"{name}{arguments}", ours, theirs, units)


def unary_ufuncs(t):
    for name, dtype in t.some(UNARY, DTYPES):
        a = t.array(dtype, (4, 30))
        if name == "reciprocal" and dtype.kind in "biu":
            a[a == 0] = 1  # NumPy's result is the processor's
        t.evaluate(f"{name}(a)", a=a)


def binary_ufuncs_promote(t):
    for name, first, second in t.some(BINARY, DTYPES, DTYPES):
        is_power = "pow" in name
        a = t.array(first, (5, 1, 6), specials=second.kind != "c")
        b = t.array(second, (3, 6), specials=first.kind != "c", positive=is_power)
        if is_power and second.kind == "c" and first.kind in "iu":
            a %= 7
        t.evaluate(f"{name}(a, b)", units=128 if is_power else 16, a=a, b=b)


def numbers_are_weak(t):
    forms = ["a + {}", "{} / a", "a < {}", "{} == a", "a & {}", "a // {}", "maximum(a, {})"]
    numbers = ["True", "3", "-3", "300", "2**40", "0.1", "2j", "(1 / 3)", "(7 // -2)"]
    for form, number, dtype in t.some(forms, numbers, DTYPES):
        t.evaluate(form.format(number), a=t.array(dtype, (40,), specials=number != "2j"))
    for exponent, dtype in t.some(["0", "1", "2", "3", "5", "9", "-1", "0.5", "2.0"], DTYPES[1:]):
        t.evaluate(f"a ** {exponent}", units=64, a=t.array(dtype, (40,)))


def where_and_clip_promote(t):
    for text, first, second in t.some(["where(a, a, b)", "clip(a, b, c)"], DTYPES, DTYPES):
        a, b, c = (t.array(d, (3, 7), specials=False) for d in (first, second, first))
        t.evaluate(text, a=a, b=b, c=c)


def reductions(t):
    names = ["sum", "prod", "min", "max", "mean", "any", "all", "argmin", "argmax"]
    options = ["", ", axis=0", ", axis=-1, keepdims=True"]
    for name, option, dtype, shape in t.some(names, options, DTYPES, [(2, 3), (2, 0), (1, 2, 2)]):
        t.evaluate(f"{name}(a{option})", units=64, a=t.array(dtype, shape))
    options = ["", ", axis=(0, 2)", ", axis=1, where=m"]
    for name, option, dtype in t.some(["sum", "mean", "norm", "any", "all"], options, DTYPES):
        a = t.array(dtype, (3, 4, 2), positive=True)
        t.evaluate(f"{name}(a{option})", a=a, m=t.array(DTYPES[0], (4, 2)))
    for name, option, dtype in t.some(["cumsum", "cumprod"], ["", ", axis=1"], DTYPES):
        t.evaluate(f"{name}(a{option})", a=t.array(dtype, (2, 3), positive=True))


def methods_of_binary_ufuncs(t):
    for name, dtype in t.some(BINARY, DTYPES, on_gpu=15):
        theirs, ours = getattr(np, name), c_void_p()
        t.krait.call("ufunc_builtin", name, byref(ours))
        a = t.array(dtype, (3, 4), specials=False, positive=True)
        over_rows = (c_int32 * 32)(1, 0)
        # With AVX-512, NumPy 2.5.2's reduce of these two skips all rows but the first and last.
        is_unsound = theirs in (np.arctan2, np.power)
        reduce = (lambda a: theirs.accumulate(a)[-1]) if is_unsound else theirs.reduce
        t.call("ufunc_reduce_new", lambda: reduce(a), ours, a, over_rows, units=4096)
        t.call("ufunc_accumulate_new", lambda: theirs.accumulate(a), ours, a, 0, units=4096)
        t.call("ufunc_outer_new", lambda: theirs.outer(a, a[0]), ours, a, a[0], units=128)
        library.kr_ufunc_destroy(ours)


def view_of(t, name, array, *arguments):
    out = Array()
    t.krait.call(name, t.krait.upload(array), *arguments, out)
    return out


def subscripts_and_reshapes(t):
    bounds = ["", "", "0", "1", "-1", "2", "-3", "9", "-9"]
    for _ in range(1000):
        a = t.array(DTYPES[3], tuple(t.random.integers(0, 5, 3)))
        slices = (":".join(t.random.choice(bounds, 3)) for _ in range(3))
        text = ", ".join(t.random.choice([*slices, "None", "...", "1", "-2"], 3))
        t.compare(
            text, lambda: view_of(t, "array_index", a, text), lambda: eval(f"a[{text}]", {"a": a})
        )
    shapes = [(24,), (2, 12), (4, -1), (6, 1, 4), (2, 3, 4), (2, 2, 3, 2), (3, 8), (5, 5)]
    for _, old, new, order in itertools.product(range(5), shapes[3:6], shapes, "CF"):
        a = t.array(DTYPES[3], old)
        extents = (c_int64 * len(new))(*new)
        t.compare(
            f"{old} with strides {a.strides} as {new}",
            lambda: view_of(t, "array_reshape", a, len(new), extents, "CF".index(order)),
            lambda: a.reshape(new, order=order, copy=False),
        )


def selection(t):
    modes = ["raise", "wrap", "clip"]
    for dtype, axis, mode, reach in t.some(DTYPES, [None, 0, -1], modes, [3, 30], on_gpu=15):
        a, i = t.array(dtype, (3, 4)), t.random.integers(-reach, reach, (2, 3))
        ours = (a, i, FLAT if axis is None else axis, modes.index(mode))
        t.call("take_new", lambda: np.take(a, i, axis, mode=mode), *ours)
    for first, second in t.some(DTYPES, DTYPES, on_gpu=6):
        a, b, mask = t.array(first, (6, 5)), t.array(second, (9,)), t.array(DTYPES[0], (6,))
        t.call("isin_new", lambda: np.isin(a, b), a, b)
        t.call("extract_new", lambda: a[mask], a, mask)
        t.call("nonzero_new", lambda: np.nonzero(a), a)
        pieces = several([t.krait.upload(x) for x in (a[0], b)])
        t.call("concatenate_new", lambda: np.concatenate([a[0], b]), 2, pieces, 0)


def ranges_are_exactly_numpys(t):
    for _ in range(200):
        start, stop, step = (round(x, 1) for x in t.random.uniform(-5, 5, 3))
        step, count = step or 0.1, int(t.random.integers(0, 50))
        ends = (t.krait.context, 12, c_double(start), c_double(stop))
        t.call("array_arange", lambda: np.arange(start, stop, step), *ends, c_double(step), units=0)
        t.call(
            "array_linspace",
            lambda: np.linspace(start, stop, count),
            *ends,
            c_int64(count),
            units=0,
        )


def whole(t, dtype, shape):
    """Small whole numbers, so that the order of a sum does not matter."""
    a = t.array(dtype, tuple(shape), specials=False, positive=dtype.kind == "u")
    if dtype.kind in "fc":
        a[...] = np.round(a / 2)
    return a


def random_einsum(t):
    """Subscripts and shapes, of which some are mistakes."""
    extents = dict(zip("abcDE", t.random.integers(1, 4, 5), strict=True))
    batch = [2, 3]
    terms, shapes = [], []
    for _ in range(t.random.integers(1, 5)):
        term = list(t.random.choice(list(extents), t.random.integers(0, 4)))
        shape = [t.random.choice([extents[x], 1, 4], p=[0.9, 0.08, 0.02]) for x in term]
        if t.random.random() < 0.3:
            at = t.random.integers(0, len(term) + 1)
            term.insert(at, "...")
            shape[at:at] = [t.random.choice([n, n, 1]) for n in batch[t.random.integers(0, 3) :]]
        terms.append("".join(term))
        shapes.append(shape)
    pieces = [
        x for x in [*extents, "...", "..."] if x in "".join(terms) or t.random.random() < 0.02
    ]
    result = dict.fromkeys(t.random.permutation(pieces)[: t.random.integers(0, 7)])
    return ",".join(terms) + t.random.choice(["", "->" + "".join(result)]), shapes


def einsum(t):
    for _, first, second in t.some(range(12), DTYPES, DTYPES):
        text, shapes = random_einsum(t)
        operands = [whole(t, (first, second)[k % 2], shape) for k, shape in enumerate(shapes)]
        dtype = np.result_type(*operands)
        wider = np.float32 if dtype == np.float16 else dtype  # NumPy rounds float16's products

        def theirs():
            return np.asarray(np.einsum(text, *(x.astype(wider) for x in operands))).astype(dtype)

        arrays = several([t.krait.upload(x) for x in operands])
        t.call("einsum_new", theirs, text, len(operands), arrays)


def products(t):
    shapes = [(), (3,), (0,), (2, 3), (3, 3), (3, 0), (4, 1, 2, 3), (2, 3, 2)]
    dtypes = [DTYPES[k] for k in (0, 2, 10, 13)]
    for first, second, dtype in t.some(shapes, shapes, dtypes, on_gpu=12):
        a, b = whole(t, dtype, first), whole(t, dtype, second)
        t.call("matmul_new", lambda: a @ b, a, b)
        t.call("dot_new", lambda: np.vecdot(a, b), 2, a, b)
        t.call("kron_new", lambda: np.kron(a, b), a, b)
        t.call("outer_new", lambda: np.multiply.outer(a, b), a, b)
        t.call("tensordot_new", lambda: np.tensordot(a, b, 1), a, b, 1, None, None)


def factorisations(t):
    for dtype, batch, n in t.some(DTYPES[10:], [(), (2, 3)], [1, 4], on_gpu=8):
        a, b, tall = (
            t.array(dtype, (*batch, *s), specials=False) for s in ((n, n), (n, 2), (7, n))
        )
        a += 30 * np.eye(n, dtype=dtype)
        a[..., range(n), range(n)] = a[..., range(n), range(n)].real
        t.call("lu_solve_new", lambda: np.linalg.solve(a, b), a, b)
        t.call("cholesky_new", lambda: np.linalg.cholesky(a), a)
        t.call("pinv_new", lambda: np.linalg.pinv(tall), tall, c_double(-1))


TESTS = [
    *random_expressions.TESTS,
    einsum,
    products,
    factorisations,
    binary_ufuncs_promote,
    unary_ufuncs,
    numbers_are_weak,
    where_and_clip_promote,
    reductions,
    methods_of_binary_ufuncs,
    subscripts_and_reshapes,
    selection,
    ranges_are_exactly_numpys,
]


def run(device, test):
    name = f"numpy::{test.__name__}_on_{device}"
    warnings.simplefilter("ignore")
    try:
        trial = Trial(device)
    except Error as error:
        is_needed = device == "cpu" or os.environ.get("KRAIT_TEST_NEEDS_GPU")
        return f"not ok - {name}: {error}" if is_needed else f"ok - {name} # SKIP {error}"
    try:
        test(trial)
    except Exception:
        return f"not ok - {name}\n{traceback.format_exc()}"
    return f"ok - {name}"


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool() as pool:
        reports = pool.starmap(run, itertools.product(["cuda", "cpu"], TESTS), 1)
    print(*reports, sep="\n")
    sys.exit(not all(report.startswith("ok") for report in reports))
