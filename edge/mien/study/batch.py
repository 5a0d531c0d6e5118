"""Many files on every core, with their output in the order given and as it comes."""

import itertools
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import NamedTuple

from mien.capture.files import IMAGE_SUFFIXES
from mien.common.cores import usable_cores
from mien.common.errors import MienError
from mien.study.jobs import Job, Notice
from mien.study.memory import release_free_memory
from mien.study.recording import Recording
from mien.study.take import Take

Message = MienError | Notice
Output = str | Message
# Takes how many files are done, counting a part of each that is under way.
ShowProgress = Callable[[float], None]

# Photos go to a worker several at a time, but in enough tasks to keep every core busy to the end.
MOST_PHOTOS_A_TASK = 8
FEWEST_TASKS_A_CORE = 4
TASKS_AHEAD_A_CORE = 8
POLL_S = 0.05
MOST_DECODING_THREADS = 8
_READ_CHARACTERS = 1 << 16


def _decoding_threads(workers: int) -> int:
    """The cores that no other worker has. Each thread holds pictures of its own in memory."""
    return max(1, min(usable_cores() // workers, MOST_DECODING_THREADS))


def analyse_files(
    job: Job, takes: list[Take], cores: int, show: ShowProgress
) -> Generator[Output, None, None]:
    """The job's lines and notices, and each bad file's fault. Close it to stop the workers."""
    cores = min(cores, len(takes))
    if cores > 1:
        yield from _in_parallel(job, takes, cores, show)
    elif takes:
        yield from _in_this_process(job, takes, show)


class Worker:
    """Analyses one file after another. `advance` takes each step forward, in files."""

    def __init__(self, job: Job, advance: Callable[[float], None], threads: int) -> None:
        self._job = job
        self._threads = threads
        self._pipeline = job.settings.new_pipeline()
        self._advance = advance
        self._share_done = 0.0

    def outputs(self, takes: Iterable[Take]) -> Iterator[Output]:
        for take in takes:
            self._share_done = 0.0
            recording = Recording(
                self._pipeline, take, self._job.settings, self._reach, self._threads
            )
            try:
                yield from self._job.outputs(recording)
            except MienError as error:
                yield error
            self._reach(1.0)
            if not recording.is_photo:
                release_free_memory()

    def _reach(self, share: float) -> None:
        self._advance(share - self._share_done)
        self._share_done = share


def _in_this_process(job: Job, takes: list[Take], show: ShowProgress) -> Iterator[Output]:
    files_done = 0.0

    def advance(files: float) -> None:
        nonlocal files_done
        files_done += files
        show(files_done)

    return Worker(job, advance, _decoding_threads(workers=1)).outputs(takes)


class _Task(NamedTuple):
    """Its lines pass through a file, so that a long video that waits its turn takes no memory."""

    messages: Future[list[Message]]
    spool: Path


def _in_parallel(job: Job, takes: list[Take], cores: int, show: ShowProgress) -> Iterator[Output]:
    files_done = multiprocessing.Value("d")

    def show_progress() -> None:
        show(files_done.get_obj().value)  # without the lock, which a killed worker may hold

    others_children = set(multiprocessing.active_children())
    with tempfile.TemporaryDirectory(prefix="mien-") as spools:
        pool = ProcessPoolExecutor(
            cores, initializer=_start_worker, initargs=(job, files_done, spools, cores)
        )
        try:
            tasks = _submit(pool, in_groups(takes, cores), Path(spools))
            running = deque(itertools.islice(tasks, TASKS_AHEAD_A_CORE * cores))
            while running:
                yield from _follow(running.popleft(), show_progress)
                running.extend(itertools.islice(tasks, 1))
        except BrokenProcessPool as error:
            raise MienError("a worker was killed, perhaps for memory; try fewer --jobs") from error
        finally:
            for worker in set(multiprocessing.active_children()) - others_children:
                worker.kill()
            pool.shutdown(cancel_futures=True)


def in_groups(takes: list[Take], cores: int) -> Iterator[list[Take]]:
    """A video alone, or a few photos."""
    photos_a_task = len(takes) // (FEWEST_TASKS_A_CORE * cores)
    photos_a_task = max(1, min(photos_a_task, MOST_PHOTOS_A_TASK))
    for are_photos, run in itertools.groupby(takes, _is_named_as_a_photo):
        size = photos_a_task if are_photos else 1
        while group := list(itertools.islice(run, size)):
            yield group


def _is_named_as_a_photo(take: Take) -> bool:
    return Path(take.path).suffix.lower() in IMAGE_SUFFIXES


def _submit(
    pool: ProcessPoolExecutor, groups: Iterable[list[Take]], spools: Path
) -> Iterator[_Task]:
    for number, group in enumerate(groups):
        spool = spools / str(number)
        spool.touch()
        yield _Task(pool.submit(_work, group, spool), spool)


def _follow(task: _Task, show_progress: Callable[[], None]) -> Iterator[Output]:
    """A task's lines as its worker writes them, and then its messages."""
    with task.spool.open(encoding="utf-8", newline="") as file:
        unfinished_line = ""
        is_done = False
        while not is_done:
            is_done = bool(wait([task.messages], POLL_S).done)
            show_progress()
            while text := file.read(_READ_CHARACTERS):
                *lines, unfinished_line = (unfinished_line + text).split("\n")
                yield from lines
    task.spool.unlink()
    yield from task.messages.result()


# The rest runs in the workers' processes, each of which has one of these.
_worker: Worker


def _start_worker(job: Job, files_done: "Synchronized[float]", spools: str, workers: int) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers that
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_parent, args=(spools,), daemon=True).start()

    def advance(files: float) -> None:
        with files_done.get_lock():
            files_done.value += files

    _worker = Worker(job, advance, _decoding_threads(workers))


def _end_with_the_parent(spools: str) -> None:
    """A parent that was killed could not remove the results that were waiting for it."""
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        shutil.rmtree(spools, ignore_errors=True)
        os._exit(1)


def _work(takes: list[Take], spool: Path) -> list[Message]:
    messages = []
    # "r+" cannot bring back a spool that was removed. With buffering=1, each line goes at once.
    with spool.open(
        "r+", buffering=1, encoding="utf-8", errors="backslashreplace", newline=""
    ) as file:
        for output in _worker.outputs(takes):
            if isinstance(output, str):
                file.write(output + "\n")
            else:
                messages.append(output)
    return messages
