"""The exceptions."""

from typing import Any

INVALID_ARGUMENT, INVALID_FILE, UNSUPPORTED, OUT_OF_MEMORY, DEVICE_ERROR = range(2, 7)


class Error(Exception):
    """Any failure of Krait's."""


class InputError(Error, ValueError):
    """An argument or a file cannot work as it stands, or is beyond Krait's limits."""


class OutOfMemoryError(Error, MemoryError):
    pass


class DeviceError(Error, RuntimeError):
    """A GPU is absent, or failed."""


class NotSolvedError(Error, ArithmeticError):
    """The work fell short. `x` is the best that it found, and `report` says why."""

    def __init__(self, message: str, x: Any, report: Any) -> None:
        super().__init__(message, x, report)  # so that it can be pickled
        self.x = x
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


def error_for(status: int, message: str) -> Error:
    """The message loses the name of the C call."""
    kinds = {
        INVALID_ARGUMENT: InputError,
        INVALID_FILE: InputError,
        UNSUPPORTED: InputError,
        OUT_OF_MEMORY: OutOfMemoryError,
        DEVICE_ERROR: DeviceError,
    }
    call, _, rest = message.partition(": ")
    return kinds.get(status, Error)(rest if call.startswith("kr_") and rest else message)
