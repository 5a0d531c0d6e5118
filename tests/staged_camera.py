"""An MJPEG camera on loopback, before which a test stages its scenes in real time."""

import itertools
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2

from support import wait_until

FPS = 4


class Stage:
    """Between scenes, it shows its `backdrop` over and over."""

    def __init__(self, backdrop):
        self._scene = deque()
        self.set_backdrop(backdrop)

    def set_backdrop(self, pictures):
        self._backdrop = itertools.cycle(pictures)

    def begin(self, pictures):
        self._scene.extend(pictures)

    def play(self, pictures):
        self.begin(pictures)
        wait_until(lambda: not self._scene)

    def next_picture(self):
        return self._scene.popleft() if self._scene else next(self._backdrop)


class _Stream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        started_s = time.monotonic()
        with suppress(ConnectionError):
            for count in itertools.count(1):
                jpeg = cv2.imencode(".jpg", self.server.stage.next_picture())[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(max(0, started_s + count / FPS - time.monotonic()))

    def log_message(self, *_):
        pass


@contextmanager
def filming(stage):
    """Gives the camera's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Stream) as server:
        server.stage = stage
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/stream"
        finally:
            server.shutdown()
