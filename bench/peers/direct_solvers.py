"""Sparse direct solvers. Each analyses and factors a CSR matrix, and solves once."""

import ctypes
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from sksparse.cholmod import cho_factor

from peers.petsc_solve import MUMPS, petsc

MKL = ctypes.CDLL(str(next((Path(sys.prefix) / "lib").glob("libmkl_rt.so*"))))


@dataclass
class System:
    a: Any
    b: Any
    is_hermitian: bool
    is_symmetric: bool
    is_definite: bool
    upper: Any = None  # of a matrix with either symmetry, with its whole diagonal stored


def upper_triangle(a: Any) -> Any:
    """Pardiso takes a symmetric matrix in this form, and its time leaves the conversion out."""
    part, steps = scipy.sparse.triu(a).tocoo(), np.arange(a.shape[0])
    values = np.concatenate([part.data, np.zeros(steps.size, a.dtype)])
    places = np.concatenate([part.row, steps]), np.concatenate([part.col, steps])
    return scipy.sparse.coo_array((values, places), a.shape).tocsr()


def cholmod(system: System) -> Any:
    return cho_factor(system.a.T.conj(copy=False), lower=True, order="default").solve(system.b)


def mumps(system: System) -> Any:
    return petsc(system.a, system.b, f"{MUMPS} {'cholesky' if system.is_symmetric else 'lu'}")


def superlu(system: System) -> Any:
    """A definite matrix gets the ordering and the pivoting that its manual advises."""
    settings = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0.001}
    symmetric = settings | {"options": {"SymmetricMode": True}} if system.is_definite else {}
    return scipy.sparse.linalg.splu(system.a.tocsc(), **symmetric).solve(system.b)


def pardiso_type(system: System) -> int:
    sign = 1 if system.is_definite else -1
    if not np.iscomplexobj(system.a):
        return 2 * sign if system.is_symmetric else 11
    return 4 * sign if system.is_hermitian else 6 if system.is_symmetric else 13


def pardiso(system: System) -> Any:
    """Its defaults, and the scaling and matching that Intel advises for indefinite systems."""

    def integer(value: int) -> Any:
        return ctypes.byref(ctypes.c_int32(value))

    def address(array: Any) -> ctypes.c_void_p:
        return ctypes.c_void_p(array.ctypes.data)

    a = system.a if system.upper is None else system.upper
    row_ptr, col_idx = (v.astype(np.int32, copy=False) for v in (a.indptr, a.indices))
    state, settings, error = np.zeros(64, np.int64), np.zeros(64, np.int32), ctypes.c_int32()
    kind, x = integer(pardiso_type(system)), np.zeros_like(system.b)
    MKL.pardisoinit(address(state), kind, address(settings))
    settings[34] = 1  # indices count from 0
    if not system.is_definite:
        settings[7], settings[10], settings[12] = 2, 1, 1  # refinement, scaling, matching
    for phase in (13, -1):  # everything, and then freeing it
        problem = (kind, integer(phase), integer(x.size), *map(address, (a.data, row_ptr, col_idx)))
        rest = (integer(1), address(settings), integer(0), address(system.b), address(x))
        MKL.pardiso(
            address(state), integer(1), integer(1), *problem, None, *rest, ctypes.byref(error)
        )
        if error.value != 0:
            raise RuntimeError(f"Pardiso failed with {error.value}")
    return x


def peers_for(system: System) -> dict[str, Callable[[System], Any]]:
    """This build of PETSc, through which MUMPS is called, is real."""
    found: dict[str, Callable[[System], Any]] = {"CHOLMOD": cholmod} if system.is_definite else {}
    return found | ({} if np.iscomplexobj(system.a) else {"MUMPS": mumps}) | {"Pardiso": pardiso}
