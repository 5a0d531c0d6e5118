"""The eyes and the landmarks of a detailed pipeline."""

import pytest

from mien.analysis.pipeline import Pipeline
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP


@pytest.fixture(scope="module")
def frames():
    """At 12 a second."""
    return list(read_frames(SAMPLE_CLIP))[:48]


def eyes_in(bundle, picture):
    (found,) = Pipeline(bundle, detailed=True).step(picture, 0).faces
    return found.detail.eyes


def test_only_a_detailed_pipeline_measures_the_eyes_between_ticks(bundle, frames):
    def gazes(pipeline):
        results = [pipeline.step(frame.pixels_bgr, frame.t) for frame in frames]
        return {result.faces[0].states["gaze_side"] for result in results}

    assert len(gazes(Pipeline(bundle))) == len(frames) // 3
    assert len(gazes(Pipeline(bundle, detailed=True))) == len(frames)


def test_details_change_no_score(bundle, frames):
    def anxieties(pipeline):
        return [pipeline.step(frame.pixels_bgr, frame.t).faces[0].anxiety for frame in frames]

    plain = anxieties(Pipeline(bundle))
    assert plain[-1].score is not None
    assert anxieties(Pipeline(bundle, detailed=True)) == plain


def test_a_mirror_turns_the_gaze_round_and_keeps_the_opening(bundle, face):
    eyes = eyes_in(bundle, face)
    mirrored = eyes_in(bundle, face[:, ::-1])
    assert 6 < eyes.opening_mm < 12
    assert mirrored.opening_mm == pytest.approx(eyes.opening_mm, abs=0.3)
    assert mirrored.gaze_yaw_deg == pytest.approx(-eyes.gaze_yaw_deg, abs=2.5)


def test_landmarks_in_space_lie_around_the_head_and_have_an_adults_size(bundle, face):
    (found,) = Pipeline(bundle, detailed=True).step(face, 0).faces
    landmarks_m = found.detail.landmarks_mm / 1000
    assert landmarks_m.mean(axis=0) == pytest.approx(found.head[3:], abs=0.05)
    outer_corners_apart_m = landmarks_m[263, 0] - landmarks_m[33, 0]
    assert outer_corners_apart_m == pytest.approx(0.09, abs=0.005)
