"""A network camera that speaks HTTP: an MJPEG stream, or a snapshot that is asked for repeatedly.

A snapshot is read as a stream that ends after one picture.
"""

import ssl
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPException, HTTPResponse

from mien.analysis.records.observation import GRID_S, tick_number
from mien.capture.config import CameraConfig
from mien.capture.drivers.http_session import HttpSession
from mien.capture.drivers.interface import UNTRUSTED_CERTIFICATE, CameraError, Demand, Pictures
from mien.capture.drivers.jpeg import JpegDecoder, jpegs_in
from mien.capture.source import NetworkCamera

# Longer than other cameras get: a small one on weak Wi-Fi stalls for seconds, and then goes on.
PICTURE_WITHIN_S = 5.0
_READ_BYTES = 1 << 17
# These are named at once: their bytes would now and then look like a JPEG's markers.
_VIDEO_TYPES = ("video/mp4", "video/mp2t", "video/x-flv", "video/webm", "video/x-matroska")
_NO_JPEG = "sends no JPEG; give the address of its MJPEG stream or its snapshot, or use rtsp://"


class HttpCamera:
    def __init__(self, camera: NetworkCamera, config: CameraConfig) -> None:
        self._camera = camera
        self._snapshot_period_s = 1 / config.fps

    def pictures(self, demand: Demand) -> Pictures:
        try:
            with closing(HttpSession(self._camera, PICTURE_WITHIN_S)) as session:
                yield from self._ask_repeatedly(session, demand)
        except (OSError, HTTPException) as error:
            raise CameraError(_explain(error)) from None

    def _ask_repeatedly(self, session: HttpSession, demand: Demand) -> Pictures:
        decoder = JpegDecoder()
        while True:
            asked_s = demand.now_s()
            with session.get() as response:
                yield from _pictures_in(response, decoder, demand)
            time.sleep(max(self._next_request_s(asked_s, demand) - demand.now_s(), 0))

    def _next_request_s(self, asked_s: float, demand: Demand) -> float:
        soonest_s = asked_s + self._snapshot_period_s
        if not demand.ticks_only:
            return soonest_s
        return max(soonest_s, (tick_number(asked_s) + 1) * GRID_S)


def _pictures_in(response: HTTPResponse, decoder: JpegDecoder, demand: Demand) -> Pictures:
    """At most half of the time goes to decoding, so that no backlog of old frames can grow."""
    if response.headers.get_content_type() in _VIDEO_TYPES:
        raise CameraError(_NO_JPEG)
    body = _Body(response)
    has_picture = False
    rested_s = demand.now_s()
    for jpeg in jpegs_in(body):
        has_picture = True
        began_s = demand.now_s()
        pixels = None
        if demand.wants_picture() and began_s >= rested_s:
            pixels = decoder.to_bgr(jpeg)
            decoded_s = demand.now_s()
            rested_s = decoded_s + (decoded_s - began_s)
        yield pixels
        body.expect_picture()
    if not has_picture:
        raise CameraError(_NO_JPEG)


class _Body:
    """An answer's bytes as they come. The socket's own time-out would not stop a trickle."""

    def __init__(self, response: HTTPResponse) -> None:
        self._response = response
        self.expect_picture()

    def expect_picture(self) -> None:
        self._deadline_s = time.monotonic() + PICTURE_WITHIN_S

    def __iter__(self) -> Iterator[bytes]:
        while chunk := self._response.read1(_READ_BYTES):
            yield chunk
            if time.monotonic() > self._deadline_s:
                raise CameraError(
                    f"sends no whole JPEG in {PICTURE_WITHIN_S:.0f} s;"
                    " check its path and its Wi-Fi, or lower its resolution"
                )


def _explain(error: OSError | HTTPException) -> str:
    """Never in the error's own text, which may repeat the address or what the camera sent."""
    match error:
        case ssl.SSLCertVerificationError():
            return UNTRUSTED_CERTIFICATE
        case ssl.SSLError():
            return f"refused TLS ({error.reason}); check its port, or use http://"
        case TimeoutError():
            return "does not answer; check its power, and that nothing else is watching it"
        case OSError(strerror=str(cause)):
            return f"cannot be reached ({cause}); check its address and its power"
        case _:
            return "gives no whole HTTP answer; check its port, and whether it wants https://"
