"""Calls that may come back into Python, where an exception cannot pass through the C frames."""

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from krait import capi


class State(threading.local):
    error: BaseException | None = None
    is_guarded = False  # an exception would now be caught by `guard`


state = State()


def guard(function: Callable[..., Any], *arguments: Any) -> Any:
    """Keeps an exception for `call` to raise. The result is then None."""
    try:
        state.is_guarded = True
        return None if state.error else function(*arguments)
    except BaseException as error:
        state.error = error
        return None
    finally:
        state.is_guarded = False


def call(function: Any, *arguments: Any) -> int:
    """Returns OK or NOT_SOLVED. ctypes releases the GIL meanwhile.

    Python runs a signal's handler on entering a callback, where ctypes would swallow the
    KeyboardInterrupt. So the handler is wrapped for as long as the call lasts.
    """
    handler = signal.getsignal(signal.SIGINT)
    outer = state.error, state.is_guarded
    state.error, state.is_guarded = None, False

    def interrupt(number: int, frame: FrameType | None) -> None:
        assert callable(handler)
        if state.is_guarded:
            handler(number, frame)
        else:
            guard(handler, number, frame)

    wraps = callable(handler) and threading.current_thread() is threading.main_thread()
    if wraps:
        signal.signal(signal.SIGINT, interrupt)
    try:
        status: int = function(*arguments)
    finally:
        if wraps:
            signal.signal(signal.SIGINT, handler)
        error = state.error
        state.error, state.is_guarded = outer
    if error:
        raise error
    if status != capi.NOT_SOLVED:
        capi.check(status)
    return status


def monitor_function(monitor: Callable[[capi.Progress], Any]) -> Any:
    def watch(user: int, progress: Any) -> bool:
        stops = guard(lambda: bool(monitor(capi.Progress.from_buffer_copy(progress.contents))))
        return bool(stops) or state.error is not None

    return capi.MonitorFunction(watch)


# With no monitor of the caller's, this lets Python look at its signals.
IDLE_MONITOR = capi.MonitorFunction(lambda user, progress: state.error is not None)
IDLE_INTERVAL = b"monitor_interval=0.05"
