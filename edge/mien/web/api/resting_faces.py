"""Remembering a resting face. A change is answered with words that confirm it."""

from flask import Blueprint, Response, jsonify, request

from mien.web.api.camera import asked_camera
from mien.web.cameras import Device

routes = Blueprint("resting_faces", __name__)


@routes.get("/resting-faces")
def list_faces() -> Response:
    return jsonify(resting_rows(asked_camera().device))


@routes.post("/resting-faces")
def remember() -> Response:
    device = asked_camera().device
    track = request.args.get("track", 0, type=int)
    face = device.pipeline.owners.resting_face_of(track)
    device.lessons.resting.add(request.args["name"], face)
    return jsonify(f"face {track} is remembered")


@routes.delete("/resting-faces/<face_id>")
def forget(face_id: str) -> Response:
    asked_camera().device.lessons.resting.remove(face_id)
    return jsonify("the face is forgotten")


def resting_rows(device: Device) -> list[dict[str, object]]:
    """`track` is the face that mien takes for its owner, if there is one."""
    tracks = {face_id: track for track, face_id in device.pipeline.owners.recognized.items()}
    faces = device.lessons.resting.listed()
    return [face._asdict() | {"track": tracks.get(face.id)} for face in faces]
