"""What a camera sees now, and whether anybody is looking."""

from flask import Blueprint, Response, jsonify, request

from mien.analysis.records.observation import STATE_NAMES
from mien.learning.lessons import Lessons
from mien.web.api.camera import all_cameras, asked_camera, asked_name
from mien.web.api.corrections import with_verdicts
from mien.web.api.resting_faces import resting_rows
from mien.web.cameras import Device
from mien.web.live_state import TIMELINE_S

routes = Blueprint("watching", __name__)


@routes.get("/cameras")
def cameras() -> Response:
    rows = []
    for name in all_cameras().names:
        camera = all_cameras().running(name)
        status = camera.state.overview() if camera else "no_camera"
        rows.append({"name": name, "status": status, "is_asked": name == asked_name()})
    return jsonify(rows)


@routes.get("/about")
def about() -> Response:
    device = asked_camera().device
    return jsonify(
        device=device.name,
        labels=device.lessons.labels,
        states=STATE_NAMES,
        timeline_s=TIMELINE_S,
    )


@routes.get("/now")
def now() -> Response:
    device, state = asked_camera()
    page_id = request.args.get("page", "")
    with_picture = request.args.get("picture") != "false"
    if with_picture:
        state.audience.page_is_visible(page_id)
    else:
        state.audience.page_is_hidden(page_id)
    since_s = request.args.get("since_s", -1.0, type=float)
    snapshot = state.snapshot(since_s, with_picture=with_picture)
    snapshot["alerts"] = with_verdicts(snapshot["alerts"], device.corrections)
    return jsonify(
        **snapshot,
        judged_today=device.judged_today(),
        broker_fault=device.broker_fault(),
        versions=_versions(device),
    )


@routes.put("/hidden-pages/<page_id>")
def hide(page_id: str) -> Response:
    asked_camera().state.audience.page_is_hidden(page_id)
    return jsonify(None)


@routes.delete("/hidden-pages/<page_id>")
def close(page_id: str) -> Response:
    asked_camera().state.audience.page_is_closed(page_id)
    return jsonify(None)


def _versions(device: Device) -> dict[str, str]:
    """Each changes with its list, whoever changed that: this page, another, or `mien learn`."""
    return {
        "lessons": _lessons_version(device.lessons),
        "resting_faces": str(hash(str(resting_rows(device)))),
        "corrections": str(hash(tuple(device.corrections.listed()))),
    }


def _lessons_version(lessons: Lessons) -> str:
    try:
        return str(lessons.folder.stat().st_mtime_ns)
    except OSError:
        return "none"
