"""Finding a user's images and videos, and reading their frames."""

import logging
import os
import re
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from mien.capture.frame import Frame
from mien.capture.timeline import Report, Timeline, Wanted, every_frame
from mien.common.errors import MienError
from mien.common.text import counted

log = logging.getLogger(__name__)

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".bmp", ".webp", ".tif", ".tiff"),
    *(".heic", ".heif", ".hif", ".avif", ".pgm", ".ppm"),
}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".flv"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv", ".ogv", ".gif"),
    *(".3g2", ".f4v", ".asf", ".vob", ".m2t", ".dv", ".mxf", ".dav", ".wtv", ".rm", ".rmvb"),
    *(".nut", ".ivf", ".y4m", ".qt", ".mod", ".tod"),
}
# These two kinds cannot be read. They are named in an error, not passed over as stray files.
_BARE_VIDEO_SUFFIXES = {".h264", ".264", ".h265", ".265", ".hevc", ".m2v", ".mjpeg", ".mjpg"}
_RAW_PHOTO_SUFFIXES = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"}
_UNSUPPORTED_SUFFIXES = {".jxl", ".jp2", *_RAW_PHOTO_SUFFIXES}
_MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES | _BARE_VIDEO_SUFFIXES | _UNSUPPORTED_SUFFIXES

# A file's first bytes say what it is. Its name may not: photos are often renamed, not converted.
_SIGNATURE_BYTES = 12
_JPEG_SIGNATURE = b"\xff\xd8\xff"
_IMAGE_SIGNATURE = re.compile(
    rb"""\xff\xd8\xff | \x89PNG | RIFF....WEBP | BM | II[*+]\0 | MM\0[*+] | P[2356]\s
    | ....ftyp(hei[cxms] | m[is]f1 | avi[fs])""",
    re.DOTALL | re.VERBOSE,
)
# What cameras and phones write: JPEG, MP4 or HEIC but for sound alone, Matroska and AVI.
_CAMERA_SIGNATURE = re.compile(
    rb"\xff\xd8\xff | ....ftyp(?!M4A) | \x1aE\xdf\xa3 | RIFF....AVI", re.DOTALL | re.VERBOSE
)
# The start code of H.264 and H.265, which an MPEG program stream or an MP4 box may begin with too.
_BARE_VIDEO_SIGNATURE = re.compile(
    rb"(?!....(ftyp|moov|mdat|wide|free))\0\0\0?\x01(?!\xba)", re.DOTALL
)


def media_files_in(paths: Iterable[str], report: Report) -> list[str]:
    """The files that a user means by `paths`: each file as given, and those under each folder."""
    files: list[str] = []
    for path in paths:
        if os.path.isdir(path):
            files += media_files_under(path, report)
        else:
            files.append(path)
    return files


def media_files_under(folder: str, report: Report) -> list[str]:
    """Images and videos in name order, with `folder` spelt as given. Hidden ones are left out."""
    files = []
    misnamed = []
    for path in _files_under(folder, report):
        if Path(path).suffix.lower() in _MEDIA_SUFFIXES:
            files.append(path)
        elif not os.path.exists(path):  # perhaps to a folder on a disk that is not plugged in
            report(f"{path}: a link that leads nowhere")
        elif _is_media_by_content(path):
            misnamed.append(path)
    if misnamed:
        log.warning(
            "%s: %s passed over for the extension alone, such as %s; rename what should be read",
            folder,
            counted(len(misnamed), "file"),
            misnamed[0],
        )
    if not files:
        report(f"{folder}: no image or video in this folder")
    return files


def _is_media_by_content(path: str) -> bool:
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return False
    try:
        with open(path, "rb") as file:
            return bool(_CAMERA_SIGNATURE.match(file.read(_SIGNATURE_BYTES)))
    except OSError:
        return False


def _files_under(folder: str, report: Report) -> Iterator[str]:
    """Links are followed, but no folder is searched twice, so a loop of links ends."""

    def report_unreadable(error: OSError) -> None:
        report(f"{error.filename}: {error.strerror}")

    searched = set()
    for parent, folders, names in os.walk(folder, onerror=report_unreadable, followlinks=True):
        real_parent = os.path.realpath(parent)
        if real_parent in searched:
            folders.clear()
            continue
        searched.add(real_parent)
        folders[:] = _visible(folders)
        for name in _visible(names):
            yield os.path.join(parent, name)


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def read_frames(
    path: str | Path, threads: int = 0, *, wanted: Wanted = every_frame, warn: Report = log.warning
) -> Generator[Frame, None, None]:
    """Each frame of a file, upright, at the time at which a player shows it.

    A damaged file gives the frames that it has, then raises MienError. What is odd but no damage,
    such as a gap in time, goes to `warn` at the end.

    `wanted` is asked about each frame of a video, with its time, before the work of converting it.
    Photos are always given. With 0 `threads`, a video is decoded on every core.
    """
    timeline = Timeline(wanted)
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise MienError("not a file; name one image or video")
        with open(path, "rb") as file:
            yield from _decode(file, Path(path).suffix.lower(), timeline, threads)
    except OSError as error:
        raise MienError(f"{path}: {error.strerror}") from error
    except MienError as error:
        raise MienError(f"{path}: {error}") from error
    for warning in timeline.warnings():
        warn(f"{path}: {warning}")


def _decode(file: BinaryIO, suffix: str, timeline: Timeline, threads: int) -> Iterator[Frame]:
    signature = file.read(_SIGNATURE_BYTES)
    file.seek(0)
    _refuse_what_cannot_be_read(signature, suffix)
    # The decoders take 7 and 17 MB of memory, which a device with a camera must not pay.
    if _IMAGE_SIGNATURE.match(signature):
        from mien.capture.images import decode_image

        return decode_image(file, timeline)
    from mien.capture.video.frames import decode_video

    return decode_video(file, timeline, threads)


def _refuse_what_cannot_be_read(signature: bytes, suffix: str) -> None:
    if not signature:
        raise MienError("the file is empty")
    is_jpeg = signature.startswith(_JPEG_SIGNATURE)
    if suffix in _UNSUPPORTED_SUFFIXES and not is_jpeg:
        raise MienError(f"{suffix} cannot be read; save it as JPEG, as with darktable")
    is_motion_jpeg = is_jpeg and suffix in _BARE_VIDEO_SUFFIXES
    if is_motion_jpeg or _BARE_VIDEO_SIGNATURE.match(signature):
        raise MienError(
            "a bare video stream has no timestamps; wrap it at its own frame rate,"
            " as with `ffmpeg -r 30 -i FILE -c copy FILE.mp4`"
        )
