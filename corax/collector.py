"""Keeping the garbage collector away from what a process keeps until it ends."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Looking for garbage among torch's objects, now and at exit, is a third of its start-up."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
