"""The first release's lessons, with today's networks."""

import numpy as np
import pytest

import released
from mien.analysis.bundle import read_bundle
from mien.analysis.expression.examples import comparable
from mien.analysis.face.align import whole_crop
from mien.learning.lessons import Lessons
from support import json_lines, mien, with_other_features, write_video

FEAR = released.FEAR_LESSON_WITH_PICTURES
REFIT = "run `python -m mien_export.assets.lesson_migrations DATA`"


@pytest.fixture
def folder(tmp_path):
    return released.copy("examples", tmp_path)


def features_in(lessons, id):
    return lessons.usable_features(id, lessons.read(id))


def test_carried_over_features_are_near_those_that_the_pictures_give(bundle, folder):
    from_pictures = features_in(Lessons(folder, bundle), FEAR)
    (folder / f"{FEAR}.png").unlink()

    carried_over = features_in(Lessons(folder, bundle), FEAR)

    assert carried_over is not None, f"the migration is stale: {REFIT}"
    cosines = (comparable(carried_over) * comparable(from_pictures)).sum(axis=1)
    assert 0.88 < cosines.mean() < 0.999


def test_a_carried_over_lesson_decides_its_faces_and_counts_little_for_others(
    sample, folder, tmp_path
):
    lesson = folder / f"{released.NEUTRAL_LESSON}.json"
    lesson.write_text(lesson.read_text().replace('"neutral"', '"contempt"'))
    for suffix in (".json", ".png"):
        (folder / f"{FEAR}{suffix}").unlink()
    video = write_video(tmp_path / "calm, then afraid.mp4", sample[4:12] + sample[60:68])

    lines = json_lines(mien("analyze", video, "--examples", folder).stdout)

    taught = [line["faces"][0]["expression"]["scores"]["contempt"] for line in lines]
    assert min(taught[:8]) > 0.9
    # The same person's fear is mild, and at its mildest comes within the reach of any lesson.
    assert min(taught[9:]) < 0.05
    assert np.mean(taught[9:]) < 0.5
    assert "carried over" in mien("learn", "--list", "--examples", folder).stdout


def test_whoever_keeps_the_old_bundle_gets_the_stored_features(folder, tmp_path):
    lessons = Lessons(folder, read_bundle(released.bundle(tmp_path)))
    stored = lessons.read(released.NEUTRAL_LESSON).features
    assert np.array_equal(features_in(lessons, released.NEUTRAL_LESSON), np.float32(stored))


def test_a_new_lesson_is_not_taken_for_an_old_one(bundle, face, tmp_path):
    features = bundle.features.start()(whole_crop(face, bundle.features.crop_format))
    lessons = Lessons(tmp_path, bundle)
    id = lessons.add("fear", "a photo", features[None])
    assert features_in(lessons, id)[0] == pytest.approx(features, abs=1e-4)


def test_no_map_is_applied_for_networks_that_it_was_not_fitted_to(folder, tmp_path):
    other_bundle = read_bundle(with_other_features(tmp_path / "other.mien"))
    assert Lessons(folder, other_bundle).stranded() == [released.NEUTRAL_LESSON]
