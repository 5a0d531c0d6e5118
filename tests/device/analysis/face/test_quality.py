"""The built-in clip's face, under covers and in light that the quality network never saw."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.face.measure import FaceMeasurer
from mien.analysis.face.mesh import MeshFitter
from mien.analysis.face.quality import CropQuality, RecentQuality
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.imaging.region import Region

AROUND_THE_FACE = Region(320, 185, 290)
CLEAR = CropQuality(150, 60, blur_mm=2, noise_share=0.05, eyes_hidden=0.0, mouth_hidden=0.0)
MASKED = CLEAR._replace(mouth_hidden=1.0)


@pytest.fixture(scope="module")
def fit_mesh():
    return MeshFitter()


@pytest.fixture(scope="module")
def measure(fit_mesh):
    measurer = FaceMeasurer(CropFormat())
    return lambda picture: measurer(picture, fit_mesh(picture, AROUND_THE_FACE))


@pytest.fixture(scope="module")
def box(measure, face):
    return measure(face).box


def place(box, across, down):
    left, top, width, height = box
    return round(left + across * width), round(top + down * height)


def masked(picture, box, colour=(200, 160, 90)):
    return cv2.rectangle(picture.copy(), place(box, 0.05, 0.47), place(box, 0.95, 1), colour, -1)


def in_sunglasses(picture, box):
    picture = picture.copy()
    for across in (0.28, 0.72):
        cv2.circle(picture, place(box, across, 0.32), round(0.18 * box[2]), (30, 25, 20), -1)
    return picture


def noisy(picture, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, (*picture.shape[:2], 1))
    return np.clip(picture + noise, 0, 255).astype(np.uint8)


def before_a_window(picture, exposure):
    is_wall = picture.min(axis=2, keepdims=True) > 235
    return np.where(is_wall, 255, picture * exposure).astype(np.uint8)


def at_night(picture):
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    return noisy(cv2.GaussianBlur(grey, (0, 0), 1.5) * 0.4 + 10, 10)


def hidden(measured):
    return measured.quality.eyes_hidden, measured.quality.mouth_hidden


@pytest.mark.parametrize(
    "light", [lambda picture: picture, at_night, lambda picture: before_a_window(picture, 0.2)]
)
def test_a_bare_face_is_readable_whatever_it_shows(measure, sample, light):
    for picture in sample[::8]:
        measured = measure(light(picture))
        assert measured.unreadable is None
        assert hidden(measured) == (False, False)


@pytest.mark.parametrize("colour", [(250, 250, 250), (15, 15, 15), (125, 150, 205), (40, 160, 40)])
def test_a_mask_of_any_colour_hides_the_mouth_alone(measure, face, box, colour):
    measured = measure(masked(face, box, colour))
    assert hidden(measured) == (False, True)
    assert measured.unreadable is None


def test_sunglasses_hide_the_eyes_alone(measure, face, box):
    measured = measure(in_sunglasses(face, box))
    assert hidden(measured) == (True, False)
    assert measured.unreadable is None


def test_a_mouth_below_the_frame_is_hidden(measure, face, box):
    _, below_the_nose = place(box, 0.5, 0.65)
    assert hidden(measure(face[:below_the_nose])) == (False, True)


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda picture, box: in_sunglasses(masked(picture, box), box), "covered"),
        (lambda picture, _: before_a_window(picture, 0.05), "too_dark"),
        (lambda picture, _: 255 - (255 - picture) // 9, "too_bright"),
        (lambda picture, _: cv2.GaussianBlur(picture, (0, 0), 11), "too_blurred"),
        (lambda picture, _: noisy(picture * 0.3 + 80, 50), "too_noisy"),
    ],
)
def test_a_face_with_too_little_to_go_on_says_why(fit_mesh, face, box, spoil, code):
    mesh = fit_mesh(face, AROUND_THE_FACE)
    assert FaceMeasurer(CropFormat())(spoil(face, box), mesh).unreadable == code


def test_quality_does_not_depend_on_the_bundles_crops(measure, fit_mesh, face):
    measurer = FaceMeasurer(CropFormat(size_px=112, colour=True))
    assert measurer(face, fit_mesh(face, AROUND_THE_FACE)).quality == measure(face).quality


def test_frames_between_ticks_change_nothing(fit_mesh, face, box):
    measurer = FaceMeasurer(CropFormat())
    mesh = fit_mesh(face, AROUND_THE_FACE)
    recent = RecentQuality()
    at_the_tick = measurer(face, mesh, recent, 0.0, is_tick=True)
    between = measurer(masked(face, box), mesh, recent, 0.2, is_tick=False)
    assert between.quality == at_the_tick.quality


def mouth_hidden_at_ticks(ticks):
    recent = RecentQuality()
    return [recent.update(measured, tick / 4).mouth_hidden for tick, measured in enumerate(ticks)]


def test_one_odd_tick_changes_nothing_and_two_do():
    ticks = [CLEAR, MASKED, *[CLEAR] * 6, *[MASKED] * 6, CLEAR, *[MASKED] * 4, CLEAR, CLEAR]
    assert mouth_hidden_at_ticks(ticks) == [*[False] * 9, *[True] * 11, False]


@given(st.lists(st.floats(0.36, 0.59), min_size=2, max_size=40))
def test_a_doubtful_cover_does_not_flicker(probabilities):
    ticks = [CLEAR._replace(mouth_hidden=probability) for probability in probabilities]
    assert set(mouth_hidden_at_ticks(ticks)) == {probabilities[0] > 0.5}
