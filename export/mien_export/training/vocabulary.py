"""The visual words: k-means on SIFT descriptors, once for each level of the pyramid."""

from pathlib import Path

import faiss
import numpy as np

from mien.analysis.expression.bovw import Vocabulary
from mien.analysis.imaging.sift import DESCRIPTOR_LENGTH
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.common.cache import array_hash, stage_path
from mien_export.recipes.recipe import BovwRecipe

DESCRIPTORS_A_WORD = 100
DESCRIPTORS_A_FACE = 50
ITERATIONS = 15


def check_enough_faces(recipe: BovwRecipe, faces: int) -> None:
    if faces * len(recipe.places()) < max(recipe.words):
        raise MienError(f"bovw.words: more than {faces} faces have descriptors; ask for fewer")


def _learn(recipe: BovwRecipe, crops: Pixels, seed: int) -> Vocabulary:
    rng, wanted = np.random.default_rng(seed), DESCRIPTORS_A_WORD * max(recipe.words)
    each = max(DESCRIPTORS_A_FACE, -(-wanted // len(crops)))
    faces = rng.permutation(len(crops))[: -(-wanted // each)]
    sample = np.concatenate([rng.permutation(recipe.describe(crops[i]))[:each] for i in faces])
    levels = []
    for level, count in enumerate(recipe.words):
        means = faiss.Kmeans(
            DESCRIPTOR_LENGTH, count, niter=ITERATIONS, seed=seed + level, min_points_per_centroid=1
        )
        means.train(sample)
        levels.append(np.asarray(means.centroids))
    return Vocabulary(np.concatenate(levels).astype(np.float16), np.array(recipe.words, np.uint32))


def learn_vocabulary(recipe: BovwRecipe, crops: Pixels, seed: int, cache: Path) -> Vocabulary:
    path = stage_path(cache, "vocabulary.npz", recipe.model_dump(), array_hash(crops), seed)
    if not path.exists():
        vocabulary = _learn(recipe, crops, seed)
        with replacing(path) as file:
            np.savez(file, **vars(vocabulary))
    with np.load(path) as arrays:
        return Vocabulary(**arrays)
