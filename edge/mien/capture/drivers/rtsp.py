"""A network camera that speaks RTSP, through PyAV."""

import errno
import itertools
import ssl
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, Literal, TypeAlias

import av
import numpy as np
from av.container import InputContainer

from mien.capture.drivers.interface import (
    OPEN_TIMEOUT_S,
    READ_TIMEOUT_S,
    TOO_MANY_PIXELS,
    UNTRUSTED_CERTIFICATE,
    CameraError,
    Demand,
    Pictures,
)
from mien.capture.freeze import FreezeWatch
from mien.capture.source import NetworkCamera
from mien.capture.video.upright import UprightConverter
from mien.common.arrays import Pixels
from mien.common.limits import MAX_CAMERA_PIXELS

# A camera that saves bandwidth sends a key frame only every 10 or 20 seconds.
KEY_FRAME_TIMEOUT_S = 45.0
# A reader that waits for packets for less than this share of a period has a backlog.
LEAST_WAITING_SHARE = 0.02
KEEPING_UP_PERIOD_S = 10.0
DEBIAN_AUTHORITIES = Path("/etc/ssl/certs/ca-certificates.crt")

Packet: TypeAlias = "av.Packet[Any]"

_OPTIONS = {
    # UDP loses packets on Wi-Fi, and a smeared face reads as an expression.
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # By default FFmpeg studies the stream for seconds, and those frames then come late.
    "probesize": "32",
}


class RtspCamera:
    def __init__(self, stream: NetworkCamera) -> None:
        self._stream = stream
        self._freeze_watch = FreezeWatch()

    def pictures(self, demand: Demand) -> Pictures:
        with self._connect() as container:
            if not container.streams.video:
                raise CameraError("sends no video; check its path")
            try:
                yield from self._decode(container, demand)
            except av.FFmpegError:
                # Its text holds the address, password and all.
                raise CameraError("stopped giving pictures") from None

    def _connect(self) -> InputContainer:
        is_encrypted = self._stream.address.scheme == "rtsps"
        options = _OPTIONS | _tls_options() if is_encrypted else _OPTIONS
        try:
            return av.open(
                self._stream.url, options=options, timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S)
            )
        except av.FFmpegError as error:
            raise CameraError(_why_not_opened(error, is_encrypted=is_encrypted)) from None

    def _decode(self, container: InputContainer, demand: Demand) -> Pictures:
        video = container.streams.video[0]
        decoder = video.codec_context
        if decoder.width * decoder.height > MAX_CAMERA_PIXELS:
            raise CameraError(TOO_MANY_PIXELS)
        decoder.options = {"max_pixels": str(MAX_CAMERA_PIXELS)}  # should the size change later
        decoder.thread_count = 1  # each further thread holds a frame back
        # An unwanted frame must still be decoded if later ones are built on it.
        skippable: Literal["ALL", "NONREF"] = "ALL" if decoder.codec.intra_only else "NONREF"
        converter = UprightConverter(video)
        packets = while_keeping_up(container.demux(video))

        first_key_frame = yield from _await_key_frame(packets)
        for packet in itertools.chain([first_key_frame], packets):
            is_wanted = demand.wants_picture()
            decoder.skip_frame = "DEFAULT" if is_wanted else skippable
            frame = _decoded(decoder, packet)
            # In a still scene, the frames between two key frames rightly repeat the first.
            if frame is not None and frame.key_frame:
                self._freeze_watch.check(_brightness(frame), time.monotonic())
            if frame is not None and is_wanted:
                yield converter.to_bgr(frame)
            else:
                yield None


def _tls_options() -> dict[str, str]:
    """FFmpeg checks a certificate only if told to. PyAV's build knows only Red Hat's CA file."""
    options = {"tls_verify": "1"}
    pythons_authorities = ssl.get_default_verify_paths().cafile
    if pythons_authorities:
        options["ca_file"] = pythons_authorities
    elif DEBIAN_AUTHORITIES.is_file():
        options["ca_file"] = str(DEBIAN_AUTHORITIES)
    return options


def _why_not_opened(error: av.FFmpegError, *, is_encrypted: bool) -> str:
    # FFmpeg has only this one number for every failure of TLS.
    if is_encrypted and error.errno == errno.EIO:
        return UNTRUSTED_CERTIFICATE
    cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
    return f"cannot be opened ({cause}); check its address, path and password"


def while_keeping_up(packets: Iterator[Packet]) -> Iterator[Packet]:
    """A frame's time is that of its decoding, so one from a backlog would pass for the present.

    The stream's own timestamps cannot tell: many cameras state a rate that they do not keep.
    """
    began_s = asked_s = time.monotonic()
    waited_s = 0.0
    for packet in packets:
        now_s = time.monotonic()
        waited_s += now_s - asked_s
        if now_s - began_s >= KEEPING_UP_PERIOD_S:
            if waited_s < LEAST_WAITING_SHARE * (now_s - began_s):
                raise CameraError("sends more than can be decoded in time; use its smaller stream")
            began_s = now_s
            waited_s = 0.0
        yield packet
        asked_s = time.monotonic()


def _await_key_frame(packets: Iterator[Packet]) -> Generator[None, None, Packet]:
    """Nothing before it can be decoded. Meanwhile each packet shows that the camera is alive."""
    deadline_s = time.monotonic() + KEY_FRAME_TIMEOUT_S
    for packet in packets:
        if packet.is_keyframe:
            return packet
        if time.monotonic() > deadline_s:
            raise CameraError("sends no key frame; shorten its key-frame interval")
        yield None
    raise CameraError("stopped giving pictures")


def _decoded(decoder: av.VideoCodecContext, packet: Packet) -> av.VideoFrame | None:
    """None for a frame that is skipped or damaged, or that the decoder holds back for now."""
    try:
        frames = decoder.decode(packet)
    except av.InvalidDataError:
        return None
    whole_frames = [frame for frame in frames if not frame.is_corrupt]
    return whole_frames[-1] if whole_frames else None


def _brightness(frame: av.VideoFrame) -> Pixels:
    """The frame's first plane, with no conversion and no copy."""
    plane = frame.planes[0]
    # PyAV's types do not say that a plane is a buffer.
    values: Pixels = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload]
    padded_rows = values.reshape(plane.height, plane.line_size)
    return padded_rows[:, : plane.width]
