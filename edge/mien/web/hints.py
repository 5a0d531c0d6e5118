"""Advice for whoever aims the camera: why a face cannot be read, and what to change."""

from mien.analysis.records.result_json import Code
from mien.analysis.records.results import Face, Result
from mien.common.arrays import Pixels
from mien.common.control import BlindSpot

DARK_LEVEL = 40
# Faces are read from 40 pixels, and more steadily with some to spare.
COMFORTABLE_WIDTH_PX = 56

_TOO_FAR = "Too far: move the camera closer, or raise camera.width."
_TOO_DARK = "Too dark: add light from the front, and keep windows out of the background."
_CUT_OFF = "The face is cut off by the edge: turn the camera toward it."
_WATCHING = "Watching. A first score comes after two seconds, once a face has moved."
_NO_FACE = "No face in view. Come closer, or set camera.rotate if the picture is not upright."
_CROWDED = "Somebody in view is not watched: raise analysis.max_faces."
_HALF_SEEN = "mien can still raise an alert, but cannot tell calm."
HINTS_BY_CODE: dict[Code, str] = {
    "too_small": _TOO_FAR,
    "too_dark": _TOO_DARK,
    "too_bright": "Too bright: turn the lamp or the sunlight away from the face.",
    "too_noisy": "Too grainy: add light from the front, so that the camera needs less gain.",
    "too_blurred": "Too blurred: clean and focus the lens. If only motion blurs, add light.",
    "covered": "Both the eyes and the mouth are covered, or outside the picture.",
    "mouth_hidden": f"The mouth is hidden. {_HALF_SEEN}",
    "eyes_hidden": f"The eyes are hidden. {_HALF_SEEN}",
    "hand_at_face": f"A hand is at the face. {_HALF_SEEN}",
    "turned_away": "Turned away: put the camera at eye level, where people tend to look.",
    "still_image": "A portrait is in view. It counts as nobody.",
    "frozen": "The picture of this face has stopped.",
}
# For each cause that the history gives to a time in which mien could not tell.
REMEDIES: dict[str, str] = {
    **{str(code): hint for code, hint in HINTS_BY_CODE.items()},
    "calibrating": "People pass too quickly: aim the camera at a place where they sit or stand.",
    "out_of_view": "Faces leave the picture: aim the camera at a place where people sit or stand.",
    "crowded": _CROWDED,
    "no_cascade": "This bundle does not judge anxiety.",
}


def hints(pixels: Pixels, result: Result, blind_spot: BlindSpot | None = None) -> list[str]:
    about_faces = _hints_about_faces(pixels, result)
    return [_CROWDED, *about_faces] if blind_spot == "crowded" else about_faces


def advice(pixels: Pixels, result: Result, blind_spot: BlindSpot | None = None) -> list[str]:
    """Only what the user should change, with no word on whose face it is about."""
    found = [_hint(face, result.size) for face in result.people] or [_hint_without_face(pixels)]
    if blind_spot == "crowded":
        found.insert(0, _CROWDED)
    return [hint for hint in dict.fromkeys(found) if hint and hint != _WATCHING]


def code_of(face: Face) -> Code | None:
    """Why it is not read whole. A bundle with no cascade gives no code for a hidden part."""
    if face.anxiety:
        return face.anxiety.code
    if face.quality and face.quality.mouth_hidden:
        return "mouth_hidden"
    if face.quality and face.quality.eyes_hidden:
        return "eyes_hidden"
    return None


def _hint_without_face(pixels: Pixels) -> str:
    is_dark = pixels[::8, ::8].mean() < DARK_LEVEL
    return _TOO_DARK if is_dark else _NO_FACE


def _hints_about_faces(pixels: Pixels, result: Result) -> list[str]:
    """With several faces in view, each hint says which of them it is about."""
    if not result.faces:
        return [_hint_without_face(pixels)]
    tracks_by_hint: dict[str, list[int]] = {}
    for face in sorted(result.faces, key=lambda face: face.track):
        hint = _hint(face, result.size)
        if hint:
            tracks_by_hint.setdefault(hint, []).append(face.track)
    if len(result.faces) == 1:
        return list(tracks_by_hint)
    return [f"{_named(tracks)} · {hint}" for hint, tracks in tracks_by_hint.items()]


def _named(tracks: list[int]) -> str:
    noun = "Face" if len(tracks) == 1 else "Faces"
    return f"{noun} {', '.join(map(str, tracks))}"


def _hint(face: Face, frame_size: tuple[int, int]) -> str | None:
    _, _, width_px, _ = face.box
    if code := code_of(face):
        return HINTS_BY_CODE[code]
    if _touches_edge(face, frame_size):
        return _CUT_OFF
    if width_px < COMFORTABLE_WIDTH_PX:
        return _TOO_FAR
    if face.anxiety and face.anxiety.status == "calibrating":
        return _WATCHING
    return None


def _touches_edge(face: Face, frame_size: tuple[int, int]) -> bool:
    left, top, width, height = face.box
    frame_width, frame_height = frame_size
    return left <= 0 or top <= 0 or left + width >= frame_width or top + height >= frame_height
