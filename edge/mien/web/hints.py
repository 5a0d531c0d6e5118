"""Advice for whoever aims the camera."""

from mien.analysis.records.results import Face, Result
from mien.common.arrays import Pixels

DARK_LEVEL = 40
# Faces are read from 40 pixels, and more steadily with some to spare.
COMFORTABLE_PX = 56
_TOO_FAR = "Too far: move the camera closer, or raise camera.width."
_TOO_DARK = "Too dark: add light from the front, and keep windows out of the background."
_BY_CODE = {
    "too_small": _TOO_FAR,
    "too_dark": _TOO_DARK,
    "turned_away": "Turned away: put the camera at eye level, where people tend to look.",
    "still_image": "A portrait is in view. It counts as nobody.",
}


def _hint(face: Face, size: tuple[int, int]) -> str | None:
    x, y, width, height = face.box
    if face.anxiety and face.anxiety.code:
        return _BY_CODE[face.anxiety.code]
    if min(x, y, size[0] - x - width, size[1] - y - height) <= 0:
        return "A face is cut off by the edge: turn the camera toward it."
    if width < COMFORTABLE_PX:
        return _TOO_FAR
    if face.anxiety and face.anxiety.status == "calibrating":
        return "Learning this face at rest. It takes about ten calm seconds."
    return None


def hints(pixels: Pixels, result: Result) -> list[str]:
    if result.faces:
        return [*dict.fromkeys(filter(None, (_hint(face, result.size) for face in result.faces)))]
    if pixels[::8, ::8].mean() < DARK_LEVEL:
        return [_TOO_DARK]
    return ["No face in view. Come closer, or set camera.rotate if the picture is not upright."]
