"""Many files to lines, on every core, in the order given and as it goes."""

import itertools
import multiprocessing
import os
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Protocol

from mien.analysis.pipeline import Pipeline
from mien.capture.files import IMAGE_SUFFIXES
from mien.common.errors import MienError
from mien.study.recording import Progress
from mien.study.settings import Settings

IMAGES_A_TASK = 8
TASKS_AHEAD_A_CORE = 8
POLL_S = 0.05


class Job(Protocol):
    @property
    def settings(self) -> Settings: ...

    def lines(self, pipeline: Pipeline, path: str, done: Progress) -> Iterator[str]: ...


class _Worker:
    """`advance` takes each step forward, in files."""

    def __init__(self, job: Job, advance: Callable[[float], None]) -> None:
        self._job, self._pipeline, self._advance = job, job.settings.start(), advance
        self._share = 0.0

    def _reach(self, share: float) -> None:
        self._advance(share - self._share)
        self._share = share

    def outputs(self, paths: Iterable[str]) -> Iterator[str | MienError]:
        for path in paths:
            self._share = 0.0
            try:
                yield from self._job.lines(self._pipeline, path, self._reach)
            except MienError as error:
                yield error
            self._reach(1.0)


_worker: _Worker


def _start_worker(job: Job, files_done: "Synchronized[float]") -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers that
    threading.Thread(target=_end_with_the_parent, daemon=True).start()

    def advance(files: float) -> None:
        with files_done.get_lock():
            files_done.value += files

    _worker = _Worker(job, advance)


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(paths: list[str], spool: Path) -> list[MienError]:
    """Through a file, so that a long video that waits its turn takes no memory."""
    faults = []
    with spool.open(
        "a", encoding="utf-8", errors="backslashreplace", newline="", buffering=1
    ) as file:
        for output in _worker.outputs(paths):
            if isinstance(output, MienError):
                faults.append(output)
            else:
                file.write(output + "\n")
    return faults


def _follow(
    task: Future[list[MienError]], spool: Path, show: Callable[[], None]
) -> Iterator[str | MienError]:
    with spool.open(encoding="utf-8", newline="") as file:
        pending, done = "", False
        while not done:
            done = bool(wait([task], POLL_S).done)
            show()
            while block := file.read(1 << 16):
                *lines, pending = (pending + block).split("\n")
                yield from lines
    spool.unlink()
    yield from task.result()


def _tasks(paths: list[str], cores: int) -> Iterator[list[str]]:
    most = max(1, min(IMAGES_A_TASK, len(paths) // (4 * cores)))
    for is_image, run in itertools.groupby(
        paths, lambda p: Path(p).suffix.lower() in IMAGE_SUFFIXES
    ):
        while some := [*itertools.islice(run, most if is_image else 1)]:
            yield some


def _in_parallel(
    job: Job, paths: list[str], cores: int, show: Callable[[float], None]
) -> Iterator[str | MienError]:
    running: deque[tuple[Future[list[MienError]], Path]] = deque()
    files_done = multiprocessing.Value("d")

    def show_now() -> None:
        show(files_done.get_obj().value)  # without the lock, which a killed worker may hold

    with tempfile.TemporaryDirectory(prefix="mien-") as folder:
        pool = ProcessPoolExecutor(cores, initializer=_start_worker, initargs=(job, files_done))
        try:
            for number, some in enumerate(_tasks(paths, cores)):
                (spool := Path(folder, str(number))).touch()
                running.append((pool.submit(_work, some, spool), spool))
                while running and (
                    len(running) > TASKS_AHEAD_A_CORE * cores or running[0][0].done()
                ):
                    yield from _follow(*running.popleft(), show_now)
            for task, spool in running:
                yield from _follow(task, spool, show_now)
        except BrokenProcessPool as error:
            raise MienError("a worker was killed, perhaps for memory; try fewer --jobs") from error
        finally:
            for worker in multiprocessing.active_children():
                worker.kill()
            pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def analyse_files(
    job: Job, paths: list[str], cores: int, show: Callable[[float], None]
) -> Iterator[str | MienError]:
    """The job's lines, and each bad file's fault. `show` takes how many files are done."""
    if (cores := min(cores, len(paths))) > 1:
        return _in_parallel(job, paths, cores, show)
    files_done = 0.0

    def advance(files: float) -> None:
        nonlocal files_done
        show(files_done := files_done + files)

    return _Worker(job, advance).outputs(paths)
