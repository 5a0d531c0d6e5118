"""Waiting for something that another process does."""

import time
from collections.abc import Callable


def wait_for(is_reached: Callable[[], bool], within_s: float, *, every_s: float = 1.0) -> bool:
    """Returns whether it was reached in time."""
    deadline_s = time.monotonic() + within_s
    while not is_reached():
        if time.monotonic() >= deadline_s:
            return False
        time.sleep(every_s)
    return True
