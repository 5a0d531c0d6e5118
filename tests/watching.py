"""Showing pictures to the face code, with no bundle, and ways to stage them."""

import cv2
import numpy as np

from mien.analysis.imaging.crop import CropFormat
from mien.analysis.observing.seeing import FaceObserver
from mien.analysis.settings import Analysis

WALL_LEVEL = 235


class Watcher:
    """A FaceObserver with a clock, which is shown four pictures a second."""

    def __init__(self, max_faces=4, **options):
        self.observer = FaceObserver(CropFormat(), Analysis(max_faces=max_faces), **options)
        self.t = 0.0

    def watch(self, pictures, every_s=0.25):
        """The faces of each picture."""
        seen = []
        for picture in pictures:
            seen.append(self.observer.see(picture, self.t).faces)
            self.t += every_s
        return seen

    def watch_nobody(self, like, duration_s):
        self.watch([wall(like)] * duration_s, every_s=1.0)


def tracks_in(seen):
    return {face.track for faces in seen for face in faces}


def wall(like):
    return np.full_like(like, WALL_LEVEL)


def scaled(picture, scale):
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def pasted(picture, background, left, top):
    height, width = picture.shape[:2]
    background = background.copy()
    background[top : top + height, left : left + width] = picture
    return background


def turned(picture, quarter_turns):
    """Clockwise."""
    return np.ascontiguousarray(np.rot90(picture, -quarter_turns))


def noisy(picture, deviation, rng):
    noise = deviation * rng.standard_normal((*picture.shape[:2], 1), np.float32)
    return (picture + noise).clip(0, 255).astype(np.uint8)
