"""Keeps the process's heap small, and cheap to collect."""

import atexit
import ctypes
import gc

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def starting() -> None:
    """Imports make objects and next to no garbage. Collecting meanwhile, and at the exit, takes a third of the time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def settle() -> None:
    """What the start has built stays for good, and a full collection would stall every request to walk it."""
    gc.freeze()
    gc.set_threshold(2000)


def release() -> None:
    """glibc keeps what each thread has freed, and would creep up for hours. Other C libraries have no such call."""
    if _trim:
        _trim(0)
