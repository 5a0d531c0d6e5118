"""From a crop to its feature vector: each extractor's embedding, fused, then projected."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mien.analysis.expression.bovw import BagOfWords, BovwSettings, Vocabulary
from mien.analysis.imaging.crop import CropFormat, View
from mien.analysis.imaging.inference import Model
from mien.common.arrays import Floats, Pixels
from mien.common.shapes import check_shapes

Embed = Callable[[Pixels], Floats]


def unit_length(vectors: Floats) -> Floats:
    if vectors.ndim == 1:  # the device's case, in a fifth of the time
        return vectors / math.sqrt(float(vectors @ vectors) + 1e-18)
    squares = np.einsum("...i,...i", vectors, vectors)[..., None]
    scaled: Floats = vectors / np.sqrt(squares + np.float32(1e-18))
    return scaled


@dataclass(frozen=True, eq=False)
class NetworkPart:
    name: str
    view: View
    tflite: bytes

    def start(self) -> Embed:
        model = Model(self.tflite)
        return lambda crop: model(self.view(crop))[0]


@dataclass(frozen=True, eq=False)
class WordsPart:
    vocabulary: Vocabulary
    settings: BovwSettings
    name: str = "bovw"

    def start(self) -> Embed:
        return BagOfWords(self.vocabulary, self.settings)


Part = NetworkPart | WordsPart


def embedding(embed: Embed, crop: Pixels, with_mirror: bool) -> Floats:
    return unit_length(embed(crop) + embed(crop[:, ::-1]) if with_mirror else embed(crop))


@dataclass(frozen=True, eq=False)
class Projection:
    """The principal axes of the training faces' fused embeddings."""

    mean: Floats
    axes: Floats

    def __post_init__(self) -> None:
        check_shapes(
            mean=(self.mean, "f", "embedding"), axes=(self.axes, "f", "embedding features")
        )

    def __call__(self, embeddings: Floats) -> Floats:
        """(..., embedding) to unit-length (..., features)."""
        return unit_length((embeddings - self.mean) @ self.axes)


@dataclass(frozen=True, eq=False)
class Features:
    """`with_mirror` adds the mirror image's embedding to each part's, at twice the time."""

    crop_format: CropFormat
    parts: tuple[Part, ...]
    with_mirror: bool
    projection: Projection

    def start(self) -> Embed:
        """Loads the models. What it returns is for one thread."""
        embedders = [part.start() for part in self.parts]

        def features(crop: Pixels) -> Floats:
            embeddings = [embedding(embed, crop, self.with_mirror) for embed in embedders]
            return self.projection(np.concatenate(embeddings))

        return features
