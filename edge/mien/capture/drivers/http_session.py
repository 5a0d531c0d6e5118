"""Asking a camera for one URL, again and again, over a connection that is kept open.

It follows no redirect and uses no proxy, so the password and the pictures go nowhere else.
"""

import base64
import string
from http import HTTPStatus
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection, responses
from urllib.parse import quote, urlsplit
from urllib.request import HTTPDigestAuthHandler, Request, parse_http_list, parse_keqv_list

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
        connection_class = HTTPSConnection if camera.address.scheme == "https" else HTTPConnection
        self._connection = connection_class(parts.hostname, self._address.port, timeout=timeout_s)
        self._login = _Login(camera, self._target)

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
        try:
            self._connection.request("GET", self._target, headers=_HEADERS | self._login.headers())
            return self._connection.getresponse()
        except ConnectionError:
            if not was_open:
                raise
        # A server may close a connection between two requests, and need not say so.
        self._connection.close()
        return self._ask()


class _Login:
    """Nothing is sent until the camera has asked, and then in the way that it asked."""

    def __init__(self, camera: NetworkCamera, target: str) -> None:
        self._username = camera.address.username or ""
        self._password = camera.address.password or ""
        self._request = Request(f"{camera.address}{target}")
        self._is_asked = False
        self._digest = HTTPDigestAuthHandler()
        self._challenge: dict[str, str] | None = None

    def answer(self, challenges: list[str]) -> None:
        """Digest, if the camera offers it: Basic gives the password to whoever listens."""
        digests = [
            parse_keqv_list(parse_http_list(fields))
            for scheme, _, fields in (challenge.partition(" ") for challenge in challenges)
            if scheme.lower() == "digest"
        ]
        with_md5 = [digest for digest in digests if digest.get("algorithm", "MD5").upper() == "MD5"]
        if digests and not with_md5:
            raise CameraError("wants a kind of login that mien lacks; let it take Digest with MD5")
        self._is_asked = True
        if with_md5:
            self._challenge = with_md5[0] | {"algorithm": "MD5"}
            realm = self._challenge.get("realm", "")
            self._digest.add_password(realm, self._request.full_url, self._username, self._password)

    def headers(self) -> dict[str, str]:
        if not self._is_asked:
            return {}
        if self._challenge:
            proof = self._digest.get_authorization(self._request, self._challenge)
            return {"Authorization": f"Digest {proof}"}
        login = base64.b64encode(f"{self._username}:{self._password}".encode())
        return {"Authorization": f"Basic {login.decode()}"}


def _why_refused(status: int) -> str:
    """In the standard's words, since a server's own may repeat the address."""
    answer = f"{status} {responses.get(status, '')}".strip()
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return f"refuses mien ({answer}); check the user name and the password in its address"
    if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        return f"points to another address ({answer}); open it in a browser, and give mien that one"
    return f"cannot be opened ({answer}); check its path, and that nothing else is watching it"
