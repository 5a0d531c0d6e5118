"""A video's decoded pictures as a player shows them: upright, with square pixels."""

import math
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer, Type
from av.video.reformatter import VideoReformatter
from cv2.typing import MatLike

from mien.common.arrays import Pixels
from mien.common.errors import MienError

CAMERA_ASPECTS = (4 / 3, 16 / 9, 3 / 4, 9 / 16)
ASPECT_TOLERANCE = 0.03
_FLIP_X = 1
_FLIP_Y = 0
_UNKNOWN_COLOURS = (
    "its colours are stored in a way that mien cannot read; convert it,"
    " as with `ffmpeg -i FILE -vf setparams=colorspace=bt709 FILE.mp4`"
)


class _Orientation(NamedTuple):
    """What to do to a stored picture, in this order."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False


class UprightConverter:
    """Each picture keeps its own size, since that may change in the middle of a video."""

    def __init__(self, stream: av.VideoStream | av.VideoCodecContext) -> None:
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._reformatter = VideoReformatter()
        self._orientation: _Orientation | None = None

    def to_bgr(self, picture: av.VideoFrame) -> Pixels:
        if self._orientation is None:
            self._orientation = _orientation_of(picture)
            _keep_memory_for(picture)
        try:
            converted = self._reformatter.reformat(
                picture, format="bgr24", interpolation="BICUBIC", threads=1
            )
        except av.FFmpegError as error:
            raise MienError(_UNKNOWN_COLOURS) from error
        pixels: MatLike = converted.to_ndarray()
        if _is_anamorphic(picture, self._pixel_aspect):
            pixels = cv2.resize(pixels, None, fx=self._pixel_aspect, fy=1.0)
        if self._orientation.transpose:
            pixels = cv2.transpose(pixels)
        if self._orientation.flip_x:
            pixels = cv2.flip(pixels, _FLIP_X)
        if self._orientation.flip_y:
            pixels = cv2.flip(pixels, _FLIP_Y)
        return np.ascontiguousarray(pixels, np.uint8)


def _keep_memory_for(picture: av.VideoFrame) -> None:
    """Make glibc reuse the memory of converted pictures, by freeing a larger block once.

    Otherwise it asks the kernel for each one's anew, which takes as long as decoding it.
    """
    np.empty((picture.height, picture.width, 4), np.uint8)


def _orientation_of(picture: av.VideoFrame) -> _Orientation:
    """From the display matrix, since its angle alone cannot tell a mirror from a half turn."""
    # Not `picture.side_data`, which in PyAV 17 keeps the picture until garbage is collected.
    stated = SideDataContainer(picture).get(Type.DISPLAYMATRIX)  # type: ignore[call-arg]
    if stated is None:
        return _Orientation()
    matrix = np.frombuffer(bytes(stated), np.int32).reshape(3, 3)
    (x_to_x, x_to_y), (y_to_x, y_to_y) = matrix[:2, :2].tolist()
    if abs(x_to_y) > abs(x_to_x):
        return _Orientation(transpose=True, flip_x=y_to_x < 0, flip_y=x_to_y < 0)
    return _Orientation(flip_x=x_to_x < 0, flip_y=y_to_y < 0)


def _is_anamorphic(picture: av.VideoFrame, pixel_aspect: float) -> bool:
    """As DV, DVD, HDV and many recorders of CCTV are.

    Re-encoding often leaves a false tag behind. A true one gives a camera's own shape.
    """
    if math.isclose(pixel_aspect, 1, rel_tol=ASPECT_TOLERANCE):
        return False
    shown = pixel_aspect * picture.width / picture.height
    return any(math.isclose(shown, aspect, rel_tol=ASPECT_TOLERANCE) for aspect in CAMERA_ASPECTS)
