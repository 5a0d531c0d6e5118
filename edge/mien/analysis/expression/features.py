"""From a crop to its feature vector: each extractor's embedding, fused, then projected."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mien.analysis.expression.bovw import BagOfWords, BovwSettings, Vocabulary
from mien.analysis.imaging.crop import CropFormat, View
from mien.analysis.imaging.inference import Models
from mien.common.arrays import Floats, Pixels, unit_length
from mien.common.shapes import check_shapes

Embed = Callable[[Pixels], Floats]


@dataclass(frozen=True, eq=False)
class NetworkPart:
    """A network whose first output is the embedding."""

    name: str
    view: View
    tflite: bytes

    def start(self, models: Models | None = None) -> Embed:
        model = (models or Models()).load(self.name, self.tflite)
        return lambda crop: model(self.view(crop))[0]


@dataclass(frozen=True, eq=False)
class WordsPart:
    """A bag of visual words, used as an embedding."""

    vocabulary: Vocabulary
    settings: BovwSettings
    name: str = "bovw"

    def start(self, models: Models | None = None) -> Embed:
        return BagOfWords(self.vocabulary, self.settings)


Part = NetworkPart | WordsPart


def embedding(embed: Embed, crop: Pixels, *, with_mirror: bool) -> Floats:
    """One part's embedding of a crop, at unit length so that no part outweighs another."""
    vector = embed(crop)
    if with_mirror:
        vector = vector + embed(crop[:, ::-1])
    return unit_length(vector)


@dataclass(frozen=True, eq=False)
class Projection:
    """The principal axes of the training faces' fused embeddings."""

    mean: Floats
    axes: Floats

    def __post_init__(self) -> None:
        check_shapes(
            mean=(self.mean, "f", "embedding"),
            axes=(self.axes, "f", "embedding features"),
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

    def start(self, models: Models | None = None) -> "FeatureExtractor":
        return FeatureExtractor(self, models)


class FeatureExtractor:
    """The loaded models of a bundle's `Features`."""

    def __init__(self, features: Features, models: Models | None = None) -> None:
        self._embedders = [part.start(models) for part in features.parts]
        self._with_mirror = features.with_mirror
        self.project = features.projection

    def __call__(self, crop: Pixels) -> Floats:
        """The features of a crop, from every part."""
        embeddings = [self.first_embedding(crop), *self.other_embeddings(crop)]
        return self.project(np.concatenate(embeddings))

    def first_embedding(self, crop: Pixels) -> Floats:
        return embedding(self._embedders[0], crop, with_mirror=self._with_mirror)

    def other_embeddings(self, crop: Pixels) -> list[Floats]:
        others = self._embedders[1:]
        return [embedding(embed, crop, with_mirror=self._with_mirror) for embed in others]


class TrackFeatures:
    """One track's features, frame after frame.

    The first part runs in every frame. The others run at ticks, and their embeddings are carried
    to the next one: scores are averaged over half a second, so that little is lost by it.
    """

    def __init__(self, extractor: FeatureExtractor) -> None:
        self._extractor = extractor
        self._carried: list[Floats] | None = None

    def __call__(self, crop: Pixels, *, is_tick: bool) -> Floats:
        """At a tick, and the first time, these are exactly the extractor's features."""
        if is_tick or self._carried is None:
            self._carried = self._extractor.other_embeddings(crop)
        fresh = self._extractor.first_embedding(crop)
        return self._extractor.project(np.concatenate([fresh, *self._carried]))
