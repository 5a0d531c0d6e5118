import dataclasses

import numpy as np
import pytest

from mien.analysis.expression.features import TrackFeatures
from mien.analysis.face.align import whole_crop
from mien.analysis.imaging.crop import View

FACE_IN_THE_SAMPLE = np.s_[90:282, 224:416]


@pytest.fixture
def calm(bundle, sample):
    return whole_crop(sample[0][FACE_IN_THE_SAMPLE], bundle.features.crop_format)


@pytest.fixture
def afraid(bundle, sample):
    return whole_crop(sample[60][FACE_IN_THE_SAMPLE], bundle.features.crop_format)


def test_a_track_gets_every_network_at_first_and_at_ticks(bundle, calm, afraid):
    extract = bundle.features.start()
    track = TrackFeatures(extract)
    assert np.array_equal(track(calm, is_tick=False), extract(calm))
    assert np.array_equal(track(afraid, is_tick=True), extract(afraid))


def test_between_ticks_the_first_network_is_fresh_and_the_others_are_carried(bundle, calm, afraid):
    extract = bundle.features.start()
    track = TrackFeatures(extract)
    before = track(calm, is_tick=True)
    between = track(afraid, is_tick=False)
    after = extract(afraid)
    assert before @ after + 0.02 < between @ after < 0.999


def test_with_the_mirror_a_crop_and_its_mirror_image_have_the_same_features(bundle, calm):
    extract = dataclasses.replace(bundle.features, with_mirror=True).start()
    assert extract(calm[:, ::-1]) == pytest.approx(extract(calm), abs=1e-3)


def test_brightness_and_contrast_do_not_reach_the_network():
    crop = np.random.default_rng(0).integers(0, 100, (48, 48)).astype(np.uint8)
    assert View()(2 * crop + 30) == pytest.approx(View()(crop), abs=1e-5)


def test_a_view_gives_the_colours_and_scale_that_it_names():
    blue = np.full((20, 20, 3), (255, 0, 51), np.uint8)
    view = View(size_px=32, colour="rgb", mean=[0.1, 0.0, 0.5], std=[0.1, 1.0, 0.25])
    assert view(blue).shape == (32, 32, 3)
    assert view(blue)[5, 5] == pytest.approx([1, 0, 2], abs=1e-5)
