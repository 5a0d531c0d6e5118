"""The JPEG pictures in a stream of bytes: finding them by their own markers, and decoding them.

What lies between them is passed over. Cameras write the boundaries and lengths of a multipart
stream in many wrong ways, and a picture's end marker comes a frame sooner than the next boundary.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av

from mien.capture.drivers.interface import TOO_MANY_PIXELS, CameraError
from mien.capture.video.upright import UprightConverter
from mien.common.arrays import Pixels
from mien.common.limits import MAX_CAMERA_PICTURE_BYTES, MAX_CAMERA_PIXELS

_START_OF_IMAGE = 0xD8
_END_OF_IMAGE = 0xD9
# The other three codes from C0 to CF are tables.
_STARTS_OF_FRAME = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_START = re.compile(rb"\xff\xd8(?=\xff)")
# In compressed data, FF is followed only by 00 or by a restart code, D0 to D7.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_MARKER_BYTES = 2
_SEGMENT_LENGTH = struct.Struct(">H")
_FRAME_HEADER = struct.Struct(">HBHH")  # length, bits, height, width


class JpegDecoder:
    """FFmpeg's. OpenCV's would pass a damaged picture on, smeared, and complain in the log."""

    def __init__(self) -> None:
        self._codec = av.CodecContext.create("mjpeg", "r")
        self._codec.thread_count = 1
        self._codec.options = {"err_detect": "explode", "max_pixels": str(MAX_CAMERA_PIXELS)}
        self._converter = UprightConverter(self._codec)

    def to_bgr(self, jpeg: bytes) -> Pixels | None:
        """None if it is damaged."""
        try:
            frames = self._codec.decode(av.Packet(jpeg))
        except av.FFmpegError:
            return None
        return self._converter.to_bgr(frames[0]) if frames else None


class _Found(NamedTuple):
    start: int
    end: int


class _Ended(Exception):
    """The stream has no more bytes."""


def jpegs_in(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each whole picture, as soon as its last byte has come. One that is cut short is left out."""
    scanner = _Scanner(iter(chunks))
    try:
        while True:
            yield scanner.next_jpeg()
    except _Ended:
        return


class _Scanner:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._bytes = bytearray()

    def next_jpeg(self) -> bytes:
        start, position = self._find(_START, 0)
        while True:
            marker = self._find(_MARKER, position)
            code = self._bytes[marker.end - 1]
            if code == _END_OF_IMAGE:
                break
            if code == _START_OF_IMAGE:  # so the last picture never got its end
                del self._bytes[: marker.start]
                start, position = 0, _MARKER_BYTES
            else:
                position = self._end_of_segment(code, marker.end)
        jpeg = bytes(self._bytes[start : marker.end])
        del self._bytes[: marker.end]
        return jpeg

    def _end_of_segment(self, code: int, position: int) -> int:
        """A segment is skipped whole, since it may hold a thumbnail with markers of its own."""
        if code in _STARTS_OF_FRAME:
            _, _, height_px, width_px = self._unpack(_FRAME_HEADER, position)
            if height_px * width_px > MAX_CAMERA_PIXELS:
                raise CameraError(TOO_MANY_PIXELS)
        (length,) = self._unpack(_SEGMENT_LENGTH, position)
        return position + length

    def _find(self, pattern: re.Pattern[bytes], position: int) -> _Found:
        while True:
            if match := pattern.search(self._bytes, position):
                return _Found(*match.span())
            position = max(position, len(self._bytes) - _MARKER_BYTES)
            self._read_more()

    def _unpack(self, fields: struct.Struct, position: int) -> tuple[int, ...]:
        while len(self._bytes) < position + fields.size:
            self._read_more()
        return fields.unpack_from(self._bytes, position)

    def _read_more(self) -> None:
        if len(self._bytes) > MAX_CAMERA_PICTURE_BYTES:
            raise CameraError(
                f"sends more than {MAX_CAMERA_PICTURE_BYTES >> 20} MB with no whole JPEG in it;"
                " check its path, or lower its resolution"
            )
        chunk = next(self._chunks, None)
        if chunk is None:
            raise _Ended
        self._bytes += chunk
