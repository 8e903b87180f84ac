"""Operators, from matrices, from functions and from expressions."""

import math
import weakref
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_int64, c_void_p
from typing import Any, Literal, NamedTuple

import numpy as np

from krait import arrays, calls, capi
from krait.arrays import describe, library_of
from krait.capi import check, library
from krait.contexts import Context
from krait.errors import InputError

Symmetry = Literal["general", "symmetric", "hermitian"]


class SparseParts(NamedTuple):
    """As in kr_sparse."""

    format: int
    indices: tuple[Any, Any]  # of the rows, and of the columns
    values: Any


class Operator:
    """A linear map on a device. `as_operator` and `expression` make one."""

    def __init__(self, context: Context, make: Callable[..., int], *arguments: Any) -> None:
        self.context = context
        self.handle = c_void_p()
        self.functions: list[Any] = []  # which the C side calls
        info = capi.OperatorInfo()
        check(make(context.handle, *arguments, byref(self.handle)))
        check(library.kr_operator_describe(self.handle, byref(info)))
        self.shape: tuple[int, int] = (info.rows, info.cols)
        self.dtype = capi.DTYPES[info.dtype - 1]
        self.grid: tuple[int, ...] = ()  # the shape of x, if it is an expression's
        self.pattern: SparseParts | None = None  # of a sparse matrix, without its values
        self.is_reordered: Callable[[], bool] = lambda: False  # as `watch_order` gives it

    def __del__(self, destroy: Any = library.kr_operator_destroy) -> None:
        with self.context.lock:
            destroy(self.handle)

    def __reduce__(self) -> Any:
        raise TypeError("an Operator cannot be copied or pickled; make another")

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<krait.Operator {rows}x{cols}, {self.dtype}, on {self.context.device}>"

    def vector_type(self, *others: Any) -> Any:
        """Its dtype, made complex if any of these is."""
        return arrays.complex_like(self.dtype) if any(d.kind == "c" for d in others) else self.dtype

    def result_shape(self, given: tuple[int, ...], length: int) -> tuple[int, ...]:
        """For a vector or the columns of a matrix. A grid's shape is kept."""
        if given == self.grid and math.prod(given) == self.shape[0] == self.shape[1]:
            return given
        return (length, *given[1:])

    def __matmul__(self, x: Any) -> Any:
        """A x, for an array on its device."""
        source = library_of(x)
        with self.context.lock:
            x = source.convert(x, self.vector_type(arrays.dtype_of(x)))
            y = source.empty(self.result_shape(tuple(x.shape), self.shape[0]), source.dtype_of(x))
            sides = [describe(v.reshape(-1) if tuple(x.shape) == self.grid else v) for v in (x, y)]
            calls.call(library.kr_operator_apply, self.handle, *map(byref, sides))
        return y

    matvec = __matmul__  # so that SciPy takes it as a LinearOperator

    def values_of(self, matrix: Any) -> Any:
        """From a matrix with its pattern, or from an array that can only be in its order."""
        parts = sparse_parts(matrix)
        if parts is None and self.is_reordered():
            raise InputError(
                "the matrix had unsorted indices or was converted, so its `data` may be in any "
                "order; pass the matrix itself"
            )
        if parts is None:
            return matrix
        if not (self.pattern and is_same_pattern(self.pattern, parts)):
            raise InputError("the matrix has another format or pattern; make a new Solver")
        return parts.values

    def set_values(self, values: Any) -> None:
        """New values: a matrix with the same pattern, or its `data`. Solvers that use it follow."""
        with self.context.lock:
            described = describe(self.values_of(values), self.dtype)
            check(library.kr_operator_set_values(self.handle, byref(described)))
            check(library.kr_context_synchronize(self.context.handle))

    def set_grid(self, shape: Sequence[int], reach: Sequence[int]) -> None:
        """Tells that a function's x is a grid in C order, and how far a row reaches on each axis.

        Krait then finds its entries from a few products, for multigrid and factors.
        """
        if len(shape) != len(reach):
            raise InputError(f"the grid has {len(shape)} axes, but the reach {len(reach)}")
        sizes = ((c_int64 * len(shape))(*numbers) for numbers in (shape, reach))
        with self.context.lock:
            calls.call(library.kr_operator_set_grid, self.handle, len(shape), *sizes)

    def set_pattern(self, pattern: Any) -> None:
        """As `set_grid`, for a function whose entries lie where this sparse matrix stores some."""
        parts = sparse_parts(pattern)
        if parts is None:
            raise InputError("the pattern must be a sparse matrix")
        with self.context.lock:
            described = [describe(part) for part in parts.indices]
            matrix = capi.Sparse(parts.format, 0, 0, 0, *pattern.shape, *described)
            calls.call(library.kr_operator_set_pattern, self.handle, byref(matrix))

    def set_operand(self, name: str, values: Any) -> None:
        """Replaces an expression's operand with one of the same shape and dtype."""
        with self.context.lock:
            operand = describe_operand(values, self.dtype)
            check(library.kr_operator_set_operand(self.handle, name.encode(), byref(operand)))
            check(library.kr_context_synchronize(self.context.handle))


def needs_reordering(a: Any) -> bool:
    """SciPy may sort a matrix in place at any time, so only a sorted one has a lasting order."""
    return hasattr(a, "tocsr") and not (
        a.format == "coo" or (a.format in ("csr", "csc") and a.has_canonical_format)
    )


def watch_order(a: Any) -> Callable[[], bool]:
    """Gives a test of whether the order of its `data` may differ from the operator's."""
    if getattr(a, "format", "") == "coo" and not a.has_canonical_format:
        matrix = weakref.ref(a)
        return lambda: getattr(matrix(), "has_canonical_format", False)
    is_reordered = needs_reordering(a)
    return lambda: is_reordered


def is_same_pattern(first: SparseParts, second: SparseParts) -> bool:
    return first.format == second.format and all(
        old.shape == new.shape and bool((old == new).all())
        for old, new in zip(first.indices, second.indices, strict=True)
    )


def sparse_parts(a: Any) -> SparseParts | None:
    """Of a sparse matrix of SciPy's, CuPy's or PyTorch's."""
    if hasattr(a, "tocsr"):
        if a.format == "coo":
            return SparseParts(capi.COO, (a.row, a.col), a.data)
        if needs_reordering(a):
            a = a.copy() if a.format == "csc" else a.tocsr(copy=True)
            a.sum_duplicates()
        count = a.nnz
        if a.format == "csc":
            return SparseParts(capi.CSC, (a.indices[:count], a.indptr), a.data[:count])
        return SparseParts(capi.CSR, (a.indptr, a.indices[:count]), a.data[:count])
    if str(getattr(a, "layout", "")).startswith("torch.sparse"):
        a = a.to_sparse_csr()
        return SparseParts(capi.CSR, (a.crow_indices(), a.col_indices()), a.values())
    return None


def symmetry_code(symmetry: str) -> int:
    if symmetry not in capi.SYMMETRIES:
        raise InputError(f"symmetry is {symmetry!r}; it must be one of {capi.SYMMETRIES}")
    return capi.SYMMETRIES.index(symmetry)


def apply_function(function: Callable[[Any], Any], source: arrays.NumPy) -> Any:
    """The function gets a copy of x, which it may keep or change."""

    def apply(x: capi.Array, y: capi.Array) -> bool:
        result = function(arrays.view(source, x) * 1)
        out = arrays.view(source, y)
        result = source.convert(result)
        if math.prod(result.shape) != len(out):
            raise InputError(
                f"the function returned shape {tuple(result.shape)}, not ({len(out)},)"
            )
        if source.dtype_of(result).kind == "c" and source.dtype_of(out).kind != "c":
            raise InputError(
                "the function returned complex numbers for a real operator; give a complex dtype"
            )
        out[:] = result.reshape(-1)
        return True

    return capi.ApplyFunction(
        lambda user, x, y: (
            capi.OK if calls.guard(apply, x.contents, y.contents) else capi.CALLBACK_ERROR
        )
    )


def has_adjoint(a: Any, source: arrays.NumPy, dtype: Any) -> bool:
    """SciPy's LinearOperator shows that only when it is called."""
    try:
        a.rmatvec(source.convert(np.zeros(a.shape[0], dtype)))
    except (AttributeError, NotImplementedError):
        return False
    return True


def from_function(a: Any, context: Context, like: Any, dtype: Any, symmetry: int) -> Operator:
    source = library_of(like)
    if source.device != context.device:
        raise InputError(f"a function on {context.device} needs b, or `like`, to be an array there")
    if like is None and not hasattr(a, "shape"):
        raise InputError("a function needs `like`, a vector of its size and dtype")
    rows, cols = a.shape if hasattr(a, "shape") else (len(like),) * 2
    functions = [apply_function(getattr(a, "matvec", a), source)]
    sizes = capi.DTYPE_CODES[dtype], c_int64(rows), c_int64(cols)
    op = Operator(context, library.kr_operator_callback, *sizes, symmetry, functions[0], None)
    op.functions = functions
    if capi.SYMMETRIES[symmetry] != "hermitian" and has_adjoint(a, source, dtype):
        functions.append(apply_function(a.rmatvec, source))
        check(library.kr_operator_set_adjoint(op.handle, functions[1]))
    return op


def choose_dtype(own: Any, like: Any) -> Any:
    """The operator's own, at the precision of `like` if that is wider; or else that of `like`."""
    given = [] if like is None else [arrays.scalar_type(arrays.dtype_of(like))]
    return arrays.scalar_type(
        *(given if own is None else [own, *map(arrays.real_like, given)]) or [float]
    )


def as_operator(
    A: Any,
    *,
    like: Any = None,
    dtype: Any = None,
    symmetry: Symmetry = "general",
    device: str | None = None,
    threads: int | None = None,
) -> Operator:
    """An Operator from a sparse or a dense matrix, a LinearOperator or a function.

    A matrix is copied to the device, and its symmetry is found from its values. A function has only
    the `symmetry` that is declared. `like` is a vector for it to act on, which gives a function its
    size and its kind of array, and widens any operator to its precision.
    """
    if isinstance(A, Operator):
        if device and arrays.choose_context(device, threads).device != A.context.device:
            raise InputError(f"the operator is on {A.context.device}, not on {device}")
        return A

    parts = sparse_parts(A)
    is_function = parts is None and (callable(A) or hasattr(A, "matvec"))
    values = parts.values if parts else None if is_function else library_of(A).convert(A)
    own = getattr(A, "dtype", None) if is_function else arrays.dtype_of(values)
    dtype = choose_dtype(own, like) if dtype is None else arrays.scalar_type(dtype)
    code = symmetry_code(symmetry)

    context = arrays.choose_context(device, threads, library_of(values), library_of(like))
    with context.lock:
        if is_function:
            return from_function(A, context, like, dtype, code)
        if parts is None:
            return Operator(
                context, library.kr_operator_dense, byref(describe(values, dtype)), code
            )
        if len(A.shape) != 2:
            raise InputError(f"A has shape {A.shape}; it must be 2-D")
        described = *map(describe, parts.indices), describe(values, dtype)
        matrix = capi.Sparse(parts.format, code, 0, 0, *A.shape, *described)
        op = Operator(context, library.kr_operator_sparse, byref(matrix))
    op.pattern, op.is_reordered = parts._replace(values=None), watch_order(A)
    return op


def describe_operand(value: Any, dtype: Any) -> capi.Array:
    """Python's own floats take the operator's precision, as in NumPy."""
    if type(value) in (float, complex):
        value = np.asarray(
            value, arrays.real_like(dtype) if type(value) is float else arrays.complex_like(dtype)
        )
    return describe(value)


def expression(
    text: str,
    shape: int | Sequence[int],
    /,
    *,
    dtype: Any = None,
    device: str | None = None,
    threads: int | None = None,
    **operands: Any,
) -> Operator:
    """The operator y = `text`, such as "k * x - roll(x, 1)", where x has that shape.

    Krait proves it linear, derives its adjoint and its entries, and fuses it into the iteration.
    The operands are copied. The dtype is theirs by default, and b and x may have the grid's shape.
    """
    grid = tuple(map(int, np.atleast_1d(shape)))
    inexact = [d for d in map(arrays.dtype_of, operands.values()) if d.kind in "fc"]
    if dtype is None:
        strong = [
            arrays.dtype_of(v) for v in operands.values() if type(v) not in (int, float, complex)
        ]
        dtype = arrays.scalar_type(*[d for d in strong if d.kind in "fc"] or [float])
        dtype = arrays.complex_like(dtype) if any(d.kind == "c" for d in inexact) else dtype
    dtype = arrays.scalar_type(dtype)
    context = arrays.choose_context(device, threads, *map(library_of, operands.values()))
    with context.lock:
        described = [describe_operand(value, dtype) for value in operands.values()]
        op = Operator(
            context,
            library.kr_operator_expression,
            capi.DTYPE_CODES[dtype],
            len(grid),
            (c_int64 * len(grid))(*grid),
            symmetry_code("general"),
            text.encode(),
            len(operands),
            (c_char_p * len(operands))(*(name.encode() for name in operands)),
            (capi.Array * len(operands))(*described),
        )
    op.grid = grid
    return op
