"""A study's takes on the workers of a Dask cluster. Importing this needs the `dask` extra.

The workers read the recordings and write the results themselves, on a disk that they share with
this machine.
"""

import asyncio
import itertools
import logging
import os
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
from distributed import Client, Future, KilledWorker, Security, as_completed
from distributed.comm.core import CommClosedError, connect

from mien import __version__
from mien.common.errors import MienError
from mien.study.batch import Output, ShowProgress, Worker, in_groups
from mien.study.jobs import Job
from mien.study.take import Take

log = logging.getLogger(__name__)

CONNECT_S = 10
# The scheduler is told of no more at once, so that its memory does not grow with the study.
TASKS_AHEAD = 2000


@dataclass(frozen=True)
class Cluster:
    """Of the scheduler at `address`. Its workers write to `results`."""

    address: str
    results: Path

    def outputs(
        self, job: Job, takes: list[Take], show: ShowProgress
    ) -> Generator[Output, None, None]:
        """They come in the order in which the takes end."""
        if not takes:
            return
        with _connected(self.address) as client:
            try:
                yield from _run(client, _Tasks(client, job, self.results), takes, show)
            except (CancelledError, CommClosedError) as error:
                raise MienError(
                    "--scheduler: lost the scheduler; run the same command to go on"
                ) from error


@contextmanager
def _connected(address: str) -> Iterator[Client]:
    try:
        # In a thread, since a notebook's own event loop runs in this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(address)).result()
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, asyncio.TimeoutError) as error:
        cause = str(error) or "no answer"
        raise MienError(
            f"--scheduler: cannot connect ({cause}); want the address that `dask scheduler`"
            " prints, such as tcp://HOST:8786"
        ) from error
    with _without_tracebacks(), client:
        yield client


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """The client logs some when it loses its scheduler, for which mien has one line."""

    def has_none(record: logging.LogRecord) -> bool:
        return not record.exc_info

    client_log = logging.getLogger("distributed.client")
    client_log.addFilter(has_none)
    try:
        yield
    finally:
        client_log.removeFilter(has_none)


async def _greet(address: str) -> None:
    """A Client waits for ever on a port that is open and says nothing, such as the dashboard's."""
    security = Security().get_connection_args("client")
    connection = await asyncio.wait_for(connect(address, **security), CONNECT_S)
    await connection.close()


class _Tasks:
    def __init__(self, client: Client, job: Job, results: Path) -> None:
        self._client = client
        self._results = results.absolute()
        # A task's result, unlike scattered data, is made again if its worker dies.
        self._job = client.submit(_as_it_is, job, pure=False)

    def submit(self, group: list[Take]) -> "Future[list[Output]]":
        takes = tuple(take.for_any_folder() for take in group)
        return self._client.submit(_work, self._job, takes, self._results, __version__, pure=False)


def _run(client: Client, tasks: _Tasks, takes: list[Take], show: ShowProgress) -> Iterator[Output]:
    threads = sum(client.nthreads().values())
    if not threads:
        log.warning("the scheduler has no worker yet; waiting for one")
    groups = in_groups(takes, max(threads, 1))
    running = {tasks.submit(group): group for group in itertools.islice(groups, TASKS_AHEAD)}
    finished = as_completed(running, loop=client.loop)
    files_done = 0
    for future in finished:
        group = running.pop(future)
        yield from _outputs(future, group)
        future.release()
        files_done += len(group)
        show(files_done)
        if next_group := next(groups, None):
            next_future = tasks.submit(next_group)
            running[next_future] = next_group
            finished.add(next_future)


def _outputs(future: "Future[list[Output]]", group: list[Take]) -> list[Output]:
    try:
        return list(future.result())
    except KilledWorker:
        fault = "each worker that took it died, perhaps for memory"
        return [MienError(f"{take.source}: {fault}") for take in group]


# The rest runs on the workers.


def _as_it_is(job: Job) -> Job:
    return job


def _work(job: Job, takes: tuple[Take, ...], results: Path, version: str) -> list[Output]:
    if version != __version__:
        raise MienError(f"--scheduler: a worker has mien {__version__}; want {version} on all")
    if not os.access(results, os.W_OK | os.X_OK):
        raise MienError(
            f"--scheduler: a worker cannot write to {results}; it needs the recordings and the"
            " results under the same paths, and to run as the same user"
        )
    cv2.setNumThreads(1)  # the cluster already gives each core a task
    return list(Worker(job, advance=lambda files: None, threads=1).outputs(takes))
