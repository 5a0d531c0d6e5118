"""A copy of a recording with its results drawn in, and without its sound."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from mien.analysis.judging import CAMERA_LOST_S
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.result_json import FaceJson, FileLine
from mien.capture.files import read_frames
from mien.capture.timeline import span_text
from mien.common.arrays import Pixels
from mien.study.names import ANNOTATED_VIDEO, annotated_photo

SHORTEST_LONG_SIDE_PX = 640
LONGEST_SIDE_PX = 1280
MOST_FPS = 30
_MS_A_SECOND = 1000
# With no B-frames, each frame keeps its own time across a gap.
_ENCODER_OPTIONS = {"preset": "superfast", "crf": "23", "bf": "0"}

_STATUS_BGR = {"calm": (78, 121, 24), "elevated": (0, 93, 168), "alert": (40, 40, 198)}
_OTHER_BGR = (112, 101, 92)
_TEXT_BGR = (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.5
_CAPTION_HEIGHT_PX = 20
_CAPTION_MARGIN_PX = 4
_BOX_LINE_PX = 2

_Size = tuple[int, int]


def write_annotated_photos(source: str, lines: Iterable[FileLine], folder: Path) -> None:
    """One for each page."""
    for page, (frame, line) in enumerate(zip(read_frames(source), lines, strict=True), start=1):
        picture = _drawn(frame.pixels_bgr, line, _size_for(frame.pixels_bgr))
        _, jpeg = cv2.imencode(".jpg", picture)
        (folder / annotated_photo(page)).write_bytes(jpeg.tobytes())


def write_annotated_video(source: str, lines: Iterable[FileLine], folder: Path) -> None:
    """Each moment has the same time in it as in the recording."""
    import av  # it takes time and memory, which a study of photos need not pay

    with (folder / ANNOTATED_VIDEO).open("wb") as file, av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", MOST_FPS, _ENCODER_OPTIONS)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.time_base = Fraction(1, _MS_A_SECOND)
        last_ms = -1
        for t, picture in _annotated_pictures(source, lines):
            if last_ms < 0:
                stream.height, stream.width = picture.shape[:2]
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            last_ms = max(round(t * _MS_A_SECOND), last_ms + 1)
            frame.pts = last_ms
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def _annotated_pictures(source: str, lines: Iterable[FileLine]) -> Iterator[tuple[float, Pixels]]:
    """All of one size. A card fills a long gap, where a player would hold the last face still."""
    size = None
    last_t = None
    for t, pixels, line in _frames_with_lines(source, lines):
        size = size or _size_for(pixels)
        if last_t is None and t > 0:
            yield 0.0, _card(f"no frames {span_text(0, t)}", size)
        elif last_t is not None and t - last_t >= CAMERA_LOST_S:
            yield last_t + GRID_S, _card(f"no frames {span_text(last_t, t)}", size)
        yield t, _drawn(pixels, line, size)
        last_t = t


def _frames_with_lines(
    source: str, lines: Iterable[FileLine]
) -> Iterator[tuple[float, Pixels, FileLine]]:
    """At most MOST_FPS a second, each with the latest result."""
    last_slot = None

    def is_wanted(t: float) -> bool:
        return round(t * MOST_FPS) != last_slot

    lines = iter(lines)
    line = next(lines)
    next_line = next(lines, None)
    # Its warnings were given when it was analysed.
    for frame in read_frames(source, wanted=is_wanted, warn=lambda _: None):
        last_slot = round(frame.t * MOST_FPS)
        while next_line and next_line["frame"] <= frame.index:
            line = next_line
            next_line = next(lines, None)
        yield frame.t, frame.pixels_bgr, line


def _size_for(pixels: Pixels) -> _Size:
    """Large enough for captions, with even sides, as H.264 needs."""
    height, width = pixels.shape[:2]
    long_side = max(width, height)
    scale = min(max(long_side, SHORTEST_LONG_SIDE_PX), LONGEST_SIDE_PX) / long_side
    return _even(scale * width), _even(scale * height)


def _even(length_px: float) -> int:
    return max(2, 2 * round(length_px / 2))


def _card(words: str, size: _Size) -> Pixels:
    width, height = size
    card = np.zeros((height, width, 3), np.uint8)
    _draw_captions(card, [words], (0, height // 2), _OTHER_BGR)
    return card


def _drawn(pixels: Pixels, line: FileLine, size: _Size) -> Pixels:
    """A frame of another shape than `size` is fitted in between black bars."""
    width, height = size
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    fitted_width = min(_even(scale * pixels.shape[1]), width)
    fitted_height = min(_even(scale * pixels.shape[0]), height)
    left = (width - fitted_width) // 2
    top = (height - fitted_height) // 2
    picture = np.zeros((height, width, 3), np.uint8)
    picture[top : top + fitted_height, left : left + fitted_width] = cv2.resize(
        pixels, (fitted_width, fitted_height), interpolation=cv2.INTER_AREA
    )
    for face in line["faces"]:
        x, y, box_width, box_height = (round(scale * value) for value in face["box"])
        colour = _colour_of(face)
        cv2.rectangle(picture, (left + x, top + y, box_width, box_height), colour, _BOX_LINE_PX)
        _draw_captions(picture, _captions(face), (left + x, top + y + box_height), colour)
    return picture


def _colour_of(face: FaceJson) -> tuple[int, int, int]:
    status = face["anxiety"]["status"] if face["anxiety"] else ""
    return _STATUS_BGR.get(status, _OTHER_BGR)


def _captions(face: FaceJson) -> list[str]:
    label = face["expression"]["label"] if face["expression"] else ""
    captions = [f"{face['track']} {label}".strip()]
    anxiety = face["anxiety"]
    if anxiety:
        score = "" if anxiety["score"] is None else f" {anxiety['score']:.2f}"
        captions.append((anxiety["code"] or anxiety["status"]) + score)
        if anxiety["reason"]:
            captions.append(anxiety["reason"])
    return captions


def _draw_captions(
    picture: Pixels, captions: list[str], corner: tuple[int, int], colour: tuple[int, int, int]
) -> None:
    """One below another from the upper left `corner`, moved as far as keeps them in the picture."""
    height, width = picture.shape[:2]
    x, y = corner
    top = min(y, height - _CAPTION_HEIGHT_PX * len(captions))
    for caption in captions:
        (text_width, _), _ = cv2.getTextSize(caption, _FONT, _FONT_SCALE, 1)
        caption_width = text_width + 2 * _CAPTION_MARGIN_PX
        left = max(0, min(x, width - caption_width))
        cv2.rectangle(picture, (left, top, caption_width, _CAPTION_HEIGHT_PX), colour, cv2.FILLED)
        top += _CAPTION_HEIGHT_PX
        origin = (left + _CAPTION_MARGIN_PX, top - _CAPTION_MARGIN_PX - 1)
        cv2.putText(picture, caption, origin, _FONT, _FONT_SCALE, _TEXT_BGR, 1, cv2.LINE_AA)
