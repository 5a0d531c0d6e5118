"""Made-up rooms: what a home's light and a cheap camera do to a picture from a studio."""

from dataclasses import dataclass

import cv2
import numpy as np

from mien.common.arrays import Floats, Pixels

# Pixels this bright in every colour are the studio's wall, which a backlight turns into a window.
WALL_LEVEL = 230


@dataclass(frozen=True)
class Room:
    """With the defaults, a picture stays as it is.

    `slant` is how much larger one edge of the picture appears than its middle, across and down, as
    for a camera that hangs beside or above the face. `side_light` is the same for brightness.
    `stretch` is a factor on the width alone: video is often shown in another shape than it was
    filmed in, and some faces are simply long. With `enlarged`, a picture that `scale` made small
    gets its size back, and none of its detail.
    """

    slant: tuple[float, float] = (0.0, 0.0)
    roll_deg: float = 0.0
    scale: float = 1.0
    stretch: float = 1.0
    enlarged: bool = False
    exposure: float = 1.0
    side_light: tuple[float, float] = (0.0, 0.0)
    backlit: bool = False
    haze_level: float = 0.0
    grey: bool = False
    blur_px: float = 0.0
    noise_level: float = 0.0
    jpeg_quality: int | None = None

    def film(self, picture_bgr: Pixels, rng: np.random.Generator) -> Pixels:
        """In the order in which it happens: view, light, lens, sensor and codec."""
        levels = self._lit(self._viewed(picture_bgr))
        if self.blur_px:
            levels = np.asarray(cv2.GaussianBlur(levels, (0, 0), self.blur_px), np.float32)
        if self.noise_level:
            noise = rng.standard_normal((*levels.shape[:2], 1), np.float32)
            levels += self.noise_level * noise
        picture = self._encoded(levels.clip(0, 255).astype(np.uint8))
        if not self.enlarged:
            return picture
        return np.asarray(cv2.resize(picture, None, fx=1 / self.scale, fy=1 / self.scale), np.uint8)

    def _viewed(self, picture: Pixels) -> Pixels:
        if any(self.slant) or self.roll_deg:
            height_px, width_px = picture.shape[:2]
            from_centre = np.array([[1, 0, width_px / 2], [0, 1, height_px / 2], [0, 0, 1]])
            view = np.eye(3)
            view[:2] = cv2.getRotationMatrix2D((0, 0), self.roll_deg, 1)
            view[2, :2] = np.array(self.slant) / (height_px / 2)
            # What is seen at a slant is also foreshortened.
            view[:2, :2] *= np.sqrt(1 - np.square(self.slant))
            matrix = from_centre @ view @ np.linalg.inv(from_centre)
            size = (width_px, height_px)
            warped = cv2.warpPerspective(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE)
            picture = np.asarray(warped, np.uint8)
        if self.scale == 1 and self.stretch == 1:
            return picture
        across = self.scale * self.stretch
        small = cv2.resize(picture, None, fx=across, fy=self.scale, interpolation=cv2.INTER_AREA)
        return np.asarray(small, np.uint8)

    def _lit(self, picture: Pixels) -> Floats:
        height_px, width_px = picture.shape[:2]
        across = np.linspace(-1, 1, width_px, dtype=np.float32) * (width_px / height_px)
        down = np.linspace(-1, 1, height_px, dtype=np.float32)[:, None]
        gain = self.exposure * np.exp(self.side_light[0] * across + self.side_light[1] * down)
        levels = picture * gain[..., None] + np.float32(self.haze_level)
        if self.backlit:
            is_wall = cv2.inRange(picture, np.full(3, WALL_LEVEL), np.full(3, 255))
            glare = cv2.GaussianBlur(is_wall, (0, 0), 1.5)[..., None] / np.float32(255)
            levels += glare * (255 - levels)
        if self.grey:
            levels = cv2.cvtColor(cv2.cvtColor(levels, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        return np.asarray(levels, np.float32)

    def _encoded(self, picture: Pixels) -> Pixels:
        if self.jpeg_quality is None:
            return picture
        _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


def random_room(rng: np.random.Generator) -> Room:
    """For a face about 110 px wide. Each fault is in some rooms, so that most have two or three."""

    def sometimes(share: float, low: float, high: float, otherwise: float = 0.0) -> float:
        return float(rng.uniform(low, high)) if rng.random() < share else otherwise

    backlit = bool(rng.random() < 0.25)
    exposure = rng.uniform(0.18, 0.45) if backlit else sometimes(0.5, 0.35, 1.1, otherwise=1.0)
    enlarged = bool(rng.random() < 0.15)
    scale = rng.uniform(0.33, 0.6) if enlarged else sometimes(0.35, 0.5, 0.8, otherwise=1.0)
    return Room(
        slant=(sometimes(0.4, -0.3, 0.3), sometimes(0.5, -0.35, 0.35)),
        roll_deg=sometimes(0.4, -15, 15),
        scale=float(scale),
        stretch=sometimes(0.7, 0.7, 1.15, otherwise=1.0),
        enlarged=enlarged,
        exposure=float(exposure),
        side_light=(sometimes(0.4, -0.9, 0.9), sometimes(0.3, -0.7, 0.7)),
        backlit=backlit,
        haze_level=sometimes(0.3, 5, 30),
        grey=bool(rng.random() < 0.2),
        blur_px=scale * sometimes(0.4, 0.6, 1.6),
        noise_level=float(exposure * scale) * sometimes(0.55, 4, 22),
        jpeg_quality=round(sometimes(0.35, 20, 70)) or None,
    )
