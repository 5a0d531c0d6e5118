"""`mien analyze`: files to JSON Lines, to CSV, or to a folder of results."""

import io
import logging
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from mien.analysis.bundle import read_bundle
from mien.cli.options import add_bundle, add_config, add_examples, add_face_choice, path
from mien.cli.progress import ProgressBar
from mien.cli.settings import settings_from
from mien.cli.terminal import Faults
from mien.common.errors import MienError
from mien.common.text import printable
from mien.learning.lessons import Lessons, default_folder
from mien.study.baseline import parse_baseline
from mien.study.batch import Output
from mien.study.jobs import Job, LinesJob, Notice
from mien.study.settings import Settings, examples_in, for_files
from mien.study.sources import recordings_in
from mien.study.take import Take
from mien.study.workers import Workers, choose_workers

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an image, a video or a folder")
    _add_output_options(parser)
    _add_analysis_options(parser)
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="files at a time (default: all cores)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="with --out: run on a Dask cluster")
    add_config(parser)


def _add_output_options(parser: ArgumentParser) -> None:
    parser.add_argument("--csv", action="store_true", help="CSV in place of JSON Lines")
    parser.add_argument(
        "--out", type=path, metavar="FOLDER", help="tables and a summary for each file; resumes"
    )
    parser.add_argument(
        "--spans", type=path, metavar="FILE", help="with --out: a table of conditions to compare"
    )
    parser.add_argument(
        "--parquet", action="store_true", help="with --out: frames.parquet in place of frames.csv"
    )
    parser.add_argument("--video", action="store_true", help="with --out: an annotated copy too")
    parser.add_argument(
        "--landmarks", type=int, metavar="68|468", help="columns of so many points, in 2D and 3D"
    )
    parser.add_argument("--features", action="store_true", help="columns of expression features")


def _add_analysis_options(parser: ArgumentParser) -> None:
    parser.add_argument("--fps", type=float, metavar="N", help="at most N results a second")
    parser.add_argument(
        "--baseline",
        metavar="SPAN|FILE",
        help="the face at rest: 0:10-1:00, or a video such as 'rest/{name}.mp4'",
    )
    add_face_choice(parser)
    add_bundle(parser)
    add_examples(parser)


def main(options: Namespace) -> int:
    _check(options)
    settings = _settings(options)
    faults = Faults()
    reporter = _Reporter(
        choose_workers(options.jobs, options.scheduler, options.out), options.out, faults
    )
    paths = recordings_in(options.paths, faults.add)
    if options.out:
        # Loading this takes longer than analysing a photo, so plain output does without.
        from mien.study.run import StudyRun

        study = StudyRun(options.out, settings, options.spans, with_video=options.video)
        for fault in study.run(paths, reporter.run):
            faults.add(fault)
    else:
        _print_lines(LinesJob(settings, as_csv=options.csv), paths, reporter)
    return faults.exit_status


def _check(options: Namespace) -> None:
    for option in ("video", "spans", "parquet"):
        if getattr(options, option) and not options.out:
            raise MienError(f"--{option}: add --out FOLDER, to write the results into")
    for option in ("landmarks", "features"):
        if getattr(options, option) and not (options.out or options.csv):
            raise MienError(f"--{option}: they are columns of a table; add --csv or --out FOLDER")


def _settings(options: Namespace) -> Settings:
    config = settings_from(options)
    bundle = read_bundle(config.bundle)

    folder = config.examples or default_folder()
    if config.examples:
        examples = examples_in(folder, bundle)
    else:
        examples = Lessons(folder, bundle).examples()
    if examples:
        log.info("expression is read with your %d examples in %s", len(examples.labels), folder)

    return Settings(
        bundle,
        for_files(config.analysis),
        examples,
        cropped=options.cropped,
        fps=options.fps,
        face=options.face,
        baseline=None if options.baseline is None else parse_baseline(options.baseline),
        landmarks=options.landmarks,
        features=options.features,
        parquet=options.parquet,
    )


class _Reporter:
    """Runs a job, and shows what comes of it. With `out`, its lines name finished folders there."""

    def __init__(self, workers: Workers, out: Path | None, faults: Faults) -> None:
        self._workers = workers
        self._out = out
        self._faults = faults

    def run(self, job: Job, takes: list[Take]) -> None:
        lines_fill_the_terminal = sys.stdout.isatty() and not self._out
        bar = ProgressBar(len(takes), shown=sys.stderr.isatty() and not lines_fill_the_terminal)
        outputs = self._workers.outputs(job, takes, bar.show)
        try:
            with closing(outputs):
                for output in outputs:
                    self._show(output, bar)
        finally:
            bar.clear()

    def _show(self, output: Output, bar: ProgressBar) -> None:
        if self._out or not isinstance(output, str):
            bar.clear()
        match output:
            case MienError():
                self._faults.add(output)
            case Notice(text):
                log.warning("%s", text)
            case folder if self._out:
                print(printable(str(self._out / folder)), flush=True)
            case line:
                print(line, flush=True)


def _print_lines(job: LinesJob, paths: list[str], reporter: _Reporter) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if job.table:
        print(job.table.header, flush=True)
    reporter.run(job, [job.settings.take_of(path) for path in paths])
