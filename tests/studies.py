"""Running a study inside the test's own process, which saves a second of start-up each time."""

import csv

from mien.analysis.settings import Analysis
from mien.study.batch import analyse_files
from mien.study.folder import StudyFolder
from mien.study.folder_job import FolderJob
from mien.study.settings import Settings


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def study(bundle, paths, out, *, with_video=False, **settings):
    """Returns the paths that were analysed, and everything that the job gave."""
    settings = Settings(bundle, Analysis(), **settings)
    folder = StudyFolder(out, settings)
    with folder.opened():
        to_do, _ = folder.plan(map(str, paths), with_video=with_video)
        job = FolderJob(settings, folder, with_video=with_video)
        return to_do, list(analyse_files(job, to_do, cores=1, show=lambda files_done: None))
