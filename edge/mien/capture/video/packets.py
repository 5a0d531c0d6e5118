"""Reading a video's packets to the file's end, past any hole, and noticing what is missing.

No one sign shows all damage to a container. FFmpeg steps over a hole in Matroska, FLV and WMV, and
only logs it. In MPEG streams it says nothing, but the zeros that a power cut leaves can be found.
An AVI states its length, and a GIF has an end mark.
"""

import logging
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, TypeAlias

import av
from av.container import InputContainer

from mien.common.files import BLOCK_OF_ZEROS

# The level, the part of FFmpeg that spoke, and its words.
Log = list[tuple[int, str, str]]
Packet: TypeAlias = "av.Packet[Any]"

av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").setLevel(logging.CRITICAL + 1)  # read here, and shown to nobody

MP4 = "mov,mp4,m4a,3gp,3g2,mj2"
# These may be cut anywhere and joined as they are, so a ragged packet is no damage.
BROADCAST_FORMATS = {"mpegts", "mpeg"}
# These pad nothing, or repeat a header often, so a whole file never holds a disk block of zeros.
_UNPADDED_FORMATS = {*BROADCAST_FORMATS, "ogg", "gif", "dv", "ivf"}
_SEARCH_BYTES = 1 << 20
# FFmpeg looks about twice as far for the next packet before it gives up.
_BYTES_A_TRY = 32 << 10
_ZEROED_BOX_HEADER = bytes(8)
_GIF_END = b"\0;"
_GIF_TAIL_BYTES = 64
_AVI_INDEX = re.compile(rb"idx1|ix\d\d")
# What an AVI states as its count of frames while it is still being written.
_UNKNOWN_AVI_LENGTH = 1 << 30


class PacketReader:
    """`last_dts` and `hole_at_dts` are in the stream's time base.

    The latter is that of the last packet before the first missing part, or None if none is missing.
    """

    def __init__(self, file: BinaryIO, container: InputContainer, stream: av.VideoStream) -> None:
        self._file = file
        self._container = container
        self._stream = stream
        self._format = container.format.name
        self._file_bytes = os.fstat(file.fileno()).st_size
        self._reached_byte = 0
        self.last_dts = stream.start_time or 0
        self.hole_at_dts: int | None = None

    @property
    def share_read(self) -> float:
        return min(self._reached_byte / self._file_bytes, 1.0)

    def __iter__(self) -> Iterator[Packet]:
        for packet in self._packets_of_every_stream():
            self._pass_over(packet)
            if packet.stream_index != self._stream.index:
                continue
            if packet.is_corrupt and self._format not in BROADCAST_FORMATS:
                self._note_hole()
            if packet.dts is not None and not packet.is_discard:
                self.last_dts = packet.dts
            if packet.size:  # to a decoder, an empty one means the end
                yield packet
        if self._ends_badly():
            self._note_hole()

    def is_short_avi(self) -> bool:
        """Whether it has fewer frames than it states. Ask once every packet has been read."""
        if self._format != "avi":
            return False
        is_short = self.last_dts + 1 < self._stream.frames < _UNKNOWN_AVI_LENGTH
        # A whole one may end with dropped frames, which are counted and not stored.
        return is_short and not _AVI_INDEX.search(self._unread_before(self._file_bytes))

    def _note_hole(self) -> None:
        if self.hole_at_dts is None:
            self.hole_at_dts = self.last_dts

    def _packets_of_every_stream(self) -> Iterator[Packet]:
        """FFmpeg gives up at intervals within a long hole, and goes on when it is asked again."""
        most_tries = 2 + self._file_bytes // _BYTES_A_TRY
        for _ in range(most_tries):
            try:
                yield from self._packets_until_an_error()
                return
            except av.FFmpegError:
                self._note_hole()

    def _packets_until_an_error(self) -> Iterator[Packet]:
        packets = self._container.demux()
        while True:
            with av.logging.Capture() as log:
                packet = next(packets)
            if complaints_of(self._format, log):
                self._note_hole()
            if packet.size == 0 and packet.dts is None and packet.pos is None:  # PyAV's end mark
                return
            yield packet

    def _pass_over(self, packet: Packet) -> None:
        if packet.pos is None:
            return
        if self._format not in _UNPADDED_FORMATS:
            self._reached_byte = max(self._reached_byte, packet.pos + packet.size)
            return
        if BLOCK_OF_ZEROS in self._unread_before(packet.pos):
            self._note_hole()
        self._reached_byte = max(self._reached_byte, packet.pos)

    def _ends_badly(self) -> bool:
        rest = self._unread_before(self._file_bytes)
        if self._format in _UNPADDED_FORMATS and BLOCK_OF_ZEROS in rest:
            return True
        if self._format == "gif":
            tail = self._bytes_at(max(self._file_bytes - _GIF_TAIL_BYTES, 0), _GIF_TAIL_BYTES)
            return not tail.rstrip(b"\0\r\n").endswith(_GIF_END)
        if self._format == MP4:
            is_fragmented = not self._stream.frames
            return is_fragmented and rest.startswith(_ZEROED_BOX_HEADER)
        return self.is_short_avi()

    def _unread_before(self, end_byte: int) -> bytes:
        """The first of what lies between the packets so far and `end_byte`."""
        length = min(end_byte - self._reached_byte, _SEARCH_BYTES)
        return self._bytes_at(self._reached_byte, max(length, 0))

    def _bytes_at(self, start_byte: int, length: int) -> bytes:
        self._file.seek(start_byte)
        return self._file.read(length)


def complaints_of(part: str, log: Log) -> list[str]:
    return [message for _, speaker, message in log if speaker == part]
