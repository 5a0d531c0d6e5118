"""Describes how a face looks, to tell a person's return from a stranger's arrival.

The mesh lays the face flat, which takes out most of its pose and expression. Histograms of its
edges then take out the light, and a learned whitening plays down what still varies within one
person. With the colours of hair and skin, that tells a few people apart before one camera. It is
far too weak to identify anybody.
"""

import io
import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.face.mesh import LEFT_EYE_OUTER, RIGHT_EYE_OUTER, Mesh, face_size_px
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.imaging.region import Region
from mien.analysis.imaging.sift import ORIENTATIONS, orientation_votes
from mien.analysis.records.quality import Quality
from mien.common.arrays import Floats, Pixels, unit_length

# Along each side of the flat face: the nodes that the mesh places, and the histograms.
NODES = 11
CELLS = 12
CELL_PX = 5
FLAT_PX = CELLS * CELL_PX
OVERSAMPLING = 2
# Added before the logarithm, so that noise in the shadows stays small.
BLACK_LEVEL = 8.0
# Keeps the noise in a smooth cheek from being stretched into edges.
LEAST_ENERGY_SHARE = 0.15
# The upper and the lower half of the face are described apart, since one is often covered.
HALVES = 2
_UPPER = 0
_LOWER = 1
_POOLING = np.eye(CELLS, dtype=np.float32).repeat(CELL_PX, axis=1)
_MIRRORED_ORIENTATIONS = (ORIENTATIONS // 2 - np.arange(ORIENTATIONS)) % ORIENTATIONS

# Colours are taken from a patch around the eyes, from the hair down to the nose.
COLOUR_PATCH_FACES = 1.2
COLOUR_PATCH_PX = 24
_HAIR_AND_SKIN = np.s_[:21, 5:19]
_COLOUR_BLACK_LEVEL = np.float32(12)
# From logarithms of blue, green and red: lightness, which counts least, then redness and blueness.
_COLOUR_AXES = np.array([[0.1, 0, 1], [0.1, -1, -1], [0.1, 1, 0]], np.float32)
_COLOUR_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7])
# The penalty rises with the colours' root-mean-square distance, between these two points. It is
# capped, since a lamp changes colours too.
_COLOUR_DISTANCES = (0.015, 0.045)
_COLOUR_PENALTIES = (0.0, 0.15)

# A crop is unchanged within this share of its own contrast. Two people differ by about 0.9.
UNCHANGED_SHARE = 0.3
READ_EVERY_TICKS = 4


class Appearance(NamedTuple):
    """`edges` is (HALVES, length). A half is of unit length, or 0 if it is hidden."""

    edges: Floats
    colours: Floats

    def similarity(self, other: "Appearance") -> float:
        """About 0 for strangers, and 1 for the same picture. One half alone proves less."""
        by_half = self._half_similarities(other)
        halves_compared = max(int(np.count_nonzero(by_half)), 1)
        of_edges = float(by_half.sum()) / math.sqrt(HALVES * halves_compared)
        return of_edges - self._colour_penalty(other)

    def best_half_similarity(self, other: "Appearance") -> float:
        """A hand or a grimace changes one half of a face, and a stranger changes both."""
        return float(self._half_similarities(other).max()) - self._colour_penalty(other)

    def _half_similarities(self, other: "Appearance") -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.edges, other.edges))

    def _colour_penalty(self, other: "Appearance") -> float:
        distance = math.dist(self.colours, other.colours) / math.sqrt(len(self.colours))
        return float(np.interp(distance, _COLOUR_DISTANCES, _COLOUR_PENALTIES))

    def blended(self, other: "Appearance", share: float) -> "Appearance":
        """Moved by this share of the way to the `other`."""
        return Appearance(
            self.edges + share * (other.edges - self.edges),
            self.colours + share * (other.colours - self.colours),
        )

    def normalized(self) -> "Appearance":
        return Appearance(unit_length(self.edges), self.colours)


class AppearanceReader:
    def __init__(self, models: FaceModels = BUILT_IN_MODELS) -> None:
        with np.load(io.BytesIO(models.files.appearance)) as model:
            self._node_weights = model["node_weights"]
            self._mean = model["mean"]
            self._nuisance = model["nuisance"].astype(np.float32)

    def __call__(self, frame: Pixels, mesh: Mesh, quality: Quality) -> Appearance:
        centred = edges_of(frame, mesh, self._node_weights) - self._mean
        # All masks look alike, and so do all sunglasses.
        if quality.eyes_hidden:
            centred[_UPPER] = 0
        if quality.mouth_hidden:
            centred[_LOWER] = 0
        amounts = self._nuisance @ centred[:, :, None]
        nuisance = amounts.transpose(0, 2, 1) @ self._nuisance
        return Appearance(unit_length(centred - nuisance[:, 0]), _colours_of(frame, mesh))


class _Reading(NamedTuple):
    appearance: Appearance
    crop_middle: Pixels


class LatestAppearance:
    """One face's appearance, read again only when its crop has changed or it has grown old."""

    def __init__(self) -> None:
        self._latest: _Reading | None = None
        self._ticks_left = 0

    def at_tick(self, crop: Pixels, read: Callable[[], Appearance]) -> Appearance:
        margin = len(crop) // 4
        middle = crop[margin : -margin // 2, margin:-margin]
        self._ticks_left -= 1
        is_old = self._ticks_left <= 0
        if self._latest is None or is_old or _differ(self._latest.crop_middle, middle):
            self._latest = _Reading(read(), middle)
            self._ticks_left = READ_EVERY_TICKS
        return self._latest.appearance


def _differ(before: Pixels, after: Pixels) -> bool:
    _, deviations = cv2.meanStdDev(before)
    typical_change = cv2.norm(before, after) / math.sqrt(before.size)
    return bool(typical_change > UNCHANGED_SHARE * deviations.mean())


def _colours_of(frame: Pixels, mesh: Mesh) -> Floats:
    x, y, _ = ((mesh.points[LEFT_EYE_OUTER] + mesh.points[RIGHT_EYE_OUTER]) / 2).tolist()
    region = Region(x, y, COLOUR_PATCH_FACES * face_size_px(mesh.region), mesh.region.angle_rad)
    pixels = region.cut(frame, COLOUR_PATCH_PX)[_HAIR_AND_SKIN].reshape(-1, 3)
    ranked = np.sort(np.log(pixels + _COLOUR_BLACK_LEVEL) @ _COLOUR_AXES, axis=0)
    return np.asarray(ranked[(_COLOUR_QUANTILES * len(ranked)).astype(int)].ravel())


def edges_of(frame: Pixels, mesh: Mesh, node_weights: Floats) -> Floats:
    """(HALVES, length). The face's two sides are averaged, which evens out a light or a turn."""
    flat = _flattened(frame, mesh, node_weights)
    levels = cv2.GaussianBlur(np.log(flat + np.float32(BLACK_LEVEL)), (5, 5), 0.8)
    votes = orientation_votes(np.asarray(levels, np.float32))
    rows = (_POOLING @ votes.reshape(FLAT_PX, -1)).reshape(CELLS, FLAT_PX, ORIENTATIONS)
    histograms = _POOLING @ rows
    energy = cv2.blur(histograms.sum(axis=2), (3, 3))
    energy += LEAST_ENERGY_SHARE * energy.mean() + 1e-6
    histograms = np.sqrt(histograms / energy[:, :, None])
    left = histograms[:, : CELLS // 2]
    right = histograms[:, ::-1][:, : CELLS // 2, _MIRRORED_ORIENTATIONS]
    return np.asarray((left + right) / 2).reshape(HALVES, -1)


def _flattened(frame: Pixels, mesh: Mesh, node_weights: Floats) -> Pixels:
    """The grey face, stretched onto the average one. `node_weights` is (NODES², mesh points)."""
    nodes = (node_weights @ mesh.points[:, :2].astype(np.float32)).reshape(NODES, NODES, 2)
    node_px = OVERSAMPLING * FLAT_PX // (NODES - 1)
    places = cv2.resize(nodes, None, fx=node_px, fy=node_px)
    between_nodes = slice(node_px // 2, -node_px // 2)
    xs, ys = cv2.split(places[between_nodes, between_nodes])
    fine = cv2.remap(frame, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY)
    return np.asarray(cv2.resize(grey, (FLAT_PX, FLAT_PX), interpolation=cv2.INTER_AREA), np.uint8)
