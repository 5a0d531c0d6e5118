"""The fixed pool of faces that teachers answer once, and that students then learn from.

It holds the real faces, and after them blends of two. A blend is stored as the way to make it.
"""

from dataclasses import dataclass

import numpy as np

from mien.common.arrays import Floats, Ints, Pixels

# Where the upper half of one face may meet the lower half of another, as shares of the height.
SEAM_RANGE = (0.5, 0.62)
SEAM_HEIGHT = 0.15
MOST_OF_A_PARTNER = 0.5
SPLICED_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class Pool:
    """Example i is `faces[first[i]]` and `faces[second[i]]`, mixed line by line.

    `second_shares` is (examples, lines of pixels). It is 0 throughout for a real face.
    """

    faces: Pixels
    first: Ints
    second: Ints
    second_shares: Floats

    def __len__(self) -> int:
        return len(self.first)

    def crops(self, rows: Ints) -> Pixels:
        first = self.faces[self.first[rows]].astype(np.float32)
        second = self.faces[self.second[rows]]
        shares = np.expand_dims(self.second_shares[rows], tuple(range(2, first.ndim)))
        return np.asarray(np.rint(first + shares * (second - first)), np.uint8)

    def blended(self, values: Floats) -> Floats:
        """From a row of values for each real face to one for each example."""
        shares = self.second_shares.mean(axis=1, keepdims=True)
        return np.asarray((1 - shares) * values[self.first] + shares * values[self.second])


def _chances(label_shares: Floats, class_balance: float) -> Floats:
    """Of being drawn for a blend. With a balance of 1, every class is drawn equally often."""
    faces_a_class = np.maximum(label_shares.sum(axis=0, dtype=np.float64), 1)
    weights = label_shares @ faces_a_class**-class_balance
    return np.asarray(weights / weights.sum())


def _second_shares(count: int, lines: int, rng: np.random.Generator) -> Floats:
    """Most blends fade one face into another. The rest take eyes from one and a mouth from one."""
    faded = rng.uniform(0, MOST_OF_A_PARTNER, (count, 1))
    seams = rng.uniform(*SEAM_RANGE, (count, 1))
    spliced = np.clip((np.linspace(0, 1, lines) - seams) / SEAM_HEIGHT + 0.5, 0, 1)
    is_spliced = rng.random((count, 1)) < SPLICED_SHARE
    return np.where(is_spliced, spliced, faded).astype(np.float32)


def make_pool(
    faces: Pixels, label_shares: Floats, blends_a_face: int, class_balance: float, seed: int
) -> Pool:
    rng = np.random.default_rng(seed)
    count, lines = faces.shape[:2]
    blends = blends_a_face * count
    first, second = rng.choice(count, (2, blends), p=_chances(label_shares, class_balance))
    real = np.arange(count)
    unmixed = np.zeros((count, lines), np.float32)
    return Pool(
        faces,
        first=np.concatenate([real, first]),
        second=np.concatenate([real, second]),
        second_shares=np.concatenate([unmixed, _second_shares(blends, lines, rng)]),
    )
