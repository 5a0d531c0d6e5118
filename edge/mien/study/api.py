"""`mien analyze` from Python, with pandas' tables. Calling these needs the `study` extra."""

import logging
import multiprocessing
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypedDict

import cv2
from typing_extensions import Unpack

from mien.analysis.bundle import read_bundle
from mien.analysis.choice import Side
from mien.analysis.settings import Analysis
from mien.capture.timeline import Report
from mien.common.errors import MienError
from mien.common.extras import needing_extra
from mien.study.baseline import parse_baseline
from mien.study.jobs import Job, Notice, SpoolJob
from mien.study.run import StudyRun
from mien.study.settings import Settings, examples_in, for_files
from mien.study.sources import recordings_in
from mien.study.take import Take
from mien.study.workers import Workers, choose_workers

if TYPE_CHECKING:
    import pandas

    from mien.study.tables.reading import Study

log = logging.getLogger(__name__)

PathName = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Each means what the option of its name means to `mien analyze`."""

    fps: float | None
    face: Side | None
    baseline: str | None
    landmarks: int | None
    features: bool
    cropped: bool
    bundle: PathName | None
    examples: PathName | None
    analysis: Analysis | None


def analyze(
    paths: PathName | Iterable[PathName], *, jobs: int | None = None, **options: Unpack[Options]
) -> "pandas.DataFrame":
    """The table of frames of images, videos and folders. The first bad file raises MienError.

    >>> frames = mien.analyze("interview.mp4", face="left", landmarks=68)
    """
    with needing_extra("study", "mien.analyze"):
        from mien.study.tables.reading import read_spooled_frames

    settings = _settings(options, parquet=False)
    workers = _workers(jobs)
    files = _files_in(paths, _raise)
    with tempfile.TemporaryDirectory(prefix="mien-") as folder:
        takes = [
            replace(settings.take_of(file), folder=str(number)) for number, file in enumerate(files)
        ]
        spools = _run(workers, SpoolJob(settings, Path(folder)), takes, _raise)
        return read_spooled_frames(map(Path, spools), settings)


def analyze_study(
    paths: PathName | Iterable[PathName],
    out: PathName,
    *,
    spans: PathName | None = None,
    parquet: bool = False,
    video: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[Options],
) -> "Study":
    """Write or resume a folder of results, and give its tables. A bad file goes into `faults`.

    >>> study = mien.analyze_study("interviews", "results", spans="spans.csv")
    """
    with needing_extra("study", "mien.analyze_study"):
        from mien.study.tables.reading import Study

    settings = _settings(options, parquet=parquet)
    root = Path(out).expanduser()
    workers = _workers(jobs) if scheduler is None else choose_workers(jobs, scheduler, root)
    faults: list[str] = []

    def report(fault: str) -> None:
        log.error("%s", fault)
        faults.append(fault)

    def analyse(job: Job, takes: list[Take]) -> None:
        _run(workers, job, takes, report)

    table = None if spans is None else Path(spans).expanduser()
    run = StudyRun(root, settings, table, with_video=video)
    for fault in run.run(_files_in(paths, report), analyse):
        report(fault)
    return Study(root, settings, faults)


def _settings(options: Options, *, parquet: bool) -> Settings:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    bundle_path = options.get("bundle")
    bundle = read_bundle(Path(bundle_path).expanduser() if bundle_path else None)
    folder = options.get("examples")
    fps = options.get("fps")
    baseline = options.get("baseline")
    return Settings(
        bundle,
        for_files(options.get("analysis") or Analysis()),
        examples_in(Path(folder).expanduser(), bundle) if folder else None,
        cropped=options.get("cropped", False),
        fps=None if fps is None else float(fps),
        face=options.get("face"),
        baseline=None if baseline is None else parse_baseline(os.fspath(baseline)),
        landmarks=options.get("landmarks"),
        features=options.get("features", False),
        parquet=parquet,
    )


def _workers(jobs: int | None) -> Workers:
    """A process that is no fork runs the caller's script again, so it must be asked for."""
    default_method, *_ = multiprocessing.get_all_start_methods()
    method = multiprocessing.get_start_method(allow_none=True) or default_method
    if jobs is None and method != "fork":
        jobs = 1
    return choose_workers(jobs, scheduler=None, out=None)


def _files_in(paths: PathName | Iterable[PathName], report: Report) -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given:
        raise MienError("paths: want an image, a video or a folder")
    return recordings_in([os.path.expanduser(path) for path in given], report)


def _run(workers: Workers, job: Job, takes: list[Take], report: Report) -> list[str]:
    """Returns the job's lines."""
    lines = []
    outputs = workers.outputs(job, takes, show=lambda files_done: None)
    with _one_thread_in_opencv(), closing(outputs):
        for output in outputs:
            match output:
                case MienError():
                    report(str(output))
                case Notice(text):
                    log.warning("%s", text)
                case line:
                    lines.append(line)
    return lines


@contextmanager
def _one_thread_in_opencv() -> Iterator[None]:
    """On work this small its threads only cost time, and a fork would inherit their locks."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


def _raise(fault: str) -> NoReturn:
    raise MienError(fault)
