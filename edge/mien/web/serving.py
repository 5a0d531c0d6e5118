"""A web server in a thread, which keeps other sites out, and with a token other users too."""

import hmac
import logging
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from flask import Flask, Response, abort, request
from waitress import wasyncore
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from mien.common.address import LOOPBACK_NAMES, Listener
from mien.common.errors import MienError
from mien.common.limits import MAX_REQUEST_BYTES
from mien.web.config import ServerConfig

STOP_WITHIN_S = 1
_EVERY_INTERFACE = ("0.0.0.0", "::")
# A command holds its thread until the loop has obeyed it, and the pictures must go on meanwhile.
_THREADS = 4
_CONTENT_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'"
# In a request, it marks the page's own: another site cannot make a browser send it.
# In an answer, it lets the page tell mien's refusal from a proxy's.
_OWN_HEADER = "X-Mien"
_HEADERS_AGAINST_OTHER_SITES = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


@contextmanager
def serving(
    app: Flask, config: ServerConfig, section: str, *, proxy: str | None = None
) -> Iterator[str]:
    """Yields the server's URL, which never holds the token. `section` is its name in the config."""
    if config.address is None or config.lacks_token:
        raise MienError(f"{section}.token: missing; others can reach that address, so set one")
    _guard(app, config.token, proxy)
    listener = _listen(config.address, section)
    with _running(app, listener, section):
        host = config.address.host
        if host in _EVERY_INTERFACE:
            host = socket.gethostname()
        port = listener.getsockname()[1]
        yield f"http://{Listener(host, port)}/"


def _guard(app: Flask, token: str | None, proxy: str | None) -> None:
    def is_from_proxy() -> bool:
        return proxy is not None and request.remote_addr == proxy

    @app.before_request
    def admit() -> None:
        if token is None:
            _require_loopback_name()
        elif _is_for_a_file():  # the page's own files hold no data, and ask for it
            return
        elif is_from_proxy():
            _require_own_page()
        else:
            _require_token(token)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS_AGAINST_OTHER_SITES)
        # The page's files may be kept, if the browser asks each time whether they have changed.
        response.headers["Cache-Control"] = "no-cache" if _is_for_a_file() else "no-store"
        response.headers[_OWN_HEADER] = "1"
        # Home Assistant shows the page in a frame, under its own address.
        framers = "'self'" if is_from_proxy() else "'none'"
        policy = f"{_CONTENT_POLICY}; frame-ancestors {framers}"
        response.headers["Content-Security-Policy"] = policy
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")


def _is_for_a_file() -> bool:
    return request.endpoint == "static"


def _require_loopback_name() -> None:
    """Another site can point its own name at loopback, but the browser then sends that name."""
    host = re.sub(r":\d+$", "", request.host).strip("[]").lower()
    if host not in LOOPBACK_NAMES:
        abort(403, "Use localhost in the address, or set a token.")


def _require_own_page() -> None:
    """A proxy's login is a cookie, which a browser may add to another site's request too."""
    if _OWN_HEADER not in request.headers:
        abort(403, f"A request through the proxy needs the header {_OWN_HEADER}.")


def _require_token(token: str) -> None:
    given = request.headers.get("Authorization", "")
    if not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
        abort(401, "The token is missing or wrong.")


def _listen(address: Listener, section: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        cause, _, _ = str(error.strerror).partition(" (")
        raise MienError(f"{section}: cannot use {address} ({cause}); name another") from error


@contextmanager
def _running(app: Flask, listener: socket.socket, thread_name: str) -> Iterator[None]:
    logging.getLogger("waitress").setLevel(logging.CRITICAL)
    connections: dict[int, Any] = {}
    server: Any = create_server(
        app,
        connections,
        sockets=[listener],
        threads=_THREADS,
        channel_timeout=20,
        cleanup_interval=10,
        max_request_body_size=MAX_REQUEST_BYTES,
        max_request_header_size=4 * MAX_REQUEST_BYTES,
    )
    thread = threading.Thread(target=server.run, name=thread_name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown(timeout=STOP_WITHIN_S)
        # Waitress has no call to stop it. It ends once its own thread has closed every socket.
        with suppress(OSError):  # a thread that was awake has closed the trigger already
            server.trigger.pull_trigger(lambda: wasyncore.close_all(connections))
        thread.join(STOP_WITHIN_S)
