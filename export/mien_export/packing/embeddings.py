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
from mien.analysis.face.measure import REFERENCE_PATH
from mien.analysis.records.observation import FEATURES_VERSION
from mien.common.arrays import Floats, Ints, Pixels
from mien.common.files import replacing
from mien_export.common.cache import array_hash, file_hash, stage_path
from mien_export.datasets.faces import Faces

# With a bag of words they are sparse: the paper's has 300,000 dimensions.
Embeddings: TypeAlias = "Floats | sparse.csr_array"
VALUES_IN_A_BLOCK = 1 << 24


def _identity(part: Part) -> list[str]:
    if isinstance(part, NetworkPart):
        return [hashlib.sha256(part.tflite).hexdigest(), part.view.model_dump_json()]
    return [array_hash(*vars(part.vocabulary).values()), part.settings.model_dump_json()]


def features_identity(features: Features) -> list[object]:
    """All that decides an Observation."""
    projection, parts = array_hash(features.projection.axes), [*map(_identity, features.parts)]
    return [FEATURES_VERSION, file_hash(REFERENCE_PATH), parts, features.with_mirror, projection]


def embed_all(part: Part, crops: Pixels, with_mirror: bool) -> Embeddings:
    embed = part.start()
    progress = tqdm(crops, part.name, leave=False, disable=None, delay=2)
    rows = (embedding(embed, crop, with_mirror) for crop in progress)
    if isinstance(part, NetworkPart):
        return np.array([*rows])
    return sparse.vstack([sparse.csr_array(row[None]) for row in rows], format="csr")


def embed_cached(part: Part, crops: Pixels, with_mirror: bool, cache: Path) -> Embeddings:
    inputs = (FEATURES_VERSION, _identity(part), array_hash(crops), with_mirror)
    is_dense = isinstance(part, NetworkPart)
    path = stage_path(cache / "embeddings", "rows.npy" if is_dense else "rows.npz", *inputs)
    if not path.exists():
        rows = embed_all(part, crops, with_mirror)
        with replacing(path) as file:
            np.save(file, rows) if is_dense else sparse.save_npz(file, rows, compressed=False)
    return np.load(path) if is_dense else sparse.load_npz(path)


def side_by_side(blocks: Sequence[Embeddings]) -> Embeddings:
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def stacked(blocks: Sequence[Embeddings]) -> Embeddings:
    return sparse.vstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)


def fused(parts: Sequence[Part], crops: Pixels, with_mirror: bool, cache: Path) -> Embeddings:
    return side_by_side([embed_cached(part, crops, with_mirror, cache) for part in parts])


def bank_examples(
    parts: Sequence[Part], train: Faces, flips: str, cache: Path
) -> tuple[Embeddings, Ints]:
    """The embeddings and labels of the faces that have a majority, by a recipe's `flips`."""
    faces = train.with_majority()
    sides = [faces.crops, faces.crops[:, :, ::-1]][: 1 + (flips == "bank")]
    blocks = [fused(parts, crops, flips == "average", cache) for crops in sides]
    return stacked(blocks), np.tile(faces.labels, len(sides))


def dense(embeddings: Embeddings) -> Floats:
    return embeddings if isinstance(embeddings, np.ndarray) else np.asarray(embeddings.toarray())


def dense_blocks(embeddings: Embeddings) -> Iterator[Floats]:
    count, width = embeddings.shape
    step = max(1, VALUES_IN_A_BLOCK // width)
    return (dense(embeddings[start : start + step]) for start in range(0, count, step))


def projected(projection: Projection, embeddings: Embeddings) -> Floats:
    return np.concatenate([projection(block) for block in dense_blocks(embeddings)])


def fit_projection(embeddings: Embeddings, dimensions: int, seed: int) -> Projection:
    """Axes that few faces or a narrow embedding cannot give are 0."""
    found = min(dimensions, min(embeddings.shape) - 1)
    pca = PCA(found, random_state=seed).fit(embeddings)
    axes = np.pad(pca.components_.T, ((0, 0), (0, dimensions - found)))
    return Projection(pca.mean_.astype(np.float32), np.ascontiguousarray(axes, np.float32))
