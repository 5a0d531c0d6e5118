"""The page's files and its requests. `serving.py` lets no request through without the token."""

from flask import Flask, Response

from mien.common.errors import MienError
from mien.web.api import commands, corrections, history, lessons, resting_faces, watching
from mien.web.api.camera import CAMERAS
from mien.web.cameras import Cameras


def page_app(cameras: Cameras) -> Flask:
    app = Flask(__name__, static_url_path="")
    app.config[CAMERAS] = cameras
    app.add_url_rule("/", "static", defaults={"filename": "index.html"})
    for part in (watching, commands, history, corrections, lessons, resting_faces):
        app.register_blueprint(part.routes, url_prefix="/api")

    @app.errorhandler(MienError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> Response:
        return Response(str(error), 409, mimetype="text/plain")

    return app
