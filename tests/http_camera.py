"""An HTTP camera on loopback. Its streams are framed as the named programs' source frames them."""

import base64
import hashlib
import itertools
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import cv2

USER = "me"
PASSWORD = "hunter2/é"
LOGIN = "me:hunter2%2F%C3%A9"
ESP32_BOUNDARY = b"123456789000000000000987654321"


def jpeg_of(picture, *options):
    return cv2.imencode(".jpg", picture, options)[1].tobytes()


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append(self)
        with suppress(ConnectionError):
            if self._is_admitted():
                getattr(self, self.path.partition("?")[0].strip("/"))()
            else:
                self._answer(401, b"", {"WWW-Authenticate": self.server.challenge})

    def _is_admitted(self):
        if self.server.challenge is None:
            return True
        scheme, _, fields = self.headers.get("Authorization", "").partition(" ")
        if not (scheme and self.server.challenge.startswith(scheme)):
            return False
        if scheme == "Basic":
            return base64.b64decode(fields).decode() == f"{USER}:{PASSWORD}"
        given = parse_keqv_list(parse_http_list(fields))
        secret = _md5(USER, "camera", PASSWORD)
        counted = (self.server.nonce, given["nc"], given["cnonce"], "auth")
        return given["response"] == _md5(secret, *counted, _md5("GET", self.path))

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _answer(self, status, body, headers):
        self._begin(status, headers | {"Content-Length": len(body)})
        self.wfile.write(body)

    def _jpegs(self):
        while not self.server.is_off:
            yield next(self.server.jpegs)
            time.sleep(self.server.period_s)
        self.close_connection = True

    def _chunk(self, content):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(content), content))

    def esp32(self):
        kind = f"multipart/x-mixed-replace;boundary={ESP32_BOUNDARY.decode()}"
        self._begin(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        for jpeg in self._jpegs():
            self._chunk(b"\r\n--%b\r\n" % ESP32_BOUNDARY)
            self._chunk(b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
            self._chunk(jpeg)

    def go2rtc(self):
        kind = "multipart/x-mixed-replace; boundary=frame"
        self._begin(200, {"Content-Type": kind, "Connection": "close"})
        for jpeg in self._jpegs():
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d" % len(jpeg)
            self.wfile.write(b"%b\r\n\r\n%b\r\n" % (head, jpeg))

    def sloppy(self):
        """No type, no lengths, and a boundary that was never announced."""
        self._begin(200, {"Connection": "close"})
        for jpeg in self._jpegs():
            self.wfile.write(b"--next\n\n" + jpeg)

    def snapshot(self):
        self._answer(200, next(self.server.jpegs), {"Content-Type": "image/jpeg"})

    def snapshot_then_hang_up(self):
        self.snapshot()
        self.close_connection = True

    def page(self):
        self._answer(200, b"<html>My camera</html>", {"Content-Type": "text/html"})

    def video(self):
        self._answer(200, next(self.server.jpegs), {"Content-Type": "video/mp4"})

    def moved(self):
        self._answer(302, b"", {"Location": "/snapshot"})

    def missing(self):
        self.send_error(404, f"no {self.path}")

    def echo(self):
        self.wfile.write(f"{self.path}\r\n".encode())
        self.close_connection = True

    def endless(self):
        self._begin(200, {"Connection": "close"})
        self.wfile.write(bytes(20 << 20))

    def trickle(self):
        self._begin(200, {"Connection": "close"})
        for _ in self._jpegs():
            self.wfile.write(b" ")


class HttpCameraServer(ThreadingHTTPServer):
    """Each path is one way to answer. `login` is None, "Basic" or "Digest"."""

    def __init__(self, jpegs, period_s):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.jpegs = itertools.cycle(jpegs)
        self.period_s = period_s
        self.login = None
        self.nonce = "first"
        self.is_off = False
        self.requests = []

    @property
    def challenge(self):
        more = f', nonce="{self.nonce}", qop="auth"' if self.login == "Digest" else ""
        return self.login and f'{self.login} realm="camera"{more}'

    def url(self, path, login=LOGIN):
        return f"http://{login}@127.0.0.1:{self.server_port}/{path}"


@contextmanager
def http_camera(jpegs, period_s=0.02):
    with HttpCameraServer(jpegs, period_s) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.is_off = True
            server.shutdown()
