"""`mien learn`: add the user's own faces, list them, or remove them."""

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np

from mien.analysis.bundle import Bundle, read_bundle
from mien.analysis.expression.labels import index_among
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.frames import Reading
from mien.analysis.settings import Analysis
from mien.capture.files import media_files_in
from mien.cli.options import add_bundle, add_config, add_examples, add_face_choice
from mien.cli.owner import as_owner_of
from mien.cli.settings import means_the_service, settings_from
from mien.cli.terminal import Faults
from mien.common.errors import MienError
from mien.common.limits import MAX_EXAMPLES, MAX_FACES
from mien.common.text import counted, printable
from mien.deploy import layout
from mien.learning.faces import FaceCollector
from mien.learning.lessons import Faces, Lessons, default_folder
from mien.learning.resting import checked_name

log = logging.getLogger(__name__)

# Within it, files are written as the folder's owner. The user's own are read outside it.
_AsOwner = Callable[[], AbstractContextManager[None]]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("label", nargs="?", metavar="LABEL", help="such as neutral or happiness")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="an image, a video or a folder")
    parser.add_argument(
        "--keep-pictures", action="store_true", help="keep the face crops, to outlive new networks"
    )
    parser.add_argument(
        "--resting", nargs=2, metavar=("NAME", "VIDEO"), help="remember your own face at rest"
    )
    parser.add_argument("--list", action="store_true", help="show what was learnt")
    parser.add_argument("--remove", nargs="+", metavar="ID", help="an id, a label or a name")
    add_config(parser)
    add_bundle(parser)
    add_examples(parser)
    add_face_choice(parser)


def main(options: Namespace) -> int:
    _check_usage(options)
    config = settings_from(options)
    if means_the_service(options) and not config.examples:
        if os.geteuid() != 0:
            raise MienError("the examples are the service's, so use `sudo mien learn`")
        bundle = read_bundle(config.bundle or layout.CURRENT_BUNDLE)
        lessons = Lessons(layout.EXAMPLES, bundle)
        as_owner: _AsOwner = partial(as_owner_of, layout.STATE)
    else:
        bundle = read_bundle(config.bundle)
        lessons = Lessons(config.examples or default_folder(), bundle)
        as_owner = nullcontext

    faults = Faults()
    if options.list:
        _list(lessons)
    elif options.resting:
        name, video = options.resting
        _remember(lessons, _collector(bundle, options), name, video, as_owner=as_owner)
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
    actions = [options.label, options.resting, options.list, options.remove]
    if sum(map(bool, actions)) != 1:
        raise MienError(
            "want LABEL PATH…, --resting NAME VIDEO, --list or --remove ID; see `mien learn --help`"
        )
    if options.resting and (options.cropped or options.keep_pictures):
        raise MienError("--resting takes a camera's video, and keeps no picture; give it alone")
    if options.label and not options.paths:
        raise MienError("name pictures or videos after the label: mien learn LABEL PATH…")


def _list(lessons: Lessons) -> None:
    _list_lessons(lessons)
    _list_resting_faces(lessons)
    if not (lessons.ids() or lessons.resting.listed()):
        log.info("%s holds no lessons", lessons.folder)


def _list_lessons(lessons: Lessons) -> None:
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


def _list_resting_faces(lessons: Lessons) -> None:
    for id, name, time, is_used in reversed(lessons.resting.listed()):
        if time is None:
            print(printable(f"{id}  a damaged resting face"))
            continue
        date, _, _ = time.partition("T")
        note = "" if is_used else " (does not fit this bundle)"
        print(printable(f"{id}  {date}  resting face of {name}{note}"))


def _remember(
    lessons: Lessons, collector: FaceCollector, name: str, video: str, *, as_owner: _AsOwner
) -> None:
    name = checked_name(name)
    face = collector.resting_face_in(video)
    with as_owner():
        id = lessons.resting.add(name, face)
    print(printable(f"{id}  remembered the resting face of {name}"))


def _remove(lessons: Lessons, name: str) -> None:
    """Every lesson with this label or id, or every resting face with this name or id."""
    labelled = [id for id, lesson in lessons.readable() if _is_called(lesson.label, name)]
    resting = lessons.resting.ids_called(name)
    if labelled and resting:
        raise MienError(f"{name!r} is a label and a name; give the ids from `mien learn --list`")
    remove = lessons.resting.remove if resting else lessons.remove
    for id in resting or labelled or [name.lower()]:
        remove(id)
        print(printable(f"removed {id}"))


def _is_called(label: str, name: str) -> bool:
    return index_among((label,), name) is not None


def _collector(bundle: Bundle, options: Namespace) -> FaceCollector:
    pipeline = Pipeline(bundle, Analysis(max_faces=MAX_FACES), recorded=True)
    return FaceCollector(pipeline, options.face, cropped=options.cropped)


def _collect(bundle: Bundle, options: Namespace, faults: Faults) -> list[Faces]:
    """A group of faces for each path that has any."""
    collector = _collector(bundle, options)
    groups = []
    room = MAX_EXAMPLES
    for given in dict.fromkeys(options.paths):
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
