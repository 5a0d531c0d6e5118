"""The frames between two ticks are followed, and change nothing at ticks."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mien.analysis.pipeline import Pipeline
from mien.analysis.records.observation import GRID_S

FRAMES_A_TICK = 3
FRAME_S = GRID_S / FRAMES_A_TICK
# How far the face has moved to the right, or None for a blank frame.
SHIFTS_PX = st.lists(st.none() | st.integers(-30, 30), min_size=9, max_size=15)


def shown(picture, shift_px):
    return np.zeros_like(picture) if shift_px is None else np.roll(picture, shift_px, axis=1)


def numbers_of(frame):
    return [
        (face.track, face.box, face.head, face.states, face.gesture, face.quality)
        for face in (observed.face for observed in frame.faces)
    ]


@settings(max_examples=8)
@given(shifts_px=SHIFTS_PX)
@example(shifts_px=[0, 2, 4, 6, None, 10, 12, 30, -30, 14])
def test_ticks_are_exactly_the_same_whatever_lies_between_them(bundle, sample, shifts_px):
    every_frame = Pipeline(bundle, detailed=True)
    ticks_only = Pipeline(bundle, models=every_frame.models)
    for index, shift_px in enumerate(shifts_px):
        picture = shown(sample[index], shift_px)
        t = index * FRAME_S
        observed = every_frame.observe(picture, t)
        if ticks_only.needs(t):
            assert numbers_of(observed) == numbers_of(ticks_only.observe(picture, t))


def test_a_face_is_followed_in_every_frame_as_it_moves(pipeline, face):
    step_px = 5
    lefts_px = []
    for index in range(4 * FRAMES_A_TICK):
        (found,) = pipeline.step(shown(face, index * step_px), index * FRAME_S).faces
        lefts_px.append(found.box[0])
    assert min(np.diff(lefts_px)) > 0
    assert np.mean(np.diff(lefts_px)) == pytest.approx(step_px, abs=0.5)
