import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.expression.camera import RecentFace
from mien.analysis.expression.local_svm import local_decisions
from mien.analysis.face.align import whole_crop
from mien.analysis.imaging.crop import View
from mien.analysis.imaging.region import Region
from mien.analysis.records.results import Expression
from mien.common.arrays import unit_length


@pytest.fixture(scope="module")
def bank(bundle):
    return bundle.classifier.model.bank


@pytest.fixture(scope="module")
def decoded(bank):
    return bank.decode(np.arange(len(bank.codes)))


def queries_near(decoded, count):
    rng = np.random.default_rng(0)
    rows = decoded[rng.integers(len(decoded), size=count)]
    return unit_length(rows + rng.normal(0, 0.03, rows.shape)).astype(np.float32)


def nearest(decoded, query, count):
    return set(np.argsort(np.square(decoded - query).sum(axis=1))[:count])


def test_scanning_every_list_is_exact_search_over_the_decoded_rows(bank, decoded):
    for query in queries_near(decoded, 5):
        assert set(bank.search(query, 20, scanned=len(decoded))) == nearest(decoded, query, 20)


def test_the_shipped_search_finds_most_true_neighbours(bundle, bank, decoded):
    count, scanned = (
        bundle.classifier.model.search.neighbours,
        bundle.classifier.model.search.scanned_rows,
    )
    found = [
        len(set(bank.search(query, count, scanned)) & nearest(decoded, query, count))
        for query in queries_near(decoded, 30)
    ]
    assert np.mean(found) / count > 0.85


def test_a_search_for_more_than_there_is_gives_every_row_once(bank, decoded):
    assert sorted(bank.search(decoded[0], len(decoded) + 5, 1)) == [*range(len(decoded))]


def test_a_bank_checks_itself(bank):
    with pytest.raises(ValueError, match=r"labels: want \(rows\)"):
        dataclasses.replace(bank, labels=bank.labels[1:])


def test_neighbours_of_one_class_need_no_fit():
    rows = np.eye(3, dtype=np.float32)
    decisions = local_decisions(rows, np.array([2, 2, 2]), np.ones(4), rows[0])
    assert decisions.tolist() == [-1, -1, 1, -1]


@given(st.integers(0, 1000))
def test_the_svm_sides_with_the_query_and_rules_out_absent_classes(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 2], 20)
    rows = (np.eye(8)[labels] + rng.normal(0, 0.1, (40, 8))).astype(np.float32)
    decisions = local_decisions(rows, labels, np.ones(3, np.float32), rows[-1])
    assert decisions[2] > 0 > decisions[0]
    assert decisions[1] == pytest.approx(-1, abs=1e-3)


@given(st.lists(st.floats(1e-9, 1), min_size=2, max_size=12))
def test_printed_scores_sum_to_one_and_agree_with_the_label(weights):
    printed = Expression({str(i): w / sum(weights) for i, w in enumerate(weights)}).as_dict()
    assert sum(printed["scores"].values()) == pytest.approx(1, abs=1e-9)
    assert printed["scores"][printed["label"]] == max(printed["scores"].values())


def test_brightness_and_contrast_do_not_reach_the_network():
    crop = np.random.default_rng(0).integers(0, 100, (48, 48)).astype(np.uint8)
    assert View()(2 * crop + 30) == pytest.approx(View()(crop), abs=1e-5)


def test_with_the_mirror_a_crop_and_its_mirror_image_have_the_same_features(bundle, face):
    crop = whole_crop(face[90:282, 224:416], bundle.features.crop_format)
    features = dataclasses.replace(bundle.features, with_mirror=True).start()
    assert features(crop[:, ::-1]) == pytest.approx(features(crop), abs=1e-3)


def test_a_view_gives_the_colours_and_scale_that_it_names():
    blue = np.full((20, 20, 3), (255, 0, 51), np.uint8)
    view = View(size_px=32, colour="rgb", mean=[0.1, 0.0, 0.5], std=[0.1, 1.0, 0.25])
    assert view(blue).shape == (32, 32, 3)
    assert view(blue)[5, 5] == pytest.approx([1, 0, 2], abs=1e-5)


@pytest.mark.parametrize("fps", [8, 30])
def test_the_recent_face_counts_seconds_and_not_frames(fps):
    def after_three_seconds(fps):
        recent = RecentFace()
        for t in np.arange(3 * fps + 1) / fps:
            found = recent.add(np.array([t]), np.array([t]), np.full(10, 0.1 * np.sin(5 * t)), t)
        return np.concatenate(found)

    assert after_three_seconds(fps) == pytest.approx(after_three_seconds(120), abs=0.08)


@given(st.floats(-3.1, 3.1), st.floats(70, 130), st.booleans())
def test_a_point_in_a_patch_maps_back_to_where_it_was(angle_rad, side, mirrored):
    frame = np.zeros((200, 200, 3), np.uint8)
    frame[88:93, 108:113] = 255
    region = Region(100, 100, side, angle_rad, mirrored)
    patch = region.cut(frame, 64, max_oversampling=4)[:, :, 0].astype(float)
    rows, columns = np.indices(patch.shape) + 0.5
    spot = np.array([(patch * columns).sum(), (patch * rows).sum()]) / patch.sum()
    assert region.to_frame(spot, 64) == pytest.approx([110, 90], abs=0.2)
