"""Whole commands, from their start to a written solution: commands.py PROGRAMS SUITE [FILES...]

Without files it takes model problems. Every answer is read back, and its residual and its error
are recomputed.
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.io

from harness.solving import known_solution, norm
from harness.tables import print_heading, print_row

KRAIT = Path(sys.argv[1]).parent / "cli/krait"
SCIPY_SCRIPT = Path(__file__).resolve().parents[1] / "peers/scipy_script.py"
RTOL = 1e-8
MOST_SECONDS = 30
LARGEST_TO_FACTOR = 150_000  # rows

MODELS = (
    "laplacian 32x32x32",
    "laplacian 100x100x100",
    "laplacian 160x160x160",
    "laplacian 1000x1000",
    "laplacian 64x64x64 --shift 0.5",
    "stokes 40x40x40",
)


class Run(NamedTuple):
    seconds: float  # infinite if it did not solve the system
    error: float = math.nan
    printed: bytes = b""


class System:
    def __init__(self, path: Path, folder: Path) -> None:
        self.files = path, folder / "b.mtx", folder / "x.mtx"
        self.a = scipy.io.mmread(path, spmatrix=False).tocsr()
        self.b = self.a @ known_solution(self.a)
        scipy.io.mmwrite(self.files[1], self.b.reshape(-1, 1))

    def time(self, command: Sequence[object], limit: float) -> Run:
        self.files[2].unlink(missing_ok=True)
        began = time.perf_counter()
        try:
            printed = subprocess.check_output(
                list(map(str, command)), stderr=subprocess.DEVNULL, timeout=limit
            )
        except subprocess.SubprocessError:
            return Run(math.inf)
        seconds = time.perf_counter() - began
        x, solution = scipy.io.mmread(self.files[2]).ravel(), known_solution(self.a)
        is_solved = norm(self.b - self.a @ x) <= 1.001 * RTOL * norm(self.b)
        return Run(seconds if is_solved else math.inf, norm(x - solution) / norm(solution), printed)


def time_scipy(system: System) -> tuple[Run, str]:
    """Times SciPy's fastest method, twice as for Krait. The best time so far is the timeout."""

    def run(method: str, limit: float) -> tuple[Run, str]:
        command = [sys.executable, SCIPY_SCRIPT, method, *system.files, RTOL]
        return system.time(command, min(limit, MOST_SECONDS)), method

    methods = ["splu"] if system.a.shape[0] <= LARGEST_TO_FACTOR else []
    methods += ["cg"] if np.iscomplexobj(system.b) else ["minres", "cg"]
    best = Run(math.inf), ""
    for method in methods:
        best = min(best, run(method, best[0].seconds))
    return min(best, run(best[1], best[0].seconds)) if best[1] else best


def time_krait(system: System, device: str) -> tuple[Run, str]:
    """The better of two runs, and where its time went."""
    a, b, x = system.files
    command = [KRAIT, "solve", a, b, "-o", x, "--device", device, "--json"]
    run = min(system.time(command, 10 * MOST_SECONDS) for _ in range(2))
    if math.isinf(run.seconds):
        sys.exit(f"Krait did not solve {a} on {device}")
    told = json.loads(run.printed)
    parts = [told[f"{part}_seconds"] for part in ("read", "setup", "solve")]
    shares = " + ".join(f"{part:.2f}" for part in (*parts, run.seconds - sum(parts)))
    return run, f"{run.seconds:.2f} ({told['device']}: {shares})"


def race_scipy(system: System) -> list[str]:
    theirs, method = time_scipy(system)
    ours, story = time_krait(system, "cpu")
    ratio = f"{min(theirs.seconds, MOST_SECONDS) / ours.seconds:.1f}x"
    errors = f"{theirs.error:.0e}; {ours.error:.0e}"
    if not method:
        return [f"over {MOST_SECONDS}", story, f"over {ratio}", errors]
    return [f"{theirs.seconds:.2f} ({method})", story, ratio, errors]


def race_devices(system: System) -> list[str]:
    cpu, cuda, auto = (time_krait(system, device) for device in ("cpu", "cuda", "auto"))
    ratio = auto[0].seconds / min(cpu[0].seconds, cuda[0].seconds)
    errors = "; ".join(f"{run.error:.0e}" for run, _ in (cpu, cuda, auto))
    return [cpu[1], cuda[1], auto[1], f"{ratio:.1f}", errors]


SUITES = {
    "commands": (race_scipy, ("SciPy", "Krait", "ratio")),
    "devices": (race_devices, ("cpu", "cuda", "auto", "auto over the better")),
}


def list_systems(files: Sequence[Path], folder: Path) -> Iterator[tuple[str, System]]:
    for file in files:
        yield file.name.split(".")[0], System(file, folder)
    for model in () if files else MODELS:
        command = [str(KRAIT), "gallery", *model.split(), "-o", f"{folder}/a.mtx"]
        subprocess.run(command, check=True, capture_output=True)
        yield model, System(folder / "a.mtx", folder)


def main() -> None:
    race, columns = SUITES[sys.argv[2]]
    title = "Whole commands, in seconds; Krait's are reading + set-up + solving + the rest"
    print_heading(title, "system", "n", *columns, "their errors")
    with tempfile.TemporaryDirectory() as folder:
        for name, system in list_systems(list(map(Path, sys.argv[3:])), Path(folder)):
            print_row(name, f"{system.a.shape[0]:,}", *race(system))


if __name__ == "__main__":
    main()
