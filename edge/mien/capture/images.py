"""Decoding one image file."""

import os
import re
import tempfile
from typing import BinaryIO

import cv2
import numpy as np

from mien.capture.frame import Frame
from mien.common.errors import MienError
from mien.common.limits import MAX_IMAGE_BYTES, TOO_MANY_PIXELS
from mien.common.quiet import native_stderr_to

# JPEG, PNG, WebP, BMP, TIFF, PGM and PPM.
IMAGE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|BM|II\*\0|MM\0\*|P[2356]\s", re.DOTALL
)
# libjpeg fills what it has lost with grey, and only says so. Its other complaints are harmless.
_LOST_PIXELS = re.compile(rb"premature end|bad Huffman code|instead of RST", re.IGNORECASE)


def decode_image(file: BinaryIO) -> Frame:
    if os.fstat(file.fileno()).st_size > MAX_IMAGE_BYTES:
        raise MienError(f"larger than {MAX_IMAGE_BYTES >> 20} MB; scale it down")
    with tempfile.TemporaryFile() as complaints:
        try:
            with native_stderr_to(complaints):
                pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR)
        except cv2.error as error:
            raise MienError(TOO_MANY_PIXELS) from error
        complaints.seek(0)
        if pixels is None or _LOST_PIXELS.search(complaints.read()):
            raise MienError("the image is damaged or cut off; copy it again")
    return Frame(np.asarray(pixels, dtype=np.uint8), index=0, t=0.0, is_photo=True)
