"""What a solve says of itself."""

import math
from dataclasses import dataclass

from krait import capi

SOLVED = ("converged", "least_squares", "solved_to_rounding")


def status_of(outcome: int) -> str:
    return str(capi.library.kr_outcome_name(outcome).decode())


@dataclass(slots=True)
class Report:
    """As kr_report in krait/solver.h. What a solve did not find out is NaN."""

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

    @classmethod
    def of(cls, r: capi.Report) -> "Report":
        texts = r.message.decode(errors="replace"), r.method.decode(), r.precond.decode()
        errors = r.residual, r.error_estimate, r.normal_residual
        estimates = r.norm_estimate, r.condition_estimate
        return cls(
            status_of(r.outcome),
            *texts,
            r.iterations,
            *errors,
            *estimates,
            r.setup_seconds,
            r.solve_seconds,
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
