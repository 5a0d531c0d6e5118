"""One file's way through the pipeline, with a study's frame rate, face and baseline."""

import json
import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any, TypedDict

from mien.analysis.anxiety.resting import RestingFaces
from mien.analysis.choice import FaceChoice
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.events import Event
from mien.analysis.records.observation import ROUNDING_S
from mien.analysis.records.result_json import SCHEMA, FileLine
from mien.capture.files import read_frames
from mien.capture.source import is_address
from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien.study.settings import BaselineSource, Settings

SHORTEST_BASELINE_S = 5.0
# Takes the share of the file that has been read.
Progress = Callable[[float], None]


class Step(TypedDict):
    """An analysed frame. One that only alerts needed is not `listed`."""

    line: FileLine
    listed: bool
    events: list[dict[str, Any]]


def _resting(pipeline: Pipeline, path: str, settings: Settings, source: BaselineSource) -> Floats:
    """The chosen face's mean sample."""
    choice = FaceChoice(settings.face or "largest")
    resting = RestingFaces()
    try:
        with closing(read_frames(source.file_for(path))) as frames:
            for frame in frames:
                if frame.t > (source.end_s or math.inf):
                    break
                if frame.t >= source.start_s and pipeline.needs(frame.t):
                    observed = pipeline.observe(frame.pixels_bgr, frame.t)
                    choice.see(pipeline.judge.step(observed).measured())
                    resting.add(observed)
    except MienError as error:
        raise MienError(f"{path}: for its baseline, {error}") from error
    readable_s = resting.duration_s(choice.tracks())
    if readable_s < SHORTEST_BASELINE_S:
        raise MienError(
            f"{path}: the baseline {source} shows {readable_s:g} s of a readable face;"
            f" want at least {SHORTEST_BASELINE_S:g} s"
        )
    return resting.mean(choice.tracks())


def _as_dicts(events: list[Event] | tuple[Event, ...]) -> list[dict[str, Any]]:
    return [asdict(event) for event in events]


def all_steps(pipeline: Pipeline, path: str, settings: Settings, done: Progress) -> Iterator[Step]:
    """As they come, with every face. The last step is repeated, unlisted, with the last ends."""
    if is_address(path):
        raise MienError("analyze takes files, not an address; for a stream use `mien run --source`")
    pipeline.close()
    if settings.baseline:
        resting = _resting(pipeline, path, settings, settings.baseline)
        pipeline.close()
        pipeline.judge.resting = resting
    last_slot = None
    for frame in read_frames(path):
        slot = math.floor((frame.t + ROUNDING_S) * settings.fps) if settings.fps else frame.index
        listed, last_slot = slot != last_slot, slot
        if settings.cropped and listed:
            result = pipeline.read_crop(frame.pixels_bgr)
        elif not settings.cropped and (listed or pipeline.needs(frame.t)):
            result = pipeline.step(frame.pixels_bgr, frame.t, frame.is_photo)
        else:
            continue
        line: FileLine = {
            "schema": SCHEMA,
            "source": path,
            "frame": frame.index,
            **result.measured(),
        }
        line["t"] = round(frame.t, 3)
        yield {"line": line, "listed": listed, "events": _as_dicts(result.events)}
        done(frame.share)
    yield {"line": line, "listed": False, "events": _as_dicts(pipeline.close())}


@contextmanager
def replayable(steps: Iterator[Step], settings: Settings) -> Iterator[Callable[[], Iterator[Step]]]:
    """Runs `steps` to their end, into a file. What it gives replays them, with the chosen face."""
    choice = settings.face and FaceChoice(settings.face)
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for step in steps:
            spool.write(json.dumps(step) + "\n")
            if choice:
                choice.see(step["line"])
        tracks = choice.tracks() if choice else None

        def replay() -> Iterator[Step]:
            spool.seek(0)
            for step in map(json.loads, spool):
                if tracks is not None:
                    faces = [face for face in step["line"]["faces"] if face["track"] in tracks]
                    step["line"]["faces"] = faces
                    step["events"] = [event for event in step["events"] if event["track"] in tracks]
                yield step

        yield replay
