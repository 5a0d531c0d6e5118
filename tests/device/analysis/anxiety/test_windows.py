"""The grid, the windows on it, and the baseline that is learnt from them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.anxiety.baseline import FULLY_KNOWN_S, Baseline
from mien.analysis.anxiety.features import HEAD_MOTION, Reference, window_features
from mien.analysis.anxiety.grid import STATES, YAW, Grid
from mien.analysis.anxiety.windows import WINDOW_SAMPLES, SlidingWindow, Window
from mien.analysis.records.observation import GRID_S, Observation

WIDTH = 50
TYPICAL = np.zeros(WIDTH)


def flat(value, obstruction=None):
    return Observation(np.full(10, value), np.zeros(6), np.full(32, value), obstruction=obstruction)


def window_of(value, yaw_deg=0.0):
    samples = np.zeros((WINDOW_SAMPLES, WIDTH))
    samples[:, STATES] = value
    samples[:, YAW] = yaw_deg
    return Window(0.0, samples)


def show(baseline, duration_s, value, *, is_calm):
    for _ in range(round(duration_s / GRID_S)):
        baseline.update(window_of(value), is_calm=is_calm)


@given(st.floats(0, 1e7), st.lists(st.floats(0.01, 1.2), min_size=1, max_size=50))
def test_the_grid_is_the_same_however_frames_fall(first_s, gaps_s):
    grid = Grid()
    times_s = first_s + np.cumsum([0, *gaps_s])
    points = [point for t in times_s for point in grid.add(flat(t - first_s), t)]
    points_s = np.array([point.t for point in points])
    assert len(points) == pytest.approx(sum(gaps_s) / GRID_S, abs=1.02)
    assert np.all(np.diff(points_s) == GRID_S)
    assert [point.sample[0] for point in points] == pytest.approx(points_s - first_s, abs=0.002)


def test_no_window_spans_a_gap():
    sliding = SlidingWindow()
    times_s = [*np.arange(0, 3, GRID_S), *np.arange(9, 11, GRID_S)]
    ends_s = [window.t for t in times_s for window in sliding.add(flat(0), t)]
    assert ends_s == [1.75, 2, 2.25, 2.5, 2.75, 10.75]


def test_one_hidden_sample_obstructs_every_window_that_holds_it():
    sliding = SlidingWindow()
    observations = [flat(0)] * 8 + [flat(0, "mouth_hidden")] + [flat(0)] * 8
    windows = [w for i, seen in enumerate(observations) for w in sliding.add(seen, i * GRID_S)]
    assert [w.obstruction for w in windows] == [None, *["mouth_hidden"] * WINDOW_SAMPLES, None]


def test_one_jump_is_not_head_motion():
    cut, restless = np.zeros((2, WINDOW_SAMPLES, WIDTH))
    cut[4:] = 5
    restless[::2] = 5
    reference = Reference(TYPICAL, personal=0.0)
    assert not window_features(Window(0, cut), reference)[HEAD_MOTION].any()
    assert window_features(Window(0, restless), reference)[HEAD_MOTION].all()


def test_a_baseline_takes_over_smoothly():
    baseline = Baseline(TYPICAL)
    shares = []
    for _ in range(round((FULLY_KNOWN_S + 3) / GRID_S)):
        shares.append(baseline.reference_for(window_of(1)).personal)
        baseline.update(window_of(1), is_calm=True)
    assert (shares[0], shares[-1]) == (0, 1)
    assert 0 <= np.diff(shares).min() <= np.diff(shares).max() < 0.04
    assert baseline.reference_for(window_of(1)).sample[STATES] == pytest.approx(1)


@given(st.lists(st.tuples(st.integers(1, 400), st.booleans()), max_size=6))
def test_a_raised_face_is_never_learnt_nor_is_its_onset(timeline):
    baseline = Baseline(TYPICAL)
    for duration_s, is_calm in timeline:
        if is_calm:
            show(baseline, duration_s, -1, is_calm=True)
        else:
            show(baseline, 1.5, 9, is_calm=True)  # the score has yet to rise
            show(baseline, duration_s, 9, is_calm=False)
    assert baseline.reference_for(window_of(0)).sample[STATES].max() <= 0


def test_a_baseline_gives_way_when_the_head_turns():
    baseline = Baseline(TYPICAL)
    show(baseline, 600, 1, is_calm=True)
    shares = [baseline.reference_for(window_of(1, yaw)).personal for yaw in (0, 15, 45)]
    assert shares == pytest.approx([1, 0.83, 0.19], abs=0.01)


def test_a_baseline_outlasts_an_hour_of_fear_and_then_follows_new_calm():
    baseline = Baseline(TYPICAL)
    show(baseline, 15, 1, is_calm=True)
    show(baseline, 3600, 9, is_calm=False)
    assert baseline.reference_for(window_of(9)).personal == 1
    show(baseline, 600, 2, is_calm=True)
    assert baseline.reference_for(window_of(2)).sample[STATES] == pytest.approx(2, abs=0.01)


def test_a_baseline_that_the_user_chose_stays():
    baseline = Baseline(TYPICAL, resting=window_of(1).mean)
    show(baseline, 600, 0.5, is_calm=True)
    reference = baseline.reference_for(window_of(0))
    assert (reference.personal, set(reference.sample[STATES])) == (1, {1})
