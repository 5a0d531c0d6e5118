"""Decoding an image file: one photo, several pages, or an animation.

Pillow reads every header, and the pixels of HEIC, AVIF, WebP and animations. OpenCV reads
the rest: unlike Pillow, it scales 16 bits to 8, and says when a part of a JPEG is missing.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from mien.capture.frame import Frame
from mien.capture.timeline import Timeline
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.common.files import BLOCK_OF_ZEROS
from mien.common.limits import MAX_IMAGE_BYTES, MAX_PIXELS, TOO_MANY_PIXELS
from mien.common.quiet import native_stderr_to

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Editors keep their history in a PNG, and Pillow would refuse one with over 1 MB of it.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY

# OpenCV 4.11 reads WebP too, but leaves one that is tagged as sideways on its side.
_PILLOWS_FORMATS = {"HEIF", "AVIF", "WEBP"}
_ANIMATED_FORMATS = {"PNG", "WEBP", "AVIF"}
# A phone's JPEG may hold further pictures too, but those are maps of its depth or brightness.
_PAGED_FORMATS = {"TIFF", "HEIF"}
# Their decoders make pixels of any bytes, also of the zeros that a power cut leaves.
_UNCHECKED_FORMATS = {"WEBP", "AVIF"}
_METADATA_KEYS = ("exif", "xmp", "icc_profile")
_LOSSLESS_WEBP_CHUNK = re.compile(rb"VP8L|ALPH")
_TIFF_THUMBNAIL_BIT = 1
# Browsers show a frame that asks for 10 ms or less for 100 ms.
_HURRIED_FRAME_MS = 10
_DEFAULT_FRAME_MS = 100
# libjpeg fills what it has lost with grey, and only says so. Its other complaints are harmless.
_LOST_PIXELS = re.compile(rb"premature end|bad Huffman code|instead of RST", re.IGNORECASE)
_DAMAGED = "the image is damaged or cut off; copy it again, or save it as JPEG"


def decode_image(file: BinaryIO, timeline: Timeline) -> Iterator[Frame]:
    if os.fstat(file.fileno()).st_size > MAX_IMAGE_BYTES:
        raise MienError(f"larger than {MAX_IMAGE_BYTES >> 20} MB; scale it down")
    with _plain_errors():
        image = Image.open(file)
        count: int = getattr(image, "n_frames", 1)
    if image.format in _UNCHECKED_FORMATS and _has_a_hole(file, image):
        raise MienError(_DAMAGED)
    if count > 1 and image.format in _ANIMATED_FORMATS:
        return _animation(image, count, timeline)
    return _photos(file, image, count if image.format in _PAGED_FORMATS else 1)


def _has_a_hole(file: BinaryIO, image: Image.Image) -> bool:
    """Lossy pixels never hold a disk block of zeros, though padded metadata may."""
    file.seek(0)
    content = file.read()
    if _LOSSLESS_WEBP_CHUNK.search(content):
        return False
    in_metadata = sum(image.info.get(key, b"").count(BLOCK_OF_ZEROS) for key in _METADATA_KEYS)
    return content.count(BLOCK_OF_ZEROS) > in_metadata


def _photos(file: BinaryIO, image: Image.Image, pages: int) -> Iterator[Frame]:
    for page in range(pages):
        with _plain_errors():
            image.seek(page)
            if pages > 1 and _is_thumbnail(image):
                continue
            _check_size(image)
            pixels = _decode_page(file, image, page)
        yield Frame(pixels, index=page, t=0.0, is_photo=True, share=page / pages)


def _animation(image: Image.Image, count: int, timeline: Timeline) -> Iterator[Frame]:
    _check_size(image)
    # A PNG may begin with a still for viewers that cannot play it.
    first = 1 if image.info.get("default_image") else 0
    elapsed_ms = 0.0
    for number in range(first, count):
        with _plain_errors():
            image.seek(number)
            pixels = _upright_bgr(image)
        timeline.advance(elapsed_ms / 1000, _DEFAULT_FRAME_MS / 1000)
        if timeline.is_wanted():
            yield Frame(pixels, timeline.index, timeline.t, share=number / count)
        shown_ms = image.info.get("duration", 0)
        elapsed_ms += shown_ms if shown_ms > _HURRIED_FRAME_MS else _DEFAULT_FRAME_MS


def _decode_page(file: BinaryIO, image: Image.Image, page: int) -> Pixels:
    if image.format in _PILLOWS_FORMATS:
        return _upright_bgr(image)
    if image.format == "TIFF":
        image.load()  # which fails on a damaged strip, where OpenCV goes on
    file.seek(0)
    content = np.frombuffer(file.read(), np.uint8)
    if page == 0:
        pixels = cv2.imdecode(content, cv2.IMREAD_COLOR)
    else:
        _, (pixels,) = cv2.imdecodemulti(content, cv2.IMREAD_COLOR, range=(page, page + 1))
    if pixels is None:
        raise MienError(_DAMAGED)
    return np.asarray(pixels, np.uint8)


def _upright_bgr(image: Image.Image) -> Pixels:
    rgb = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), np.uint8)


def _is_thumbnail(image: Image.Image) -> bool:
    return bool(image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _TIFF_THUMBNAIL_BIT)


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise MienError(TOO_MANY_PIXELS)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Keeps the decoders' complaints off the terminal, and turns their failures into MienError."""
    with tempfile.TemporaryFile() as complaints:
        try:
            with native_stderr_to(complaints):
                yield
        except MienError:
            raise
        except Image.DecompressionBombError as error:
            raise MienError(TOO_MANY_PIXELS) from error
        except Exception as error:  # on bad data, Pillow's readers raise nearly every kind
            raise MienError(_DAMAGED) from error
        complaints.seek(0)
        if _LOST_PIXELS.search(complaints.read()):
            raise MienError(_DAMAGED)
