"""`mien analyze`: files to JSON Lines, to CSV, or to a folder of results."""

import io
import logging
import os
import sys
from argparse import Namespace

from mien.analysis.bundle import read_bundle
from mien.analysis.choice import Side
from mien.capture.files import media_files_under
from mien.cli.progress import progress_bar
from mien.cli.settings import settings_from
from mien.cli.terminal import Faults, printable
from mien.common.errors import MienError
from mien.common.limits import MAX_FACES
from mien.learning.lessons import Lessons, default_folder
from mien.study.batch import Job, analyse_files, usable_cores
from mien.study.folder import StudyFolder, is_annotated_copy
from mien.study.jobs import FolderJob, LinesJob
from mien.study.settings import Settings, parse_baseline

log = logging.getLogger(__name__)


def _check(options: Namespace) -> None:
    if options.jobs is not None and options.jobs < 1:
        raise MienError("--jobs: want 1 or more")
    if options.fps is not None and not 0 < options.fps <= 1000:
        raise MienError("--fps: want a number above 0, and up to 1000")
    if options.video and not options.out:
        raise MienError("--video: add --out FOLDER, to write it into")
    if options.cropped and options.baseline is not None:
        raise MienError("--baseline: it is for anxiety, which --cropped does not measure")


def _settings(options: Namespace) -> Settings:
    config = settings_from(options)
    analysis, bundle = config.analysis, read_bundle(config.bundle)
    if "max_faces" not in analysis.model_fields_set:  # no camera is waiting, so read a whole group
        analysis = analysis.model_copy(update={"max_faces": MAX_FACES})
    examples = Lessons(folder := config.examples or default_folder(), bundle).examples()
    if examples:
        log.info("expression is read with your %d examples in %s", len(examples.labels), folder)
    baseline = None if options.baseline is None else parse_baseline(options.baseline)
    face: Side | None = options.face or ("largest" if baseline else None)
    return Settings(bundle, analysis, examples, options.cropped, options.fps, face, baseline)


def _run(job: Job, paths: list[str], options: Namespace, faults: Faults) -> None:
    with_bar = sys.stderr.isatty() and bool(options.out or not sys.stdout.isatty())
    with progress_bar(len(paths), with_bar) as bar:
        for output in analyse_files(job, paths, options.jobs or usable_cores(), bar.show):
            if isinstance(output, MienError):
                bar.clear()
                faults.add(output)
            elif options.out:
                bar.clear()
                print(printable(output), flush=True)
            else:
                print(output, flush=True)


def main(options: Namespace) -> int:
    _check(options)
    settings, faults, paths = _settings(options), Faults(), []
    for given in options.paths:
        if os.path.isdir(given):
            paths += [p for p in media_files_under(given, faults.add) if not is_annotated_copy(p)]
        else:
            paths.append(given)
    if options.out:
        study = StudyFolder(options.out, settings)
        with study.opened():
            wanted = {study.place_of(path): path for path in paths}.values()
            to_do = [path for path in wanted if not study.is_done(path, options.video)]
            log.info("%d to analyse, %d already done", len(to_do), len(wanted) - len(to_do))
            _run(FolderJob(settings, study, options.video), to_do, options, faults)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        job = LinesJob(settings, options.csv)
        for line in job.header():
            print(line, flush=True)
        _run(job, paths, options, faults)
    return faults.exit_status
