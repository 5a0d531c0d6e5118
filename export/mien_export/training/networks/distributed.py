"""The processes that torchrun starts, or the one process there is without it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar, cast

import torch
from torch import distributed

from mien.common.arrays import Ints

Result = TypeVar("Result")
# The others wait while the leader reads data, validates or scans.
PATIENCE = timedelta(hours=12)


@contextmanager
def joined() -> Iterator[None]:
    """Within this block, the processes can exchange gradients and results."""
    if "WORLD_SIZE" not in os.environ:
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group(timeout=PATIENCE)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def is_leader() -> bool:
    return rank() == 0


def own_share(rows: Ints) -> Ints:
    """This process's part of a batch."""
    return rows[rank() :: size()]


def by_the_leader(work: Callable[[], Result]) -> Result:
    """One process does it and all get its result, so that they cannot come to differ."""
    results = [work() if is_leader() else None]
    if size() > 1:
        distributed.broadcast_object_list(results)
    return cast(Result, results[0])
