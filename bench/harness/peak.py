"""The memory that a piece of work adds to its process, at its peak."""

import re
from pathlib import Path


def megabytes(field: str) -> float:
    return int(re.findall(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def start_watching() -> float:
    """Forgets earlier peaks. Subtract what it returns from megabytes("VmHWM")."""
    Path("/proc/self/clear_refs").write_text("5")
    return megabytes("VmRSS")
