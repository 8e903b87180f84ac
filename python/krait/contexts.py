"""Krait's contexts: one for each GPU and each number of threads, shared by all that use it."""

import contextlib
import functools
import threading
from ctypes import byref, c_void_p
from typing import Any

from krait.capi import check, library


class Context:
    """`lock` is held around each call, since only the default context is safe for threads."""

    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self.handle = c_void_p()
        self.stream = 0
        self.stream_owner: Any = None
        self.lock: contextlib.AbstractContextManager[Any] = contextlib.nullcontext()
        if device != "cpu" or threads:
            self.lock = threading.RLock()
            check(library.kr_context_create(device.encode(), byref(self.handle)))
            check(library.kr_context_set_threads(self.handle, threads))
        if device != "cpu":
            check(library.kr_context_set_stream(self.handle, None))

    def follow(self, stream: int, owner: Any) -> None:
        """Moves the work to the caller's CUDA stream, and keeps that alive."""
        if stream != self.stream:
            check(library.kr_context_set_stream(self.handle, c_void_p(stream)))
            self.stream, self.stream_owner = stream, owner


@functools.cache
def shared_context(device: str, threads: int) -> Context:
    return Context(device, threads)


def context_for(device: str, threads: int | None = None) -> Context:
    if device == "cpu":
        return shared_context(device, threads or 0)
    return shared_context("cuda:0" if device == "cuda" else device, 0)
