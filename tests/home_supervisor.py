"""The one request that an add-on makes of Home Assistant's Supervisor, answered on loopback."""

import threading
from contextlib import contextmanager

from flask import Flask, request
from werkzeug.serving import make_server

TOKEN = "the-add-ons-token"


@contextmanager
def supervisor(services):
    """Yields its URL. `services` is by name, and may be filled later."""
    app = Flask(__name__)

    @app.get("/services/<name>")
    def service(name):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return "403: Forbidden", 403
        if name not in services:
            return {"result": "error", "message": "Service not enabled"}, 400
        usual = {"addon": "core_mosquitto", "ssl": False, "protocol": "3.1.1"}
        return {"result": "ok", "data": usual | services[name]}

    server = make_server("127.0.0.1", 0, app)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
