"""Decoding a video file with FFmpeg, through PyAV."""

from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from mien.capture.frame import Frame
from mien.capture.timeline import Timeline
from mien.capture.video.decoder import Decoder
from mien.capture.video.packets import MP4, Log, complaints_of
from mien.capture.video.upright import UprightConverter
from mien.common.errors import MienError
from mien.common.limits import MAX_PIXELS, TOO_MANY_PIXELS
from mien.common.text import counted
from mien.common.times import clock_text

_OPEN_OPTIONS = {
    # Not the rest: FFmpeg would draw a text file as a video, and fetch what a playlist names.
    "format_whitelist": "mov,matroska,avi,flv,mpeg,mpegts,asf,ogg,gif,"
    "dv,mxf,nut,ivf,rm,wtv,dhav,yuv4mpegpipe",
    # This reads an AVI by its index, which keeps the true times of the frames after a hole.
    "fflags": "+sortdts",
}
_NOT_A_VIDEO = (
    "not an image or a video that mien can read; if it plays elsewhere, convert it,"
    " as with `ffmpeg -i FILE -c:v libx264 FILE.mp4`"
)
_NO_INDEX = "the video is cut off before its index, or was never finished; copy it again"


def decode_video(file: BinaryIO, timeline: Timeline, threads: int) -> Iterator[Frame]:
    """A damaged video gives what it has, then raises MienError."""
    with av.logging.Capture() as opening_log:
        container = _open(file, opening_log)
    with container:
        stream = _picture_stream(container, threads)
        decoder = Decoder(file, container, stream, timeline)
        converter = UprightConverter(stream)
        with closing(decoder.undamaged_pictures()) as pictures:
            for picture in pictures:
                if timeline.is_wanted():
                    share = decoder.packets.share_read
                    yield Frame(converter.to_bgr(picture), timeline.index, timeline.t, share=share)
        if decoder.broken_at_s is not None or _was_damaged_on_opening(container, opening_log):
            raise MienError(_damage_text(decoder, timeline))
    if not decoder.pictures_read:
        raise MienError(_NOT_A_VIDEO)


def _open(file: BinaryIO, log: Log) -> InputContainer:
    address = f"file:{file.name}"  # or a name with a colon in it would be taken for a protocol
    try:
        return av.open(address, "r", container_options=_OPEN_OPTIONS, metadata_errors="replace")
    except av.FFmpegError as error:
        has_no_index = "moov atom not found\n" in complaints_of(MP4, log)
        raise MienError(_NO_INDEX if has_no_index else _NOT_A_VIDEO) from error


def _picture_stream(container: InputContainer, threads: int) -> av.VideoStream:
    """The one that a player shows, ready to be decoded: the first default, or else the first."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context and Disposition.attached_pic not in stream.disposition
    ]
    if not streams:
        raise MienError(_NOT_A_VIDEO)
    stream = max(streams, key=lambda stream: Disposition.default in stream.disposition)
    if stream.width * stream.height > MAX_PIXELS:
        raise MienError(TOO_MANY_PIXELS)
    stream.codec_context.options["max_pixels"] = str(MAX_PIXELS)
    stream.codec_context.thread_type = "AUTO"
    stream.codec_context.thread_count = threads
    return stream


def _was_damaged_on_opening(container: InputContainer, log: Log) -> bool:
    """FFmpeg reads the first seconds as it opens a file, and reports a hole in them only then."""
    complaints = complaints_of(container.format.name, log)
    if container.format.name == MP4:  # cameras' own boxes draw complaints that do no harm
        return any("partial file" in complaint for complaint in complaints)
    return bool(complaints)


def _damage_text(decoder: Decoder, timeline: Timeline) -> str:
    place = "" if decoder.broken_at_s is None else f" at {clock_text(decoder.broken_at_s)}"
    facts = [
        f"the video is cut off or damaged{place}",
        f"{counted(decoder.pictures_read, 'frame')} could be read",
        *timeline.warnings(),
    ]
    if decoder.packets.is_short_avi():
        facts.append("its index is lost, so the times after any hole are too early")
    return "; ".join([*facts, "copy it again"])
