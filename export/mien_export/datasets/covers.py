"""Made-up things in front of a face: masks, glasses, hands and cups, no two alike.

Places are in shares of the face's box, so that (0, 0) is its top left and (1, 1) its bottom right.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from mien.common.arrays import Floats, Pixels

Kind = Literal["mask", "sunglasses", "spectacles", "hand", "cup"]
Point = tuple[float, float]
# Left, top, width and height of a face, in pixels.
FaceBox = tuple[float, float, float, float]

LEFT_EYE = (0.275, 0.31)
RIGHT_EYE = (0.725, 0.31)
MOUTH = (0.5, 0.73)
_NOSE = (0.5, 0.48)

# A sprite reaches half a face beyond each side of the box.
_MARGIN = 0.5
_SPRITE_PX = 192
_PX_PER_FACE = _SPRITE_PX / (1 + 2 * _MARGIN)
# The place of each of a sprite's pixels.
_Y, _X = (np.indices((_SPRITE_PX, _SPRITE_PX), np.float32) + 0.5) / _PX_PER_FACE - _MARGIN
# In a sprite of skin, this level stands for the colour of the face behind it.
_SKIN_LEVEL = 128


@dataclass(frozen=True, eq=False)
class Cover:
    """`sprite` is square, in BGRA. One that `is_skin` takes its colour from the face."""

    sprite: Pixels
    is_skin: bool = False

    def __call__(self, frame_bgr: Pixels, box: FaceBox) -> Pixels:
        """A copy of the frame, in which the face in `box` has the cover on."""
        covered, _ = self.draw(frame_bgr, box)
        return covered

    def draw(self, frame_bgr: Pixels, box: FaceBox) -> tuple[Pixels, Floats]:
        """The covered frame, and how much of each pixel is hidden, from 0 to 1."""
        left, top, width, height = box
        scale = (1 + 2 * _MARGIN) / len(self.sprite)
        to_frame = np.array(
            [
                [scale * width, 0, left - _MARGIN * width],
                [0, scale * height, top - _MARGIN * height],
            ]
        )
        placed = cv2.warpAffine(self.sprite, to_frame, frame_bgr.shape[1::-1])
        colours = cv2.cvtColor(placed, cv2.COLOR_BGRA2BGR)
        if self.is_skin:
            colours = cv2.transform(colours, np.diag(_skin_bgr(frame_bgr, box) / _SKIN_LEVEL))
        opacity = placed[:, :, 3] / np.float32(255)
        covered = cv2.blendLinear(colours, frame_bgr, opacity, 1 - opacity)
        return np.asarray(covered, np.uint8), opacity

    def for_faces_of(self, width_px: float) -> "Cover":
        """The same cover with fewer pixels, whose pattern does not alias on so small a face."""
        side_px = round((1 + 2 * _MARGIN) * width_px)
        sprite = cv2.resize(self.sprite, (side_px, side_px), interpolation=cv2.INTER_AREA)
        return replace(self, sprite=np.asarray(sprite, np.uint8))


def random_cover(kind: Kind, rng: np.random.Generator) -> Cover:
    """Sunglasses hide the eyes, and spectacles nothing. The others hide the mouth."""
    canvas = _Canvas()
    _PAINTERS[kind](canvas, rng)
    return Cover(canvas.sprite(), is_skin=kind == "hand")


def _skin_bgr(frame_bgr: Pixels, box: FaceBox) -> Floats:
    left, top, width, height = box
    nose = (left + _NOSE[0] * width, top + _NOSE[1] * height)
    nose_and_cheeks = cv2.getRectSubPix(frame_bgr, (round(width / 2), round(height / 6)), nose)
    return np.array(cv2.mean(nose_and_cheeks)[:3])


class _Canvas:
    """A sprite in the making. Each coat of paint lies over those before it."""

    def __init__(self) -> None:
        self._colours = np.zeros((_SPRITE_PX, _SPRITE_PX, 3), np.float32)
        self._opacity = np.zeros((_SPRITE_PX, _SPRITE_PX), np.float32)

    def paint(self, opacity: Floats, colours: Floats) -> None:
        """`colours` is one BGR colour, or one for each pixel."""
        coat = np.broadcast_to(colours, self._colours.shape).astype(np.float32)
        opacity = opacity.astype(np.float32)
        showing_through = self._opacity * (1 - opacity)
        blended = cv2.blendLinear(coat, self._colours, opacity, showing_through)
        self._colours = np.asarray(blended, np.float32)
        self._opacity = opacity + showing_through

    def cast_shadow(self, shape: Floats, rng: np.random.Generator) -> None:
        shadow = cv2.GaussianBlur(shape, (0, 0), rng.uniform(1, 4))
        lower = np.roll(shadow, rng.integers(4), axis=0)
        self.paint(rng.uniform(0, 0.5) * lower, np.zeros(3))

    def sprite(self) -> Pixels:
        return np.dstack([self._colours, 255 * self._opacity]).clip(0, 255).astype(np.uint8)


# Shapes, as an opacity for each pixel.


def _inside(depth: Floats) -> Floats:
    """A shape with a soft edge, from how far inside it each pixel lies."""
    return np.asarray(np.clip(depth * _PX_PER_FACE + 0.5, 0, 1), np.float32)


def _polygon(corners: Floats) -> Floats:
    shape = np.zeros((_SPRITE_PX, _SPRITE_PX), np.uint8)
    corners_px = ((corners + _MARGIN) * _PX_PER_FACE).round().astype(np.int32)
    cv2.fillPoly(shape, [corners_px], 255, cv2.LINE_AA)
    return shape / np.float32(255)


def _oval_depth(centre: Point, half_size: Point, squareness: float = 2.0) -> Floats:
    """A `squareness` of 2 gives an ellipse, and 6 nearly a rectangle."""
    across = np.abs((_X[:1] - centre[0]) / half_size[0]) ** squareness
    down = np.abs((_Y[:, :1] - centre[1]) / half_size[1]) ** squareness
    return np.asarray((1 - (across + down) ** (1 / squareness)) * min(half_size), np.float32)


def _distance_to_line(start: Floats, end: Floats) -> Floats:
    start_x, start_y = start.tolist()
    across, down = (end - start).tolist()
    along = ((_X - start_x) * across + (_Y - start_y) * down) / (across**2 + down**2)
    along = along.clip(0, 1)
    return np.asarray(cv2.magnitude(_X - start_x - along * across, _Y - start_y - along * down))


# Surfaces.


def _colour(rng: np.random.Generator) -> Floats:
    """From black to white, and from grey to vivid."""
    level = rng.uniform(5, 250)
    return np.asarray(level + rng.uniform(0, 60) * rng.standard_normal(3)).clip(0, 255)


def _clouds(rng: np.random.Generator, across: int, down: int) -> Floats:
    """Smooth noise with a deviation of about 1, and about this many bumps each way."""
    coarse = rng.standard_normal((down, across), np.float32)
    clouds = cv2.resize(coarse, (_SPRITE_PX, _SPRITE_PX), interpolation=cv2.INTER_CUBIC)
    return np.asarray(clouds, np.float32)


def _waves(angle_rad: float, period: float) -> Floats:
    along = _X * math.cos(angle_rad) + _Y * math.sin(angle_rad)
    return np.asarray(np.sin(2 * math.pi * along / period), np.float32)


def _pattern(rng: np.random.Generator) -> Floats:
    """Positive where cloth or china has its second colour."""
    angle_rad = rng.uniform(0, math.pi)
    period = rng.uniform(0.07, 0.35)
    stripes = _waves(angle_rad, period)
    cross_stripes = _waves(angle_rad + math.pi / 2, period)
    bumps = int(rng.integers(8, 45))
    match rng.choice(["stripes", "checks", "dots", "blots", "badge"]):
        case "stripes":
            return stripes - rng.uniform(0, 0.7)
        case "checks":
            return stripes * cross_stripes
        case "dots":
            return stripes + cross_stripes - 1
        case "blots":
            return _clouds(rng, bumps, bumps) - rng.uniform(0, 1.2)
        case _:
            centre = (rng.uniform(0.2, 0.8), rng.uniform(0.6, 0.9))
            return 30 * _oval_depth(centre, (rng.uniform(0.04, 0.13), rng.uniform(0.04, 0.13)))


def _material(rng: np.random.Generator) -> Floats:
    """Half of them are plain. All are lit unevenly."""
    colours = np.broadcast_to(_colour(rng), (_SPRITE_PX, _SPRITE_PX, 3)).astype(np.float32)
    if rng.random() < 0.5:
        second_share = np.clip(4 * _pattern(rng), 0, 1)[..., None]
        colours += second_share * (_colour(rng).astype(np.float32) - colours)
    light = 1 + rng.uniform(0, 0.2) * _clouds(rng, 6, 6)
    return np.asarray(colours * light[..., None])


# The things themselves.


def _paint_mask(canvas: _Canvas, rng: np.random.Generator) -> None:
    """A medical or cloth mask, over the nose or below it; or, wider and longer, a scarf."""
    top = rng.uniform(0.37, 0.47) if rng.random() < 0.8 else rng.uniform(0.55, 0.6)
    is_scarf = rng.random() < 0.15
    side = -0.12 if is_scarf else rng.uniform(-0.03, 0.12)
    bottom = 1.4 if is_scarf else rng.uniform(0.95, 1.08)
    shoulder = top + rng.uniform(0, 0.14)
    left_half = np.array(
        [(0.42, top), (side, shoulder), (side + 0.05, 0.82), (side + 0.27, bottom)]
    )
    right_half = left_half[::-1] * (-1, 1) + (1, 0)
    shape = _polygon(np.vstack([left_half, right_half]) + rng.normal(0, 0.012, (8, 2)))
    pleats = rng.uniform(0, 0.12) * _waves(rng.normal(math.pi / 2, 0.1), rng.uniform(0.08, 0.2))
    creases = rng.uniform(0, 0.1) * _clouds(rng, int(rng.integers(5, 14)), int(rng.integers(8, 35)))
    ridge = rng.uniform(-0.25, 0.25) * np.tanh(
        (_X - rng.normal(0.5, 0.05)) / rng.uniform(0.02, 0.3)
    )
    canvas.cast_shadow(shape, rng)
    canvas.paint(shape, _material(rng) * (1 + pleats + creases + ridge)[..., None])


def _paint_glasses(
    canvas: _Canvas, rng: np.random.Generator, lens_opacity: Floats, lens_colours: Floats
) -> None:
    half_size = (rng.uniform(0.16, 0.225), rng.uniform(0.08, 0.16))
    squareness = rng.uniform(1.8, 5)
    outward = rng.uniform(0, 0.025)
    height = LEFT_EYE[1] + rng.uniform(0, 0.3) * half_size[1]
    depth = np.maximum(
        _oval_depth((LEFT_EYE[0] - outward, height), half_size, squareness),
        _oval_depth((RIGHT_EYE[0] + outward, height), half_size, squareness),
    )
    lenses = _inside(depth)
    thickness = rng.uniform(0.004, 0.035)
    bar = _oval_depth((0.5, height - half_size[1] / 2), (0.53, thickness), squareness=6)
    rims = _inside(np.maximum(depth + thickness, bar)) * (1 - lenses)
    canvas.cast_shadow(np.maximum(rims, lenses * lens_opacity), rng)
    canvas.paint(lenses * lens_opacity, lens_colours)
    canvas.paint(rims, _colour(rng) * rng.choice([0.15, 1]))


def _paint_sunglasses(canvas: _Canvas, rng: np.random.Generator) -> None:
    is_mirrored = rng.random() < 0.25
    tint = _colour(rng) * (1 if is_mirrored else rng.uniform(0.05, 0.3))
    bumps = int(rng.integers(8, 40))
    reflections = np.clip(_clouds(rng, bumps, bumps) - rng.uniform(0, 2), 0, 1)
    fade = rng.uniform(-150, 150) * (_Y - LEFT_EYE[1])
    colours = tint + (rng.uniform(0, 140) * reflections + fade)[..., None]
    opacity = np.full_like(_X, min(rng.uniform(0.85, 1.15), 1))
    _paint_glasses(canvas, rng, opacity, colours.clip(0, 255))


def _paint_spectacles(canvas: _Canvas, rng: np.random.Generator) -> None:
    glare = np.clip(_clouds(rng, 25, 25) - 1.2, 0, 0.6)
    _paint_glasses(canvas, rng, rng.uniform(0, 0.25) + glare, _colour(rng))


def _paint_hand(canvas: _Canvas, rng: np.random.Generator) -> None:
    """Flat or as a fist, coming from below or from either side."""
    angle_rad = rng.uniform(-1.7, 1.7)
    along = np.array([math.sin(angle_rad), -math.cos(angle_rad)])
    across = np.array([-along[1], along[0]])
    radius = rng.uniform(0.055, 0.075)
    length = rng.uniform(0.4, 0.6) if rng.random() < 0.75 else rng.uniform(0.15, 0.3)
    # Fingers that point upward must stop short of the eyes.
    reach = 0.16 + rng.uniform(0.05, 0.25) * abs(along[0])
    knuckles = MOUTH + (reach - length) * along + rng.normal(0, 0.02, 2)

    palm = _distance_to_line(knuckles - 0.1 * along, knuckles - 0.9 * along)
    parts = [(palm, 4 * radius)]
    for place in (-1.5, 1.5, -0.5, 0.5):
        root = knuckles + 1.9 * radius * place * across
        direction = along + rng.uniform(0, 0.05) * place * across
        tip = root + length * (1 - 0.08 * abs(place)) * direction
        parts.append((_distance_to_line(root, tip), radius))

    shapes = [_inside(part_radius - distance) for distance, part_radius in parts]
    canvas.cast_shadow(np.max(shapes, axis=0), rng)
    wrinkles = rng.uniform(0, 0.05) * _clouds(rng, 30, 30)
    light = rng.uniform(0.75, 1.3) * (1 + rng.uniform(0.02, 0.18) * _clouds(rng, 8, 8) + wrinkles)
    edge_darkness = rng.uniform(0.15, 0.65)
    # A finger's outline fades out where it grows from the palm.
    off_the_palm = np.clip(palm / radius - 2, 0, 1)
    for shape, (distance, part_radius) in zip(shapes, parts, strict=True):
        roundness = np.minimum(distance / part_radius, 1) ** 3
        level = _SKIN_LEVEL * light * (1 - edge_darkness * roundness * off_the_palm)
        canvas.paint(shape, level[..., None])


def _paint_cup(canvas: _Canvas, rng: np.random.Generator) -> None:
    """Or a phone, a book or a tissue: anything from round to square that is held to the mouth."""
    half_size = (rng.uniform(0.24, 0.5), rng.uniform(0.25, 0.55))
    centre = (rng.normal(0.5, 0.03), rng.uniform(0.45, 0.6) + half_size[1])
    depth = _oval_depth(centre, half_size, squareness=rng.uniform(2.5, 8))
    rim = 1 - _inside(depth - rng.uniform(0.01, 0.05))
    shading = 1 - rng.uniform(0, 0.5) * np.square((_X - centre[0]) / half_size[0]).clip(0, 1)
    canvas.cast_shadow(_inside(depth), rng)
    light = shading + rng.uniform(-0.4, 0.3) * rim
    canvas.paint(_inside(depth), _material(rng) * light[..., None])


_PAINTERS: dict[Kind, Callable[[_Canvas, np.random.Generator], None]] = {
    "mask": _paint_mask,
    "sunglasses": _paint_sunglasses,
    "spectacles": _paint_spectacles,
    "hand": _paint_hand,
    "cup": _paint_cup,
}
