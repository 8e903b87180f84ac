"""What a solve says of itself."""

import math
from collections.abc import Sequence
from ctypes import byref, c_int64, c_void_p
from dataclasses import dataclass

from krait import capi

SOLVED = ("converged", "least_squares", "solved_to_rounding")


def status_of(outcome: int) -> str:
    return str(capi.library.kr_outcome_name(outcome).decode())


@dataclass(slots=True)
class Attempt:
    """The part of a solve that had one method and one preconditioner, and why it was made."""

    method: str
    precond: str
    reason: str
    iterations: int
    residual: float
    inertia: tuple[int, int, int] | None  # positive, negative and zero, from complete factors


def attempts_of(solver: c_void_p, count: int) -> list[Attempt]:
    """Those of its last solve."""
    attempts = []
    record = capi.Attempt()
    for number in range(count):
        capi.check(capi.library.kr_solver_get_attempt(solver, c_int64(number), byref(record)))
        made = record.precond
        attempts.append(
            Attempt(
                method=record.method.decode(),
                precond=made.name.decode(),
                reason=record.reason.decode(errors="replace"),
                iterations=record.iterations,
                residual=record.residual,
                inertia=(made.positive, made.negative, made.zero) if made.has_inertia else None,
            )
        )
    return attempts


@dataclass(slots=True)
class Report:
    """The main members of kr_report in krait/solver.h. What a solve did not find out is NaN."""

    status: str
    message: str
    method: str
    precond: str
    iterations: int
    residual: float
    error_estimate: float
    normal_residual: float
    norm_estimate: float
    condition_estimate: float
    setup_seconds: float
    solve_seconds: float
    removed: float
    unused_hints: str
    is_proved: bool
    attempts: Sequence[Attempt]

    @classmethod
    def of(cls, r: capi.Report, attempts: Sequence[Attempt] = ()) -> "Report":
        return cls(
            status=status_of(r.outcome),
            message=r.message.decode(errors="replace"),
            method=r.method.decode(),
            precond=r.precond.decode(),
            iterations=r.iterations,
            residual=r.residual,
            error_estimate=r.error_estimate,
            normal_residual=r.normal_residual,
            norm_estimate=r.norm_estimate,
            condition_estimate=r.condition_estimate,
            setup_seconds=r.setup_seconds,
            solve_seconds=r.solve_seconds,
            removed=r.removed,
            unused_hints=r.unused_hints.decode(),
            is_proved=bool(r.is_proved),
            attempts=attempts,
        )

    @property
    def solved(self) -> bool:
        return self.status in SOLVED

    def __str__(self) -> str:
        error = (
            ""
            if math.isnan(self.error_estimate)
            else f"\n  error     {self.error_estimate:.1e}, estimated"
        )
        return (
            f"{self.message}\n  residual  {self.residual:.2e}, recomputed{error}\n"
            f"  method    {self.method}, preconditioner {self.precond}\n"
            f"  time      set-up {self.setup_seconds:.2g} s, solve {self.solve_seconds:.2g} s"
        )


@dataclass(slots=True)
class MemberReport:
    """On one system of a batch."""

    status: str
    method: str
    iterations: int
    residual: float
    error_estimate: float

    @property
    def solved(self) -> bool:
        return self.status in SOLVED
