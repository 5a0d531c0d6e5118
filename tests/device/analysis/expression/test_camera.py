import numpy as np
import pytest

from mien.analysis.expression.camera import RecentFace


def after_three_seconds(fps):
    recent = RecentFace()
    for t in np.arange(3 * fps + 1) / fps:
        rising = np.array([t])
        swaying_states = np.full(10, 0.1 * np.sin(5 * t))
        found = recent.add(rising, rising, swaying_states, t)
    return np.concatenate(found)


@pytest.mark.parametrize("fps", [8, 30])
def test_the_recent_face_counts_seconds_and_not_frames(fps):
    assert after_three_seconds(fps) == pytest.approx(after_three_seconds(120), abs=0.08)
