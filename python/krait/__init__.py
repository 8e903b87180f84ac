"""Krait solves large linear systems, and checks the answers.

    x, report = krait.solve(A, b)

krait.linalg has the same solvers under SciPy's names. This is a thin layer over the C library,
whose manual gives the options.
"""

from krait.batches import solve_batch
from krait.capi import Progress, library
from krait.eigen import eigs
from krait.errors import DeviceError, Error, InputError, NotSolvedError, OutOfMemoryError
from krait.files import read
from krait.operators import Operator, as_operator, expression
from krait.reports import Attempt, MemberReport, Report
from krait.solvers import Solver, solve

__version__: str = library.kr_version().decode()
__all__ = [
    "Attempt",
    "DeviceError",
    "Error",
    "InputError",
    "MemberReport",
    "NotSolvedError",
    "Operator",
    "OutOfMemoryError",
    "Progress",
    "Report",
    "Solver",
    "as_operator",
    "eigs",
    "expression",
    "read",
    "solve",
    "solve_batch",
]
