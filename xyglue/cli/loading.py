"""Keeps the garbage collector out of a command's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_SEARCHES = 10_000


@contextmanager
def without_collecting() -> Iterator[None]:
    """What imports make lives on: searching it for garbage only slows the start and the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        # Some imports come later, when the work turns out to need them.
        gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
        gc.enable()
