"""The commands, which are those of MQTT."""

from flask import Blueprint, Response, abort, jsonify

from mien.common.control import COMMANDS
from mien.web.api.camera import asked_camera

routes = Blueprint("commands", __name__)


@routes.post("/commands/<name>")
def command(name: str) -> Response:
    if name not in COMMANDS:
        abort(404)
    asked_camera().device.commands.put(COMMANDS[name])
    return jsonify(name)
