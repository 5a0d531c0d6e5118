"""What the benchmark plays: frames, videos and photos, made afresh from one clip."""

import itertools
import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np

from mien.analysis.face.detect import is_black
from mien.capture.files import read_frames
from mien.common.arrays import Pixels

FPS = 30
SMALL_PX = (640, 360)
FULL_HD_PX = (1920, 1080)
PHONE_PHOTO_PX = (4608, 2592)  # 12 megapixels
SHORT_S = 4
LONG_S = 40
FULL_HD_S = 16
MANY_PHOTOS = 200
PHONE_PHOTOS = 5
_MOST_FRAMES_READ = 20 * FPS


def back_and_forth(clip: Path) -> list[Pixels]:
    """The clip's frames at the small size, forward and then back, so that a loop has no cut."""
    frames = itertools.islice(read_frames(clip), _MOST_FRAMES_READ)
    forward = [_letterboxed(frame.pixels_bgr) for frame in frames]
    return forward + forward[-2:0:-1]


def looped(pictures: list[Pixels], count: int) -> Iterator[Pixels]:
    return itertools.islice(itertools.cycle(pictures), count)


def resized(picture: Pixels, size_px: tuple[int, int]) -> Pixels:
    return np.asarray(cv2.resize(picture, size_px), np.uint8)


def _letterboxed(picture: Pixels) -> Pixels:
    width_px, height_px = SMALL_PX
    scale = min(width_px / picture.shape[1], height_px / picture.shape[0])
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    canvas = np.zeros((height_px, width_px, 3), np.uint8)
    canvas[: small.shape[0], : small.shape[1]] = small
    return canvas


class Files:
    """Each is made in `folder` when it is first asked for.

    Without a `photo_folder`, the clip's frames serve as photos.
    """

    def __init__(self, folder: Path, clip: Path, photo_folder: Path | None) -> None:
        self._folder = folder
        self._clip = clip
        self._photo_folder = photo_folder

    @cached_property
    def _pictures(self) -> list[Pixels]:
        return back_and_forth(self._clip)

    @cached_property
    def short_video(self) -> Path:
        return self._video("short.mp4", SHORT_S, SMALL_PX)

    @cached_property
    def long_video(self) -> Path:
        return self._video("long.mp4", LONG_S, SMALL_PX)

    @cached_property
    def full_hd_video(self) -> Path:
        return self._video("full-hd.mp4", FULL_HD_S, FULL_HD_PX)

    @cached_property
    def raw_frames(self) -> Path:
        path = self._folder / "frames.bgr"
        np.array(self._pictures).tofile(path)
        return path

    @cached_property
    def one_photo(self) -> Path:
        return self._photos("one", self._pictures[:1])

    @cached_property
    def photos_of_one_face(self) -> Path:
        """A clip may end in black frames, which `mien learn` would refuse."""
        lit = [picture for picture in self._pictures if not is_black(picture)]
        return self._photos("frames", looped(lit, MANY_PHOTOS))

    @cached_property
    def many_photos(self) -> Path:
        if self._photo_folder is None:
            return self.photos_of_one_face
        folder = self._folder / "many"
        folder.mkdir()
        for path in sorted(self._photo_folder.glob("*.jpg"))[:MANY_PHOTOS]:
            shutil.copy(path, folder)
        return folder

    @cached_property
    def phone_photos(self) -> Path:
        pictures = looped(self._pictures[:: FPS // 2], PHONE_PHOTOS)
        return self._photos("phone", (resized(picture, PHONE_PHOTO_PX) for picture in pictures))

    def _photos(self, name: str, pictures: Iterable[Pixels]) -> Path:
        folder = self._folder / name
        folder.mkdir()
        for number, picture in enumerate(pictures):
            cv2.imwrite(str(folder / f"{number:03}.jpg"), picture)
        return folder

    def _video(self, name: str, duration_s: int, size_px: tuple[int, int]) -> Path:
        """H.264, as cameras and phones write it."""
        path = self._folder / name
        with av.open(path, "w") as video:
            stream = video.add_stream("libx264", FPS, {"preset": "superfast"})
            stream.width, stream.height = size_px
            for picture in looped(self._pictures, duration_s * FPS):
                frame = av.VideoFrame.from_ndarray(resized(picture, size_px), format="bgr24")
                video.mux(stream.encode(frame))
            video.mux(stream.encode(None))
        return path
