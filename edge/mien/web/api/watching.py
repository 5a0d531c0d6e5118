"""What a camera sees now, and whether anybody is looking."""

from flask import Blueprint, Response, jsonify, request

from mien.analysis.anxiety.policy import CLEAR_LEVEL
from mien.analysis.records.observation import STATE_NAMES
from mien.learning.lessons import Lessons
from mien.web.api.camera import asked_camera
from mien.web.live_state import TIMELINE_S

routes = Blueprint("watching", __name__)


@routes.get("/about")
def about() -> Response:
    device = asked_camera().device
    return jsonify(
        device=device.name,
        labels=device.lessons.labels,
        states=STATE_NAMES,
        levels={"raise": device.raise_level, "clear": CLEAR_LEVEL},
        timeline_s=TIMELINE_S,
    )


@routes.get("/now")
def now() -> Response:
    device, state = asked_camera()
    state.audience.page_is_visible(request.args.get("page", ""))
    snapshot = state.snapshot(request.args.get("since_s", -1.0, type=float))
    return jsonify(snapshot | {"lessons_version": _lessons_version(device.lessons)})


@routes.put("/hidden-pages/<page_id>")
def hide(page_id: str) -> Response:
    asked_camera().state.audience.page_is_hidden(page_id)
    return jsonify(None)


@routes.delete("/hidden-pages/<page_id>")
def close(page_id: str) -> Response:
    asked_camera().state.audience.page_is_closed(page_id)
    return jsonify(None)


def _lessons_version(lessons: Lessons) -> str:
    """It changes with the list, whoever changed it: this page, another, or `mien learn`."""
    try:
        return str(lessons.folder.stat().st_mtime_ns)
    except OSError:
        return "none"
