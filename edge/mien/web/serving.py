"""A web server in a thread, for its owner alone."""

import hmac
import logging
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask, Response, abort, request
from waitress import wasyncore
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from mien.common.address import LOOPBACK_NAMES, Listener
from mien.common.errors import MienError
from mien.common.limits import MAX_REQUEST_BYTES
from mien.runtime.config import ServerConfig

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _guard(app: Flask, token: str | None) -> None:
    @app.before_request
    def admit() -> None:
        if token is None:
            # Another site can make its own name point at loopback, but cannot send this name.
            if re.sub(r":\d+$", "", request.host).strip("[]").lower() not in LOOPBACK_NAMES:
                abort(403, "Use localhost in the address, or set a token.")
        elif request.endpoint != "static":
            given = request.headers.get("Authorization", "")
            if not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
                abort(401, "The token is missing or wrong.")

    @app.after_request
    def shut_others_out(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")


def _listen(address: Listener, subject: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise MienError(f"{subject}: cannot use {address} ({cause}); name another") from error


@contextmanager
def serving(app: Flask, config: ServerConfig, section: str) -> Iterator[str]:
    """Yields the server's URL, which never holds the token."""
    if config.address is None or config.lacks_token:
        raise MienError(f"{section}.token: missing; others can reach that address, so set one")
    _guard(app, config.token)
    logging.getLogger("waitress").setLevel(logging.CRITICAL)
    listener = _listen(config.address, section)
    channels: dict[int, Any] = {}
    server: Any = create_server(
        app,
        channels,
        sockets=[listener],
        threads=2,
        channel_timeout=20,
        cleanup_interval=10,
        max_request_body_size=MAX_REQUEST_BYTES,
        max_request_header_size=4 * MAX_REQUEST_BYTES,
    )
    thread = threading.Thread(target=server.run, name=section, daemon=True)
    thread.start()
    host = config.address.host
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    try:
        yield f"http://{Listener(host, listener.getsockname()[1])}/"
    finally:
        server.task_dispatcher.shutdown(timeout=1)
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join(1)
