"""Stage results, kept under a hash of everything that went into them."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def file_hash(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def array_hash(*arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def key_of(*inputs: object) -> str:
    """For anything that JSON can hold."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


def stage_path(cache: Path, name: str, *inputs: object) -> Path:
    """Where the stage `name`, such as "network.pt", keeps its result for these inputs."""
    cache.mkdir(parents=True, exist_ok=True)
    return cache / f"{key_of(*inputs)}-{name}"
