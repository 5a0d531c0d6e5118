"""The faces in a user's pictures and videos, ready to be learnt."""

from collections import defaultdict
from contextlib import closing

from mien.analysis.choice import FaceChoice, Side
from mien.analysis.pipeline import Pipeline, Reading
from mien.capture.files import read_frames
from mien.common.errors import MienError
from mien.common.limits import MAX_EXAMPLES


def faces_in(pipeline: Pipeline, path: str, cropped: bool, side: Side | None) -> list[Reading]:
    """One for a photo, and four a second for a video."""
    pipeline.close()
    choice, found = FaceChoice(side or "largest"), defaultdict(list)
    with closing(read_frames(path)) as frames:
        for frame in (frame for frame in frames if pipeline.needs(frame.t)):
            if cropped:
                result = pipeline.read_crop(frame.pixels_bgr)
            else:
                result = pipeline.step(frame.pixels_bgr, frame.t, frame.is_photo)
            if side is None and sum(face.is_person for face in result.faces) > 1:
                raise MienError(f"{path}: shows several people; add --face largest, left or right")
            choice.see(result.measured())
            for track, reading in pipeline.readings.items():
                found[track].append(reading)
            if sum(map(len, found.values())) > MAX_EXAMPLES:
                raise MienError(f"{path}: holds more than {MAX_EXAMPLES} faces; use a shorter clip")
    if not (faces := [reading for track in sorted(choice.tracks()) for reading in found[track]]):
        raise MienError(f"{path}: no readable face; it must be near, lit and turned to the camera")
    return faces
