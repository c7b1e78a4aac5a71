"""Keeps the garbage collector out of a command's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """What imports make lives on: searching it for garbage only slows the start and the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
