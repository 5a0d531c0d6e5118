"""`mien learn`: add the user's own faces, list them, or remove them."""

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from mien.analysis.bundle import Bundle, read_bundle
from mien.analysis.expression.labels import index_among
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.frames import Reading
from mien.analysis.settings import Analysis
from mien.capture.files import media_files_in
from mien.cli.options import add_bundle, add_config, add_examples, add_face_choice
from mien.cli.settings import settings_from
from mien.cli.terminal import Faults
from mien.common.errors import MienError
from mien.common.limits import MAX_EXAMPLES, MAX_FACES
from mien.common.text import counted, printable
from mien.deploy import layout
from mien.learning.faces import FaceCollector
from mien.learning.lessons import Faces, Lessons, default_folder

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("label", nargs="?", metavar="LABEL", help="such as neutral or happiness")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="an image, a video or a folder")
    parser.add_argument(
        "--keep-pictures", action="store_true", help="keep the face crops, to outlive new networks"
    )
    parser.add_argument("--list", action="store_true", help="show what was learnt")
    parser.add_argument("--remove", nargs="+", metavar="ID", help="a lesson's id, or a label")
    add_config(parser)
    add_bundle(parser)
    add_examples(parser)
    add_face_choice(parser)


def main(options: Namespace) -> int:
    _check_usage(options)
    config = settings_from(options)
    is_for_service = layout.UNIT.exists() and not (options.config or config.examples)
    if is_for_service:
        if os.geteuid() != 0:
            raise MienError("the examples are the service's, so use `sudo mien learn`")
        bundle = read_bundle(config.bundle or layout.CURRENT_BUNDLE)
        lessons = Lessons(layout.EXAMPLES, bundle)
    else:
        bundle = read_bundle(config.bundle)
        lessons = Lessons(config.examples or default_folder(), bundle)
    as_owner = _as_the_service if is_for_service else nullcontext

    faults = Faults()
    if options.list:
        _list(lessons)
    elif options.remove:
        for name in options.remove:
            with faults.caught(), as_owner():
                _remove(lessons, name)
    else:
        label = lessons.label_named(options.label)
        groups = _collect(bundle, options, faults)
        with as_owner():
            _teach(lessons, label, groups)
    return faults.exit_status


def _check_usage(options: Namespace) -> None:
    actions = [action for action in (options.label, options.list, options.remove) if action]
    if len(actions) != 1:
        raise MienError("want LABEL PATH…, or --list, or --remove ID; see `mien learn --help`")
    if options.label and not options.paths:
        raise MienError("name pictures or videos after the label: mien learn LABEL PATH…")


@contextmanager
def _as_the_service() -> Iterator[None]:
    """The service must be able to read what is written, and root should not write in its folder."""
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
        date, _, _ = lesson.time.partition("T")
        line = f"{id}  {date}  {lesson.label:10}{len(lesson.features):5} faces  {lesson.source}"
        if lessons.has_pictures(id):
            line += " (with pictures)"
        if lessons.usable_features(id, lesson) is None:
            line += " (does not fit this bundle)"
        elif lessons.migration_for(lesson) and not lessons.has_pictures(id):
            line += " (carried over from older networks)"
        print(printable(line))
    if not lessons.ids():
        log.info("%s holds no lessons", lessons.folder)


def _remove(lessons: Lessons, name: str) -> None:
    """Every lesson with this label, or else the one with this id."""
    labelled = [id for id, lesson in lessons.readable() if _is_called(lesson.label, name)]
    for id in labelled:
        lessons.delete(id)
        print(printable(f"removed {id}"))
    if not labelled:
        lessons.remove(name.lower())
        print(printable(f"removed {name.lower()}"))


def _is_called(label: str, name: str) -> bool:
    return index_among((label,), name) is not None


def _collect(bundle: Bundle, options: Namespace, faults: Faults) -> list[Faces]:
    """A group of faces for each path that has any."""
    pipeline = Pipeline(bundle, Analysis(max_faces=MAX_FACES))
    collector = FaceCollector(pipeline, options.face, cropped=options.cropped)
    groups = []
    room = MAX_EXAMPLES
    for given in options.paths:
        readings: list[Reading] = []
        for path in media_files_in([given], faults.add):
            with faults.caught():
                readings += collector.faces_in(path)
            if len(readings) > room:
                raise MienError(f"{given}: that makes more than {MAX_EXAMPLES} faces; choose fewer")
        if readings:
            room -= len(readings)
            features = np.array([reading.features for reading in readings])
            crops = [reading.crop for reading in readings] if options.keep_pictures else []
            groups.append(Faces(given, features, crops))
    return groups


def _teach(lessons: Lessons, label: str, groups: list[Faces]) -> None:
    for id, group in zip(lessons.teach(label, groups), groups, strict=True):
        faces = counted(len(group.features), "face")
        print(printable(f"{id}  learnt {faces} as {label} from {group.source}"))
