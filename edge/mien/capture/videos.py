"""Decoding one video file, with the time of each frame."""

import math
from collections.abc import Iterator
from typing import BinaryIO

import cv2

from mien.capture.container import is_bare_stream, is_cut_off, is_joinable_stream
from mien.capture.frame import Frame
from mien.common.errors import MienError
from mien.common.limits import MAX_PIXELS, TOO_MANY_PIXELS

# OpenCV fails a read on each damaged packet and at the end alike, so only reading on tells which.
READS_PAST_A_FAILURE = 300
FALLBACK_FPS = 25.0
JOIN_BACK_S, JOIN_FORWARD_S = 1.0, 10.0
CAMERA_ASPECTS = (4 / 3, 16 / 9)


class _Timeline:
    """Turns a file's stamps into times that start at 0 and always rise."""

    def __init__(self, stated_fps: float, joinable: bool) -> None:
        self._period_s = 1 / (stated_fps if stated_fps > 0 else FALLBACK_FPS)
        self._longest_gap_s = JOIN_FORWARD_S if joinable else float("inf")
        self._t: float | None = None
        self._shift_s = 0.0

    def next(self, stamp_s: float) -> float:
        if self._t is None:
            self._t, self._shift_s = 0.0, -stamp_s
            return self._t
        step_s = stamp_s + self._shift_s - self._t
        if stamp_s != 0 and 0 < step_s <= self._longest_gap_s:  # 0 is OpenCV's "no stamp"
            self._t = stamp_s + self._shift_s
            return self._t
        self._t += self._period_s
        if stamp_s != 0 and abs(step_s) > JOIN_BACK_S:  # another recording was joined on here
            self._shift_s = self._t - stamp_s
        return self._t


def _stretch(capture: cv2.VideoCapture, stored_aspect: float) -> tuple[float, float]:
    """The factors in x and y that give DV, DVD and HDV square pixels."""
    width, height = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    ratio = width / height if width > 0 and height > 0 else 1.0
    # Re-encoding often leaves a false tag behind. A true one gives a camera's own shape.
    shown = stored_aspect * ratio
    if math.isclose(ratio, 1, rel_tol=0.03) or not any(
        math.isclose(shown, aspect, rel_tol=0.03) for aspect in CAMERA_ASPECTS
    ):
        return 1.0, 1.0
    return (1.0, ratio) if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 else (ratio, 1.0)


def decode_video(file: BinaryIO, threads: int) -> Iterator[Frame]:
    """A damaged video gives what it has, then raises MienError. 0 `threads` is one a core."""
    if is_bare_stream(file):
        raise MienError(
            "a bare video stream has no timestamps; wrap it at its own frame rate,"
            " as with `ffmpeg -r 30 -i FILE -c copy FILE.mp4`"
        )
    cut_off, joinable = is_cut_off(file), is_joinable_stream(file)
    file.seek(0)
    capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])  # type: ignore[call-overload]
    index, failures, damaged = 0, 0, False
    try:
        width, height = (
            capture.get(p) for p in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        )
        if width * height > MAX_PIXELS:
            raise MienError(TOO_MANY_PIXELS)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        timeline = _Timeline(capture.get(cv2.CAP_PROP_FPS), joinable)
        stretch = _stretch(capture, max(width, height) / max(min(width, height), 1))
        stated_frames = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        while failures < READS_PAST_A_FAILURE:
            ok, pixels = capture.read()
            if not ok:
                failures += 1
                continue
            damaged, failures = damaged or failures > 0, 0
            if stretch != (1, 1):
                pixels = cv2.resize(pixels, None, fx=stretch[0], fy=stretch[1])
            t = timeline.next(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            yield Frame(pixels, index, t, share=index / max(stated_frames, index + 1))
            index += 1
    finally:
        capture.release()
    if cut_off:
        raise MienError(f"the video is cut off after {index} frames; copy it again")
    if index == 0:
        raise MienError(
            "not an image or a video that mien can read; if it plays elsewhere, convert it,"
            " as with `ffmpeg -i FILE -c:v libx264 FILE.mp4`"
        )
    if damaged:
        raise MienError(f"parts of the video are damaged; {index} frames could be read")
