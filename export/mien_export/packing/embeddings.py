"""Many crops through the device's own extractors, fused and projected as it does."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from tqdm import tqdm

from mien.analysis.expression.features import Features, NetworkPart, Part, Projection, embedding
from mien.analysis.records.observation import FEATURES_VERSION
from mien.common.arrays import Floats, Ints, Pixels
from mien.common.files import replacing
from mien_export.common.cache import array_hash, stage_path
from mien_export.datasets.faces import Faces
from mien_export.recipes.recipe import Flips

# (faces, dimensions). With a bag of words they are sparse: the paper's has 300,000 dimensions.
Embeddings: TypeAlias = "Floats | sparse.csr_array"
VALUES_IN_A_BLOCK = 1 << 24


def _identity(part: Part) -> list[str]:
    if isinstance(part, NetworkPart):
        return [hashlib.sha256(part.tflite).hexdigest(), part.view.model_dump_json()]
    return [array_hash(*vars(part.vocabulary).values()), part.settings.model_dump_json()]


def embed_all(part: Part, crops: Pixels, *, with_mirror: bool) -> Embeddings:
    embed = part.start()
    progress = tqdm(crops, part.name, leave=False, disable=None, delay=2)
    rows = (embedding(embed, crop, with_mirror=with_mirror) for crop in progress)
    if isinstance(part, NetworkPart):
        return np.array(list(rows))
    return sparse.vstack([sparse.csr_array(row[None]) for row in rows], format="csr")


def _embed_cached(part: Part, crops: Pixels, cache: Path, *, with_mirror: bool) -> Embeddings:
    is_dense = isinstance(part, NetworkPart)
    inputs = (FEATURES_VERSION, _identity(part), array_hash(crops), with_mirror)
    path = stage_path(cache / "embeddings", "rows.npy" if is_dense else "rows.npz", *inputs)
    if not path.exists():
        rows = embed_all(part, crops, with_mirror=with_mirror)
        with replacing(path) as file:
            if is_dense:
                np.save(file, rows)
            else:
                sparse.save_npz(file, rows, compressed=False)
    return np.load(path) if is_dense else sparse.load_npz(path)


def fused(parts: Sequence[Part], crops: Pixels, cache: Path, *, with_mirror: bool) -> Embeddings:
    """Every part's embeddings, side by side."""
    blocks = [_embed_cached(part, crops, cache, with_mirror=with_mirror) for part in parts]
    if any(sparse.issparse(block) for block in blocks):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def bank_examples(
    parts: Sequence[Part], train: Faces, flips: Flips, cache: Path
) -> tuple[Embeddings, Ints]:
    """The embeddings and labels of the faces that have a majority."""
    faces = train.with_majority()
    rows = fused(parts, faces.crops, cache, with_mirror=flips == "average")
    if flips != "bank":
        return rows, faces.labels
    both = [rows, fused(parts, faces.crops[:, :, ::-1], cache, with_mirror=False)]
    stacked = sparse.vstack(both, format="csr") if sparse.issparse(rows) else np.vstack(both)
    return stacked, np.tile(faces.labels, 2)


def dense(embeddings: Embeddings) -> Floats:
    if isinstance(embeddings, np.ndarray):
        return embeddings
    return np.asarray(embeddings.toarray())


def mean_cosine(embeddings: Floats, others: Floats) -> float:
    """Both are (faces, dimensions), with rows of unit length."""
    return float((embeddings * others).sum(axis=1).mean())


def dense_blocks(embeddings: Embeddings) -> Iterator[Floats]:
    """A few rows at a time, since all of a sparse matrix's might not fit in memory."""
    rows, width = embeddings.shape
    step = max(1, VALUES_IN_A_BLOCK // width)
    return (dense(embeddings[start : start + step]) for start in range(0, rows, step))


def projected(projection: Projection, embeddings: Embeddings) -> Floats:
    return np.concatenate([projection(block) for block in dense_blocks(embeddings)])


def features_of(features: Features, crops: Pixels, cache: Path) -> Floats:
    """(faces, dimensions): what the device's classifier would be given for each crop."""
    embeddings = fused(features.parts, crops, cache, with_mirror=features.with_mirror)
    return projected(features.projection, embeddings)


def fit_projection(embeddings: Embeddings, dimensions: int, seed: int) -> Projection:
    """Axes that few faces or a narrow embedding cannot give are 0."""
    possible = min(dimensions, min(embeddings.shape) - 1)
    pca = PCA(possible, random_state=seed).fit(embeddings)
    axes = np.pad(pca.components_.T, ((0, 0), (0, dimensions - possible)))
    return Projection(pca.mean_.astype(np.float32), np.ascontiguousarray(axes, np.float32))
