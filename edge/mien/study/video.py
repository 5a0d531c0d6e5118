"""A copy of a recording with its results drawn in, and without its sound."""

import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2

from mien.analysis.records.result_json import FaceJson, FileLine
from mien.capture.files import read_frames
from mien.capture.frame import Frame
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.study.recording import Step

ANNOTATED = "annotated"
LONGER_SIDE_PX = (640, 1280)
MOST_FPS = 30
_BGR = {"calm": (78, 121, 24), "elevated": (0, 93, 168), "alert": (40, 40, 198)}
_OTHER_BGR, _WHITE = (112, 101, 92), (255, 255, 255)
_FONT = (cv2.FONT_HERSHEY_SIMPLEX, 0.5)
_LINE_PX = 20


def _captions(face: FaceJson) -> list[str]:
    lines = [f"{face['track']} {face['expression']['label'] if face['expression'] else ''}"]
    if anxiety := face["anxiety"]:
        score = "" if anxiety["score"] is None else f" {anxiety['score']:.2f}"
        lines += [(anxiety["code"] or anxiety["status"]) + score, anxiety["reason"] or ""]
    return [line.strip() for line in lines if line]


def _drawn(pixels: Pixels, line: FileLine, size: tuple[int, int]) -> Pixels:
    picture: Pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype("u1")
    scales = [size[0] / pixels.shape[1], size[1] / pixels.shape[0]] * 2
    for face in line["faces"]:
        x, y, width, height = (round(v * s) for v, s in zip(face["box"], scales, strict=True))
        colour = _BGR.get(face["anxiety"]["status"] if face["anxiety"] else "", _OTHER_BGR)
        cv2.rectangle(picture, (x, y, width, height), colour, 2)
        captions = _captions(face)
        top = min(y + height, size[1] - _LINE_PX * len(captions))
        for row, caption in enumerate(captions):
            text_px = cv2.getTextSize(caption, *_FONT, 1)[0][0] + 8
            left, above = max(0, min(x, size[0] - text_px)), top + row * _LINE_PX
            cv2.rectangle(picture, (left, above, text_px, _LINE_PX), colour, cv2.FILLED)
            cv2.putText(picture, caption, (left + 4, above + 15), *_FONT, _WHITE, 1, cv2.LINE_AA)
    return picture


def _size_for(pixels: Pixels) -> tuple[int, int]:
    longer_px = max(pixels.shape[:2])
    scale = min(max(longer_px, LONGER_SIDE_PX[0]), LONGER_SIDE_PX[1]) / longer_px
    height, width = (max(2, 2 * round(scale * side / 2)) for side in pixels.shape[:2])
    return width, height


def _at_a_steady_rate(
    frames: Iterator[Frame], steps: Iterable[Step], fps: float
) -> Iterator[tuple[Pixels, FileLine]]:
    """Repeats and drops frames, so that a moment has the same time as in the recording."""
    lines, written = (step["line"] for step in steps), 0
    line, ahead = next(lines), next(lines, None)
    for frame, following in itertools.pairwise(itertools.chain(frames, [None])):
        assert frame
        while ahead and ahead["frame"] <= frame.index:
            line, ahead = ahead, next(lines, None)
        due = round(following.t * fps) if following else written + 1
        yield from itertools.repeat((frame.pixels_bgr, line), due - written)
        written = max(written, due)


def write_annotated(source: str, steps: Iterable[Step], mean_fps: float, folder: Path) -> None:
    frames = read_frames(source)
    first = next(frames)
    size = _size_for(first.pixels_bgr)
    if first.is_photo:
        picture = _drawn(first.pixels_bgr, next(iter(steps))["line"], size)
        (folder / f"{ANNOTATED}.jpg").write_bytes(cv2.imencode(".jpg", picture)[1].tobytes())
        return
    fps, count = min(max(round(mean_fps), 1), MOST_FPS), 0
    # Under a plain name, since OpenCV takes some names for patterns, and crashes on others.
    with tempfile.TemporaryDirectory(prefix="mien-") as plain:
        path = str(Path(plain, f"{ANNOTATED}.mp4"))
        writer = cv2.VideoWriter(path, cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
        for pixels, line in _at_a_steady_rate(itertools.chain([first], frames), steps, fps):
            writer.write(_drawn(pixels, line, size))
            count += 1
        writer.release()
        if cv2.VideoCapture(path).get(cv2.CAP_PROP_FRAME_COUNT) != count:  # OpenCV does not say
            raise MienError(f"{source}: its annotated video cannot be written; is {plain} full?")
        shutil.move(path, folder)
