"""A bag of visual words: which words are present in each bin of a spatial pyramid."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from mien.analysis.imaging.sift import DESCRIPTOR_LENGTH, SiftGrid
from mien.common.arrays import Floats, Ints, Pixels
from mien.common.shapes import check_shapes

_KD_TREES = 1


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
            words=(self.words, "f", "words length"), level_sizes=(self.level_sizes, "u", "levels")
        )
        if self.words.shape != (self.level_sizes.sum(), DESCRIPTOR_LENGTH):
            raise ValueError("the vocabulary's words and levels do not fit together")


def _word_finder(words: Floats, settings: BovwSettings) -> Callable[[Floats], Ints]:
    if settings.trees:
        cv2.setRNGSeed(0)  # so that the device grows the forest that the bank was made with
        forest = cv2.flann.Index(words, {"algorithm": _KD_TREES, "trees": settings.trees})
        search: cv2.typing.SearchParams = {"checks": settings.checks}
        return lambda found: np.ravel(forest.knnSearch(found, 1, params=search)[0]).astype(np.intp)
    half_squares, columns = np.square(words).sum(axis=1) / 2, words.T.copy()
    return lambda found: np.asarray((found @ columns - half_squares).argmax(axis=1))


class BagOfWords:
    def __init__(self, vocabulary: Vocabulary, settings: BovwSettings) -> None:
        self._settings, self._levels, self.length = settings, [], 0
        borders = np.cumsum(vocabulary.level_sizes, dtype=np.intp)[:-1]
        levels = np.split(vocabulary.words.astype(np.float32), borders)
        for side, words in enumerate(levels, start=1):
            row, column = (settings.places() * side).astype(np.intp).T
            bin_starts = self.length + (row * side + column) * len(words)
            self._levels.append((_word_finder(words, settings), bin_starts))
            self.length += side * side * len(words)

    def __call__(self, crop: Pixels) -> Floats:
        """1 for each word in each bin that has it, else 0."""
        descriptors, present = self._settings.describe(crop), np.zeros(self.length, np.float32)
        for find_words, bin_starts in self._levels:
            present[bin_starts + find_words(descriptors)] = 1
        return present
