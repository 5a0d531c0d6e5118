"""Asking a camera for one URL, again and again, over a connection that is kept open.

It follows no redirect and uses no proxy, so the password and the pictures go nowhere else.
"""

import string
from http import HTTPStatus
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection, responses
from urllib.parse import quote, urlsplit

from mien.capture.drivers.http_login import HttpLogin
from mien.capture.drivers.interface import CameraError
from mien.capture.source import NetworkCamera

_HEADERS = {"User-Agent": "mien", "Cache-Control": "no-cache"}


class HttpSession:
    def __init__(self, camera: NetworkCamera, timeout_s: float) -> None:
        self._address = camera.address
        parts = urlsplit(camera.url)
        path = parts.path or "/"
        target = f"{path}?{parts.query}" if parts.query else path
        self._target = quote(target, safe=string.punctuation, errors="surrogateescape")
        connection = HTTPSConnection if self._address.scheme == "https" else HTTPConnection
        self._connection = connection(self._address.host, self._address.port, timeout=timeout_s)
        self._login = HttpLogin(camera.address)

    def get(self) -> HTTPResponse:
        """The caller closes the answer, or reads it to its end."""
        response = self._ask()
        if response.status == HTTPStatus.UNAUTHORIZED and self._address.username:
            self._login.answer(response.headers.get_all("WWW-Authenticate", []))
            self._hang_up(response)
            response = self._ask()
        if response.status != HTTPStatus.OK:
            self._hang_up(response)
            raise CameraError(_why_refused(response.status))
        return response

    def close(self) -> None:
        self._connection.close()

    def _hang_up(self, response: HTTPResponse) -> None:
        response.close()
        self._connection.close()

    def _ask(self) -> HTTPResponse:
        was_open = self._connection.sock is not None
        headers = _HEADERS | self._login.headers(self._target)
        try:
            self._connection.request("GET", self._target, headers=headers)
            return self._connection.getresponse()
        except ConnectionError:
            if not was_open:
                raise
        # A server may close a connection between two requests, and need not say so.
        self._connection.close()
        return self._ask()


def _why_refused(status: int) -> str:
    """In the standard's words, since a server's own may repeat the address."""
    answer = f"{status} {responses.get(status, '')}".strip()
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return f"refuses mien ({answer}); check the user name and the password in its address"
    if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        return f"points to another address ({answer}); open it in a browser, and give mien that one"
    return f"cannot be opened ({answer}); check its path, and that nothing else is watching it"
