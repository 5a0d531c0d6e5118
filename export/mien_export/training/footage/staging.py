"""Staging a studio's picture anew: with something in front of the face, and in a made-up room."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mien.analysis.records.frames import SeenFrame
from mien.analysis.records.head import Box
from mien.common.arrays import Pixels
from mien_export.datasets.covers import Cover, Kind, random_cover
from mien_export.datasets.rooms import Room, random_room

MOUTH_COVERS: tuple[Kind, ...] = ("mask", "hand", "mask", "cup")
SPECTACLES_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Staging:
    room: Room
    cover: Cover | None = None

    def film(self, picture_bgr: Pixels, box: Box | None, rng: np.random.Generator) -> Pixels:
        """`box` is where the face is in the picture, if that is known."""
        if self.cover and box:
            picture_bgr = self.cover(picture_bgr, box)
        return self.room.film(picture_bgr, rng)


def random_staging(number: int, rng: np.random.Generator) -> Staging:
    """Of every six numbers from 1, the third hides the eyes and the sixth the mouth."""
    room = random_room(rng)
    if number % 6 == 3:
        return Staging(room, random_cover("sunglasses", rng))
    if number % 6 == 0:
        return Staging(room, random_cover(MOUTH_COVERS[rng.integers(len(MOUTH_COVERS))], rng))
    if rng.random() < SPECTACLES_SHARE:
        return Staging(room, random_cover("spectacles", rng))
    return Staging(room)


def first_box(frame: SeenFrame) -> Box | None:
    return frame.faces[0].box if frame.faces else None


def boxes_in(frames: Sequence[SeenFrame]) -> list[Box | None]:
    """One for each frame of a video. A frame with no face has the box of the next that has one."""
    boxes: list[Box | None] = []
    following = None
    for frame in reversed(frames):
        following = first_box(frame) or following
        boxes.append(following)
    return boxes[::-1]
