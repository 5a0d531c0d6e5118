"""`mien analyze`: files to JSON Lines, to CSV, or to a folder of results."""

import io
import logging
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing

from mien.analysis.bundle import read_bundle
from mien.capture.files import media_files_in
from mien.cli.options import add_bundle, add_config, add_examples, add_face_choice, path
from mien.cli.progress import ProgressBar
from mien.cli.settings import settings_from
from mien.cli.terminal import Faults
from mien.common.errors import MienError
from mien.common.limits import MAX_FACES
from mien.common.text import printable
from mien.learning.lessons import Lessons, default_folder
from mien.study.baseline import parse_baseline
from mien.study.batch import analyse_files, usable_cores
from mien.study.jobs import Job, LinesJob, Notice
from mien.study.names import is_annotated_copy
from mien.study.settings import Settings

log = logging.getLogger(__name__)
MOST_FPS = 1000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an image, a video or a folder")
    parser.add_argument("--csv", action="store_true", help="CSV in place of JSON Lines")
    parser.add_argument(
        "--out", type=path, metavar="FOLDER", help="tables and a summary for each file; resumes"
    )
    parser.add_argument("--video", action="store_true", help="with --out: an annotated copy too")
    parser.add_argument("--fps", type=float, metavar="N", help="at most N results a second")
    parser.add_argument(
        "--baseline",
        metavar="SPAN|FILE",
        help="the face at rest: 0:10-1:00, or a video such as 'rest/{name}.mp4'",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="files at a time (default: all cores)"
    )
    add_face_choice(parser)
    add_config(parser)
    add_bundle(parser)
    add_examples(parser)


def main(options: Namespace) -> int:
    _check(options)
    settings = _settings(options)
    faults = Faults()
    paths = [
        file
        for file in media_files_in(options.paths, faults.add)
        if not is_annotated_copy(file) or file in options.paths
    ]
    if options.out:
        _write_folder(paths, settings, options, faults)
    else:
        _print_lines(paths, settings, options, faults)
    return faults.exit_status


def _check(options: Namespace) -> None:
    if options.jobs is not None and options.jobs < 1:
        raise MienError("--jobs: want 1 or more")
    if options.fps is not None and not 0 < options.fps <= MOST_FPS:
        raise MienError(f"--fps: want a number above 0, and up to {MOST_FPS}")
    if options.video and not options.out:
        raise MienError("--video: add --out FOLDER, to write it into")
    if options.cropped and options.baseline is not None:
        raise MienError("--baseline: it is for anxiety, which --cropped does not measure")


def _settings(options: Namespace) -> Settings:
    config = settings_from(options)
    bundle = read_bundle(config.bundle)

    analysis = config.analysis
    if "max_faces" not in analysis.model_fields_set:  # no camera is waiting, so read a whole group
        analysis = analysis.model_copy(update={"max_faces": MAX_FACES})

    folder = config.examples or default_folder()
    examples = Lessons(folder, bundle).examples()
    if examples:
        log.info("expression is read with your %d examples in %s", len(examples.labels), folder)

    baseline = None if options.baseline is None else parse_baseline(options.baseline)
    face = options.face
    if baseline and not face:  # a baseline is one person's
        face = "largest"

    return Settings(
        bundle,
        analysis,
        examples,
        cropped=options.cropped,
        fps=options.fps,
        face=face,
        baseline=baseline,
    )


def _write_folder(paths: list[str], settings: Settings, options: Namespace, faults: Faults) -> None:
    # Loading these takes longer than analysing a photo, so plain output does without.
    from mien.study.folder import StudyFolder
    from mien.study.folder_job import FolderJob

    study = StudyFolder(options.out, settings)
    with study.opened():
        to_do, done = study.plan(paths, with_video=options.video)
        log.info("%d to analyse, %d already done", len(to_do), done)
        _run(FolderJob(settings, study, with_video=options.video), to_do, options, faults)


def _print_lines(paths: list[str], settings: Settings, options: Namespace, faults: Faults) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    job = LinesJob(settings, as_csv=options.csv)
    if job.table:
        print(job.table.header, flush=True)
    _run(job, paths, options, faults)


def _run(job: Job, paths: list[str], options: Namespace, faults: Faults) -> None:
    lines_fill_the_terminal = sys.stdout.isatty() and not options.out
    bar = ProgressBar(len(paths), shown=sys.stderr.isatty() and not lines_fill_the_terminal)
    outputs = analyse_files(job, paths, options.jobs or usable_cores(), bar.show)
    try:
        with closing(outputs):
            for output in outputs:
                if isinstance(output, str) and not options.out:
                    print(output, flush=True)
                    continue
                bar.clear()
                _report(output, faults)
    finally:
        bar.clear()


def _report(output: str | Notice | MienError, faults: Faults) -> None:
    match output:
        case MienError():
            faults.add(output)
        case Notice(text):
            log.warning("%s", text)
        case finished_folder:
            print(printable(finished_folder), flush=True)
