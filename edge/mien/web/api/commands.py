"""The commands, which are those of MQTT."""

from flask import Blueprint, Response, jsonify, request

from mien.common.commands import parse_command
from mien.web.api.camera import asked_camera

routes = Blueprint("commands", __name__)


@routes.post("/commands")
def command() -> Response:
    """The body is the command's text. The answer comes once it is obeyed."""
    commands = asked_camera().device.commands
    return jsonify(commands.ask(parse_command(request.get_data(as_text=True))))
