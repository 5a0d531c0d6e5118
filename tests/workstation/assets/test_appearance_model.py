"""The fit behind face/appearance.npz."""

import numpy as np

from mien.analysis.face.appearance import HALVES
from mien_export.assets.appearance_model import fit_whitening

LENGTH = 160


def test_the_whitening_plays_down_what_varies_within_a_person_and_keeps_the_rest():
    """Axis 0 varies much within each person, like a light. The others vary a little."""
    rng = np.random.default_rng(0)
    deviations = np.array([20.0] + [1.0] * (LENGTH - 1))

    def people(count, pictures):
        return [
            rng.normal(size=LENGTH) + deviations * rng.normal(size=(pictures, HALVES, LENGTH))
            for _ in range(count)
        ]

    for nuisance in fit_whitening(people(8, 200), people(600, 3))["nuisance"].astype(float):
        kept_shares = 1 - np.diag(nuisance.T @ nuisance)
        assert kept_shares[0] < 0.1
        assert kept_shares[1:].min() > 0.7
