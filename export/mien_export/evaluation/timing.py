"""Comparing the speed of functions in one run."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

Given = TypeVar("Given")
CALLS_IN_A_TURN = 8


def mean_ms(
    rivals: Mapping[str, Callable[[Given], object]], inputs: Iterable[Given]
) -> dict[str, float]:
    """Processor time a call. They take turns, so that a busy spell slows all alike."""
    inputs = list(inputs)
    for rival in rivals.values():
        rival(inputs[0])  # the first call prepares
    spent_s = dict.fromkeys(rivals, 0.0)
    for start in range(0, len(inputs), CALLS_IN_A_TURN):
        for name, rival in rivals.items():
            started_s = time.thread_time()
            for given in inputs[start : start + CALLS_IN_A_TURN]:
                rival(given)
            spent_s[name] += time.thread_time() - started_s
    return {name: 1000 * total_s / len(inputs) for name, total_s in spent_s.items()}
