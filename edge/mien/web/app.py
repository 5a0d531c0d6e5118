"""The page's requests."""

import threading
from collections.abc import Callable

import numpy as np
from flask import Flask, Response, abort, jsonify, request

from mien.analysis.anxiety.policy import CLEAR_LEVEL
from mien.analysis.records.observation import STATE_NAMES
from mien.common.errors import MienError
from mien.learning.lessons import Lessons
from mien.mqtt.inbox import COMMANDS, Inbox
from mien.web.live_state import TIMELINE_S, Board


def _add_lessons(app: Flask, board: Board, lessons: Lessons) -> None:
    lock = threading.Lock()

    def listed_after(change: Callable[[], object]) -> Response:
        with lock:
            change()
            rows = [
                {"id": id, "faces": len(lesson.features)}
                | lesson.model_dump(include={"label", "source", "time"})
                for id, lesson in sorted(lessons.readable(), key=lambda found: found[1].time)
            ]
        return jsonify(rows)

    @app.get("/api/lessons")
    def list_lessons() -> Response:
        return listed_after(lambda: None)

    @app.post("/api/lessons")
    def learn() -> Response:
        features = np.array(board.recent_features(request.args.get("track", 0, type=int)))
        return listed_after(lambda: lessons.add(request.args["label"], "the live page", features))

    @app.delete("/api/lessons/<id>")
    def forget(id: str) -> Response:
        return listed_after(lambda: lessons.remove(id))


def view_app(
    device: str, board: Board, inbox: Inbox, lessons: Lessons, raise_level: float
) -> Flask:
    app = Flask(__name__, static_url_path="")
    app.add_url_rule("/", "static", defaults={"filename": "index.html"})
    _add_lessons(app, board, lessons)

    @app.before_request
    def only_from_the_page() -> None:
        # A browser lets another site add a header only if the server agrees, and this never does.
        if request.endpoint != "static" and request.headers.get("X-Requested-With") != "mien":
            abort(403, "This is for mien's own page.")

    @app.errorhandler(MienError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> Response:
        return Response(str(error), 409, mimetype="text/plain")

    @app.get("/api/about")
    def about() -> Response:
        return jsonify(
            device=device,
            labels=lessons.labels,
            states=STATE_NAMES,
            levels={"raise": raise_level, "clear": CLEAR_LEVEL},
            timeline_s=TIMELINE_S,
        )

    @app.get("/api/now")
    def now() -> Response:
        return jsonify(
            board.look(request.args.get("since_s", -1.0, type=float)) | {"run": inbox.run}
        )

    @app.post("/api/commands/<name>")
    def command(name: str) -> Response:
        inbox.queue(COMMANDS.get(name.encode()) or abort(404))
        return jsonify(name)

    return app
