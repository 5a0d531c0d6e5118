"""`mien learn`: add the user's own faces, list them, or remove them."""

import logging
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mien.analysis.bundle import read_bundle
from mien.analysis.expression.labels import index_among
from mien.analysis.pipeline import Pipeline, Reading
from mien.analysis.settings import Analysis
from mien.capture.files import media_files_under
from mien.cli.settings import settings_from
from mien.cli.terminal import Faults, printable
from mien.common.errors import MienError
from mien.common.limits import MAX_EXAMPLES, MAX_FACES
from mien.deploy import layout
from mien.deploy.board.releases import BUNDLE
from mien.learning.faces import faces_in
from mien.learning.lessons import Lessons, default_folder

log = logging.getLogger(__name__)


@contextmanager
def _as_owner(of_service: bool) -> Iterator[None]:
    """The service must be able to read what is written, and root should not write in its folder."""
    if not of_service:
        yield
        return
    owner = layout.STATE.stat()
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)


def _list(lessons: Lessons) -> None:
    for id, lesson in sorted(lessons.readable(), key=lambda found: found[1].time):
        notes = [" (with pictures)"] * lessons.has_pictures(id)
        notes += [" (does not fit this bundle)"] * (lessons.usable_features(id, lesson) is None)
        head = f"{id}  {lesson.time[:10]}  {lesson.label:10}{len(lesson.features):5} faces"
        print(printable(f"{head}  {lesson.source}{''.join(notes)}"))
    if not lessons.ids():
        log.info("%s holds no lessons", lessons.folder)


def _remove(lessons: Lessons, name: str) -> None:
    """By an id, or all of one label."""
    named = [id for id, lesson in lessons.readable() if index_among((lesson.label,), name) == 0]
    for id in named or [name.lower()]:
        lessons.remove(id)
        print(f"removed {id}")


def _faces(pipeline: Pipeline, given: str, options: Namespace, faults: Faults) -> list[Reading]:
    faces: list[Reading] = []
    for path in media_files_under(given, faults.add) if os.path.isdir(given) else [given]:
        with faults.caught():
            faces += faces_in(pipeline, path, options.cropped, options.face)
        if len(faces) > MAX_EXAMPLES:
            raise MienError(f"{given}: holds more than {MAX_EXAMPLES} faces; choose fewer")
    return faces


def main(options: Namespace) -> int:
    if sum(map(bool, (options.label, options.list, options.remove))) != 1:
        raise MienError("want LABEL PATH…, or --list, or --remove ID; see `mien learn --help`")
    if options.label and not options.paths:
        raise MienError("name pictures or videos after the label: mien learn LABEL PATH…")
    config, faults = settings_from(options), Faults()
    of_service = layout.UNIT.exists() and not (options.config or config.examples)
    if of_service and os.geteuid() != 0:
        raise MienError("the examples are the service's, so use `sudo mien learn`")
    bundle = read_bundle(
        config.bundle or (layout.HOME / "current" / BUNDLE if of_service else None)
    )
    lessons = Lessons(
        layout.EXAMPLES if of_service else config.examples or default_folder(), bundle
    )
    if options.list:
        _list(lessons)
    for name in options.remove or ():
        with faults.caught(), _as_owner(of_service):
            _remove(lessons, name)
    if options.label:
        label = lessons.label_named(options.label)
        pipeline = Pipeline(bundle, Analysis(max_faces=MAX_FACES))
        for given in options.paths:
            if faces := _faces(pipeline, given, options, faults):
                features = np.array([face.features for face in faces])
                crops = [face.crop for face in faces if options.keep_pictures]
                with _as_owner(of_service):
                    id = lessons.add(label, given, features, crops)
                print(printable(f"{id}  learnt {len(faces)} faces as {label} from {given}"))
    return faults.exit_status
