"""The requests that the live page makes. `serving.py` lets none through without the token."""

import threading
from dataclasses import dataclass

import numpy as np
from flask import Flask, Response, abort, jsonify, request

from mien.analysis.anxiety.policy import CLEAR_LEVEL
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.observation import STATE_NAMES
from mien.common.control import COMMANDS, CommandQueue
from mien.common.errors import MienError
from mien.learning.lessons import Lessons
from mien.web.live_state import TIMELINE_S, LiveState

LESSON_SOURCE = "the live page"


@dataclass(frozen=True)
class Device:
    """The running device, as far as the page has to do with it."""

    name: str
    pipeline: Pipeline
    lessons: Lessons
    commands: CommandQueue
    raise_level: float


def page_app(device: Device, state: LiveState) -> Flask:
    app = Flask(__name__, static_url_path="")
    app.add_url_rule("/", "static", defaults={"filename": "index.html"})
    _add_watching(app, device, state)
    _add_commands(app, device.commands)
    _add_lessons(app, device.lessons, state)

    @app.errorhandler(MienError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> Response:
        return Response(str(error), 409, mimetype="text/plain")

    return app


def _add_watching(app: Flask, device: Device, state: LiveState) -> None:
    @app.get("/api/about")
    def about() -> Response:
        return jsonify(
            device=device.name,
            labels=device.lessons.labels,
            states=STATE_NAMES,
            levels={"raise": device.raise_level, "clear": CLEAR_LEVEL},
            timeline_s=TIMELINE_S,
        )

    @app.get("/api/now")
    def now() -> Response:
        state.audience.page_is_visible(request.args.get("page", ""))
        snapshot = state.snapshot(request.args.get("since_s", -1.0, type=float))
        return jsonify(snapshot | {"lessons_version": _lessons_version(device.lessons)})

    @app.put("/api/hidden-pages/<page_id>")
    def hide(page_id: str) -> Response:
        state.audience.page_is_hidden(page_id)
        return jsonify(None)

    @app.delete("/api/hidden-pages/<page_id>")
    def close(page_id: str) -> Response:
        state.audience.page_is_closed(page_id)
        return jsonify(None)


def _add_commands(app: Flask, commands: CommandQueue) -> None:
    @app.post("/api/commands/<name>")
    def command(name: str) -> Response:
        if name not in COMMANDS:
            abort(404)
        commands.put(COMMANDS[name])
        return jsonify(name)


def _add_lessons(app: Flask, lessons: Lessons, state: LiveState) -> None:
    """Each answer is the whole list, as it is afterwards."""
    one_at_a_time = threading.Lock()

    @app.get("/api/lessons")
    def list_lessons() -> Response:
        with one_at_a_time:
            return jsonify(_lesson_rows(lessons))

    @app.post("/api/lessons")
    def learn() -> Response:
        features = state.recent_features(request.args.get("track", 0, type=int))
        with one_at_a_time:
            lessons.add(request.args["label"], LESSON_SOURCE, np.array(features))
            return jsonify(_lesson_rows(lessons))

    @app.delete("/api/lessons/<lesson_id>")
    def forget(lesson_id: str) -> Response:
        with one_at_a_time:
            lessons.remove(lesson_id)
            return jsonify(_lesson_rows(lessons))


def _lesson_rows(lessons: Lessons) -> list[dict[str, object]]:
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


def _lessons_version(lessons: Lessons) -> str:
    """It changes with the list, whoever changed it: this page, another, or `mien learn`."""
    try:
        return str(lessons.folder.stat().st_mtime_ns)
    except OSError:
        return "none"
