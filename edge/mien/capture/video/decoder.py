"""Decoding a video's packets into pictures, each at its time, and noting where damage began."""

from collections.abc import Generator
from typing import BinaryIO

import av
from av.container import InputContainer

from mien.capture.timeline import Timeline
from mien.capture.video.packets import BROADCAST_FORMATS, Packet, PacketReader

FALLBACK_FPS = 25
# Encoders start the sound up to this much before the picture. That is no late picture.
ENCODER_DELAY_S = 0.1
# A decoder that has lost its reference picture may drop the rest without an error.
UNDECODED_END_S = 0.5


class Decoder:
    """Moves `timeline` on with each picture. `broken_at_s` is None while no damage has shown."""

    def __init__(
        self, file: BinaryIO, container: InputContainer, stream: av.VideoStream, timeline: Timeline
    ) -> None:
        self._stream = stream
        self._timeline = timeline
        self._format = container.format.name
        self._file_start_s = (container.start_time or 0) / av.time_base
        self._period_s = float(1 / (stream.guessed_rate or FALLBACK_FPS))
        self._origin_s = self._file_start_s
        self.packets = PacketReader(file, container, stream)
        self.pictures_read = 0
        self.broken_at_s: float | None = None

    def undamaged_pictures(self) -> Generator[av.VideoFrame, None, None]:
        """A damaged one is left out, and sets `broken_at_s`."""
        try:
            for packet in self.packets:
                yield from self._pictures_from(packet)
            yield from self._pictures_from(None)
        finally:
            # Let FFmpeg's threads finish now. Freeing the decoder waits for them with the GIL held,
            # and a thread that logs needs the GIL, so the two would wait for each other for ever.
            self._stream.codec_context.flush_buffers()
        self._check_the_packets()

    def _pictures_from(self, packet: "Packet | None") -> Generator[av.VideoFrame, None, None]:
        """With None, those that the decoder still holds."""
        try:
            # Uncaptured, the log runs Python code inside FFmpeg, where a Ctrl-C would be lost.
            with av.logging.Capture():
                pictures = self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            begins_between_key_frames = self._format in BROADCAST_FORMATS and not self.pictures_read
            if not begins_between_key_frames:
                self._note_damage(self._timeline.t)
            return
        for picture in pictures:
            self._advance_to(picture)
            if picture.is_corrupt:
                self._note_damage(self._timeline.t)
            else:
                self.pictures_read += 1
                yield picture

    def _advance_to(self, picture: av.VideoFrame) -> None:
        # An AVI has no times of showing, only of decoding. FFmpeg guesses the former, out of order.
        use_dts = self._format == "avi" or picture.pts is None
        stamp_s = self._seconds(picture.dts if use_dts else picture.pts)
        if stamp_s is None:
            self._timeline.advance(None, self._period_s)
            return
        if self._timeline.index < 0:
            self._origin_s = self._origin_for(stamp_s)
        self._timeline.advance(stamp_s - self._origin_s, self._period_s)

    def _origin_for(self, first_stamp_s: float) -> float:
        """The stamp at which a player's clock shows 0."""
        stream_start_s = self._seconds(self._stream.start_time) or 0.0
        first_shown_s = stream_start_s if self._format == "avi" else first_stamp_s
        lateness_s = first_shown_s - self._file_start_s
        return first_stamp_s - lateness_s if lateness_s > ENCODER_DELAY_S else first_stamp_s

    def _seconds(self, stamp: int | None) -> float | None:
        time_base = self._stream.time_base
        if stamp is None or time_base is None:
            return None
        return stamp * time_base.numerator / time_base.denominator

    def _check_the_packets(self) -> None:
        if self.packets.hole_at_dts is not None:
            self._note_damage(self._time_of_packet(self.packets.hole_at_dts))
        undecoded_s = self._time_of_packet(self.packets.last_dts) - self._timeline.t
        if undecoded_s > UNDECODED_END_S:
            self._note_damage(self._timeline.t)

    def _time_of_packet(self, dts: int) -> float:
        stamp_s = self._seconds(dts) or 0.0
        return max(self._timeline.shifted(stamp_s - self._origin_s), 0.0)

    def _note_damage(self, t: float) -> None:
        self.broken_at_s = t if self.broken_at_s is None else min(t, self.broken_at_s)
