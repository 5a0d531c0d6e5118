"""Frames from image and video files."""

import os
import re
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from mien.capture.frame import Frame
from mien.capture.images import IMAGE_START, decode_image
from mien.capture.videos import decode_video
from mien.common.errors import MienError

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp"),
    *(".tif", ".tiff", ".pgm", ".ppm"),
}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".flv"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv", ".ogv", ".gif"),
}
# These two kinds cannot be read. They are named in an error, not passed over as stray files.
BARE_VIDEO_SUFFIXES = {".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"}
UNSUPPORTED_SUFFIXES = {".heic", ".heif", ".avif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw"}
# By their first bytes, since a HEIC photo is often renamed to .jpg, not converted.
_HEIF_START = re.compile(rb"....ftyp(hei[cxms]|mif1|avif)", re.DOTALL)


def media_files_under(folder: str, report: Callable[[str], None]) -> Iterator[str]:
    """Images and videos in name order, with `folder` spelt as given. Hidden ones are left out."""
    known, found = (
        IMAGE_SUFFIXES | VIDEO_SUFFIXES | BARE_VIDEO_SUFFIXES | UNSUPPORTED_SUFFIXES,
        False,
    )
    for parent, folders, names in os.walk(
        folder, onerror=lambda error: report(f"{error.filename}: {error.strerror}")
    ):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in known:
                found = True
                yield os.path.join(parent, name)
    if not found:
        report(f"{folder}: no image or video in this folder")


def read_frames(path: str | Path, threads: int = 0) -> Generator[Frame, None, None]:
    """Every frame of a file, upright. A damaged video gives what it has, then raises MienError."""
    suffix = Path(path).suffix.lower()
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise MienError("not a file; name one image or video")
        # Python opens the file: OpenCV takes some names for patterns, and crashes on others.
        with open(path, "rb") as file:
            if not file.peek(1):
                raise MienError("the file is empty")
            if _HEIF_START.match(start := file.peek(12)):
                raise MienError(
                    "HEIC and AVIF cannot be read; save it as JPEG, as with heif-convert"
                )
            is_image = IMAGE_START.match(start) and suffix not in BARE_VIDEO_SUFFIXES
            if suffix in UNSUPPORTED_SUFFIXES and not start.startswith(b"\xff\xd8"):
                raise MienError(f"{suffix} cannot be read; save it as JPEG, as with darktable")
            yield from [decode_image(file)] if is_image else decode_video(file, threads)
    except OSError as error:
        raise MienError(f"{path}: {error.strerror}") from error
    except MienError as error:
        raise MienError(f"{path}: {error}") from error
