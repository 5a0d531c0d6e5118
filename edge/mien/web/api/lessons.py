"""Teaching an expression. A change is answered with words that confirm it."""

import threading

import numpy as np
from flask import Blueprint, Response, jsonify, request

from mien.learning.lessons import Lessons
from mien.web.api.camera import asked_camera

LESSON_SOURCE = "the live page"

routes = Blueprint("lessons", __name__)
_one_at_a_time = threading.Lock()


@routes.get("/lessons")
def list_lessons() -> Response:
    with _one_at_a_time:
        return jsonify(_rows(asked_camera().device.lessons))


@routes.post("/lessons")
def learn() -> Response:
    device, state = asked_camera()
    track = request.args.get("track", 0, type=int)
    label = request.args["label"]
    features = state.recent_features(track)
    with _one_at_a_time:
        device.lessons.add(label, LESSON_SOURCE, np.array(features))
    return jsonify(f"face {track} is learnt as {label}")


@routes.delete("/lessons/<lesson_id>")
def forget(lesson_id: str) -> Response:
    with _one_at_a_time:
        asked_camera().device.lessons.remove(lesson_id)
    return jsonify("the lesson is removed")


def _rows(lessons: Lessons) -> list[dict[str, object]]:
    """The newest first, so that one just taught is next to its button."""
    newest_first = sorted(lessons.readable(), key=lambda found: found[1].time, reverse=True)
    return [
        {
            "id": lesson_id,
            "label": lesson.label,
            "faces": len(lesson.features),
            "source": lesson.source,
            "time": lesson.time,
        }
        for lesson_id, lesson in newest_first
    ]
