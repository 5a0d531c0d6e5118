"""The visual words: k-means on SIFT descriptors, once for each level of the pyramid."""

import math
from pathlib import Path

import numpy as np

from mien.analysis.expression.bovw import Vocabulary
from mien.common.arrays import Floats, Pixels
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.common.cache import array_hash, stage_path
from mien_export.packing.compress import k_means
from mien_export.recipes.recipe import BovwRecipe

DESCRIPTORS_A_WORD = 100
FEWEST_DESCRIPTORS_A_FACE = 50


def check_enough_faces(recipe: BovwRecipe, faces: int) -> None:
    if faces * len(recipe.places()) < max(recipe.words):
        raise MienError(f"bovw.words: more than {faces} faces have descriptors; ask for fewer")


def _sample_descriptors(recipe: BovwRecipe, crops: Pixels, seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    wanted = DESCRIPTORS_A_WORD * max(recipe.words)
    from_each = max(FEWEST_DESCRIPTORS_A_FACE, math.ceil(wanted / len(crops)))
    chosen = crops[rng.permutation(len(crops))[: math.ceil(wanted / from_each)]]
    return np.concatenate([rng.permutation(recipe.describe(crop))[:from_each] for crop in chosen])


def _learn(recipe: BovwRecipe, crops: Pixels, seed: int) -> Vocabulary:
    descriptors = _sample_descriptors(recipe, crops, seed)
    levels = [
        k_means(descriptors, words, seed + level).centres
        for level, words in enumerate(recipe.words)
    ]
    return Vocabulary(np.concatenate(levels).astype(np.float16), np.array(recipe.words, np.uint32))


def learn_vocabulary(recipe: BovwRecipe, crops: Pixels, seed: int, cache: Path) -> Vocabulary:
    path = stage_path(cache, "vocabulary.npz", recipe.model_dump(), array_hash(crops), seed)
    if not path.exists():
        vocabulary = _learn(recipe, crops, seed)
        with replacing(path) as file:
            np.savez(file, **vars(vocabulary))
    with np.load(path) as arrays:
        return Vocabulary(**arrays)
