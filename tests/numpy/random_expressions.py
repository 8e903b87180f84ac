"""Random expressions that move elements, and the operators that linear ones make."""

from ctypes import byref, c_int64, c_void_p

import numpy as np

from harness.binding import several, texts
from krait.capi import DTYPES, library

HERMITIAN, SYMMETRIC = 2, 1


class Writer:
    """Writes an expression a step at a time. NumPy says what shape it has so far."""

    def __init__(self, trial, dtype, shape, longest):
        self.trial, self.random, self.dtype, self.longest = trial, trial.random, dtype, longest
        self.operands = {"x": trial.array(dtype, shape, specials=False)}

    def value(self, text, **replaced):
        return np.asarray(eval(text, vars(np) | self.operands | replaced))

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def operand(self, shape, dtype=None):
        """A new one, which broadcasts to the shape."""
        shape = [self.pick(n, n, 1) for n in shape[self.pick(0, 0, 1, 9) :]]
        name = f"a{len(self.operands)}"
        self.operands[name] = self.trial.array(dtype or self.dtype, shape, False, positive=True)
        return name

    def subscript(self, ndim):
        bounds = ["", "", "", "1", "-1", "2"]
        slices = [f"{self.pick(*bounds)}:{self.pick(*bounds)}" for _ in range(ndim)]
        items = [self.pick(s, s, s, "::-1", "::2", "-1", "None", ":") for s in slices]
        return ", ".join(self.pick(items, ["...", *items[1:]], items[:1]))

    def move(self, text):
        ndim = self.value(text).ndim
        axis, shift = self.random.integers(-1, max(ndim, 1)), self.random.integers(-7, 8)
        widths = self.random.integers(0, 3, (ndim, 2)).tolist()
        width = self.pick(1, (0, 2), widths, widths, 5 if ndim == 1 else 0)
        zero = self.pick("", ", prepend=0", ", append=0, prepend=0")
        return self.pick(
            f"roll({text}, {shift}, axis={axis})",
            f"roll({text}, (1, {shift}), (0, {axis}))",
            f"roll({text}, {shift})",
            f"pad({text}, {width})",
            f"pad({text}, {width}, mode='edge')",
            f"pad({text}, {width}, 'wrap')",
            f"diff({text}, {self.pick(1, 1, 2)}, axis={axis}{zero})",
            f"({text})[{self.subscript(ndim) or '...'}]",
            f"({text})[{self.subscript(ndim) or '...'}]",
            f"concatenate(({text}, -3 * roll({text}, 1, {axis})), axis={axis})",
            f"stack([{text}, 2 * ({text})], {axis})",
        )

    def coefficient(self, shape):
        a, b = self.operand(shape), self.operand(shape)
        return self.pick(a, a, "0.5", f"conj({a})", f"({a} * {b} / 3)", f"sqrt({a} + {b})")

    def linear_step(self, text):
        shape = self.value(text).shape
        axis = self.random.integers(-1, len(shape)) if shape else None
        return self.pick(
            lambda: self.move(text),
            lambda: self.move(text),
            lambda: self.move(text),
            lambda: f"{self.coefficient(shape)} * ({text})",
            lambda: f"({text}) / {self.coefficient(shape)}",
            lambda: f"{text} - {self.coefficient(shape)} * roll({text}, 1, {axis})",
            lambda: f"where({self.operand(shape, DTYPES[0])}, {self.pick(0, text)}, -({text}))",
            lambda: f"conj({self.coefficient(shape)} * cumsum(conj({text}), axis={axis}))",
            lambda: f"{text} + {self.pick('sum', 'mean')}({text}, {axis}, keepdims=True)",
            lambda: f"{self.operand(shape)} * sum({text}, where={self.operand(shape, DTYPES[0])})",
            lambda: f"mean({text}, axis={axis}, where={self.operand(shape)} != 2)",
            lambda: (
                f"{self.pick('real', 'imag')}((1 + 2j) * ({text}))"
                if self.dtype.kind == "f"
                else f"1j * ({text})"
            ),
        )()

    def write(self, step, count):
        text = "x"
        for _ in range(count):
            longer = step(text)
            try:
                if self.value(longer).size <= self.longest and len(longer) < 500:
                    text = longer
            except (TypeError, ValueError, IndexError, OverflowError):
                pass
        return text


def moves(t):
    """The large shapes are cut into boxes on a CPU, and the others gathered."""
    shapes = [(5,), (3, 4), (2, 3, 4), (1, 3), (0, 2), (40, 50), (9, 12, 14)]
    for _, dtype, shape in t.some(range(15), DTYPES, shapes):
        w = Writer(t, dtype, shape, 50000)
        text = w.write(w.move, t.random.integers(1, 5))
        text = w.pick("{}", "{}", "max(({})[None], axis=-1)", "argmin({})").format(text)
        t.evaluate(text, units=0, x=np.asarray(w.operands["x"].real.astype(int) % 50, dtype))


def moves_promote_and_refuse(t):
    forms = ["concatenate((a, b, a))", "stack((a, b), -1)", "diff(a, prepend=b, append=1)"]
    for text, first, second in t.some(forms, DTYPES, DTYPES):
        t.evaluate(text, a=t.array(first, (2, 3), False), b=t.array(second, (2, 3), False))
    for text in [
        *("roll(a, k, k)", "roll(a, -k)", "roll(3, 1)", "roll(a, (1, 2))", "roll(a, 1, 2)"),
        *("pad(a, k, constant_values=2.5)", "pad(a, ((1,), (2,)))", "pad(a, (1, 2, 3))"),
        *("pad(a, -1)", "pad(a[:0], 1)", "pad(a[:0], 1, 'edge')", "pad(a, 9, 'wrap')"),
        *("diff(a, 0, prepend=1)", "diff(a, 5)", "diff(a, -1)", "diff(a[0, 0])", "a[0][1:][0]"),
        *("concatenate((a, a[0]))", "stack((a, a[1:]))", "stack((1, 2.5))", "(a + 1)[2]"),
        *("sum(a, axis=0)[1:]", "cumsum(pad(a, 1))", "sum(pad(k[None], 2))"),
    ]:
        a = t.array(DTYPES[11], (2, 3), False)
        t.evaluate(text, hosted=["k"], a=a, k=np.int64(1)[...])


class Operator:
    """Krait's operator for an expression, and NumPy's dense matrix."""

    def __init__(self, t, w, text, order):
        self.krait, self.handle, self.dtype = t.krait, c_void_p(), w.dtype
        self.shape = w.operands["x"].shape
        names = list(w.operands)[1:]
        arrays = several([t.krait.upload(w.operands[name]) for name in names])
        t.krait.call(
            "operator_expression_in_order",
            *(t.krait.context, DTYPES.index(w.dtype) + 1, len(self.shape)),
            *((c_int64 * 16)(*self.shape), "CF".index(order), 0),
            *(text, len(names), texts(names), arrays, byref(self.handle)),
        )
        units = np.eye(w.operands["x"].size, dtype=w.dtype)
        columns = [w.value(text, x=u.reshape(self.shape, order=order)) for u in units]
        self.dense = np.stack([column.ravel(order) for column in columns], axis=1)

    def product(self, name, rows, cols):
        y = self.krait.upload(np.zeros((rows, cols), self.dtype))
        self.krait.call(name, self.handle, self.krait.upload(np.eye(cols, dtype=self.dtype)), y)
        return self.krait.download(y)

    def has(self, symmetry):
        return library.kr_operator_check_symmetry(self.handle, symmetry) == 0

    def close(self):
        library.kr_operator_destroy(self.handle)
        self.krait.release()


def assert_close(actual, expected, what):
    tolerance = 200 * np.finfo(actual.dtype).eps * max(1, np.abs(expected).max(initial=0))
    np.testing.assert_allclose(actual, expected, 0, tolerance, equal_nan=False, err_msg=what)


def linear_expressions_and_their_adjoints(t):
    shapes = [(), (7,), (70,), (3, 4), (2, 37), (18, 2), (2, 3, 4), (3, 1, 2)]
    for _, dtype, shape, order in t.some(range(12), DTYPES[10:], shapes, "CF", on_gpu=10):
        w = Writer(t, dtype, shape, 500)
        text = w.write(w.linear_step, t.random.integers(1, 6))
        if not np.isfinite(w.value(text)).all():
            continue  # the mean of nothing
        op = Operator(t, w, text, order)
        what = f"{text} on {dtype} {shape} in order {order}"
        rows, cols = op.dense.shape
        assert_close(op.product("operator_apply", rows, cols), op.dense, what)
        assert_close(op.product("operator_apply_adjoint", cols, rows), op.dense.conj().T, what)
        for symmetry, mirror in ((HERMITIAN, op.dense.conj().T), (SYMMETRIC, op.dense.T)):
            gap = np.abs(op.dense - mirror).max() if rows == cols else np.inf
            if gap == 0 or gap > 0.01 * np.abs(op.dense).max(initial=0):
                assert op.has(symmetry) == (gap == 0), what
        op.close()


def entries_of_local_expressions(t):
    """Complete factors are made from the entries alone, so they must invert NumPy's matrix."""
    shapes = [(7,), (300,), (3, 4), (2, 37), (2, 3, 4)]
    for _, dtype, shape, order in t.some(range(4), DTYPES[10:], shapes, "CF", on_gpu=6):
        w = Writer(t, dtype, shape, 2000)
        text = w.write(w.move, 3)
        text = f"{w.coefficient(w.value(text).shape)} * {text}"
        if w.value(text).ndim != len(shape):
            continue
        cut = ", ".join(f":{n}" for n in shape)
        text = f"1000 * x + pad({text}, (0, {max(shape)}))[{cut}]"
        op, factors = Operator(t, w, text, order), c_void_p()
        t.krait.call("operator_preconditioner", op.handle, "precond=lu", None, byref(factors))
        op.handle, own = factors, op.handle
        inverse = op.product("operator_apply", *op.dense.shape)
        assert_close((inverse @ op.dense).astype(dtype), np.eye(len(inverse)), text)
        library.kr_operator_destroy(own)
        op.close()


TESTS = [
    moves,
    moves_promote_and_refuse,
    linear_expressions_and_their_adjoints,
    entries_of_local_expressions,
]
