"""Whether a frame shows a face that can be used, and if not, why."""

from typing import Literal

from mien.analysis.choice import is_person
from mien.analysis.records.result_json import Code, FaceJson

Coverage = Literal["usable", "unknown", "empty"]


def is_usable(face: FaceJson) -> bool:
    """A face that is partly hidden has an expression, and still cannot be called calm."""
    return face["expression"] is not None and code_of(face) is None


def coverage_of(faces: list[FaceJson]) -> Coverage:
    people = [face for face in faces if is_person(face)]
    if not people:
        return "empty"
    return "usable" if any(map(is_usable, people)) else "unknown"


def code_of(face: FaceJson) -> Code | None:
    """What is in the way counts also where no status names it, as without a cascade."""
    if face["anxiety"] and face["anxiety"]["code"]:
        return face["anxiety"]["code"]
    if face["quality"] and face["quality"]["mouth_hidden"]:
        return "mouth_hidden"
    if face["quality"] and face["quality"]["eyes_hidden"]:
        return "eyes_hidden"
    if face["gesture"] and face["gesture"]["hand_at_face"]:
        return "hand_at_face"
    return None
