"""Matrix files."""

import os
import warnings
from ctypes import byref, c_void_p
from typing import Any

import numpy as np

from krait import capi
from krait.arrays import describe
from krait.capi import check, library


def copy_of(array: capi.Array) -> Any:
    result = np.empty(array.shape[: array.ndim], capi.DTYPES[array.dtype - 1])
    check(library.kr_array_copy(byref(array), byref(describe(result))))
    return result


def dense_contents(file: c_void_p) -> Any:
    array = capi.Array()
    check(library.kr_file_array(file, byref(array)))
    return copy_of(array)[:, 0] if array.shape[1] == 1 else copy_of(array)


def sparse_contents(file: c_void_p) -> Any:
    import scipy.sparse  # not at the top, since it takes longer to import than all of Krait

    stored, operator = capi.Sparse(), c_void_p()
    check(library.kr_file_sparse(file, byref(stored)))
    check(library.kr_operator_sparse(None, byref(stored), byref(operator)))
    try:
        check(library.kr_operator_get_entries(operator, byref(stored)))
        parts = tuple(map(copy_of, (stored.values, stored.col_index, stored.row_index)))
    finally:
        library.kr_operator_destroy(operator)
    return scipy.sparse.csr_array(parts, (stored.rows, stored.cols))


def read(path: str | os.PathLike[str], **options: Any) -> tuple[Any, Any]:
    """Returns a file's matrix or vector, and the b that came with it or None.

    It reads all that the command reads, with the options of kr_file_read. A file that lists entries
    gives a SciPy CSR array.
    """
    file, info = c_void_p(), capi.FileInfo()
    check(library.kr_file_read(os.fsencode(path), capi.option_text(options), byref(file)))
    try:
        check(library.kr_file_describe(file, byref(info)))
        if info.warning:
            warnings.warn(info.warning.decode(errors="replace"), stacklevel=2)
        contents = dense_contents if info.is_dense or info.cols == 1 else sparse_contents
        return contents(file), dense_contents(c_void_p(info.rhs)) if info.rhs else None
    finally:
        library.kr_file_destroy(file)
