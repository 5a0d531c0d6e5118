"""A bag of visual words: which words are present in each bin of a spatial pyramid."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from mien.analysis.imaging.sift import DESCRIPTOR_LENGTH, SiftGrid
from mien.common.arrays import Floats, Ints, Pixels
from mien.common.shapes import check_shapes

_FLANN_KD_TREES = 1
# From (descriptors, length) to the number of each one's nearest word.
_WordFinder = Callable[[Floats], Ints]


class BovwSettings(SiftGrid):
    """With no `trees`, every word is compared: that is exact, and for few words faster too."""

    trees: int = Field(default=0, ge=0, le=64)
    checks: int = Field(default=32, ge=1)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The levels' words, end to end. Level 0 has one bin, level 1 has 2×2, and so on."""

    words: Floats
    level_sizes: Ints

    def __post_init__(self) -> None:
        check_shapes(
            words=(self.words, "f", "words length"),
            level_sizes=(self.level_sizes, "u", "levels"),
        )
        if self.words.shape != (self.level_sizes.sum(), DESCRIPTOR_LENGTH):
            raise ValueError("the vocabulary's words and levels do not fit together")

    def by_level(self) -> list[Floats]:
        borders = np.cumsum(self.level_sizes, dtype=np.intp)[:-1]
        return list(np.split(self.words.astype(np.float32), borders))


@dataclass(frozen=True, eq=False)
class _Level:
    """`bin_starts` says where, in the whole bag, the bin of each descriptor begins."""

    find_words: _WordFinder
    bin_starts: Ints


class BagOfWords:
    def __init__(self, vocabulary: Vocabulary, settings: BovwSettings) -> None:
        self._settings = settings
        self._levels: list[_Level] = []
        self.length = 0
        for bins_a_side, words in enumerate(vocabulary.by_level(), start=1):
            row, column = (settings.places() * bins_a_side).astype(np.intp).T
            bin_starts = self.length + (row * bins_a_side + column) * len(words)
            find_words = _forest_finder(words, settings) if settings.trees else _exact_finder(words)
            self._levels.append(_Level(find_words, bin_starts))
            self.length += bins_a_side**2 * len(words)

    def __call__(self, crop: Pixels) -> Floats:
        """1 for each word in each bin that has it, else 0."""
        descriptors = self._settings.describe(crop)
        present = np.zeros(self.length, np.float32)
        for level in self._levels:
            present[level.bin_starts + level.find_words(descriptors)] = 1
        return present


def _exact_finder(words: Floats) -> _WordFinder:
    half_squares = np.square(words).sum(axis=1) / 2
    columns = words.T.copy()

    def find_words(descriptors: Floats) -> Ints:
        closeness = descriptors @ columns - half_squares
        return np.asarray(closeness.argmax(axis=1))

    return find_words


def _forest_finder(words: Floats, settings: BovwSettings) -> _WordFinder:
    cv2.setRNGSeed(0)  # so that the device grows the forest that the bank was made with
    forest = cv2.flann.Index(words, {"algorithm": _FLANN_KD_TREES, "trees": settings.trees})
    search: cv2.typing.SearchParams = {"checks": settings.checks}

    def find_words(descriptors: Floats) -> Ints:
        nearest, _ = forest.knnSearch(descriptors, 1, params=search)
        return np.ravel(nearest).astype(np.intp)

    return find_words
