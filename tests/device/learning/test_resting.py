"""Remembered resting faces. tests/system/test_teaching.py has real people, and strangers."""

import json

import cv2
import numpy as np
import pytest

from mien.analysis.bundle import DEFAULT_BUNDLE, read_bundle
from mien.analysis.pipeline import Pipeline
from mien.common.errors import MienError
from mien.deploy.board.install import warn_of_unused_resting_faces
from mien.learning import follower, resting
from mien.learning.follower import LessonFollower
from mien.learning.lessons import Lessons, default_folder
from support import assert_refused, mien, with_other_features, write_video


def watch(pipeline, pictures, start_s=0):
    return [pipeline.step(picture, start_s + index / 4) for index, picture in enumerate(pictures)]


@pytest.fixture(scope="module")
def at_rest(bundle, sample):
    pipeline = Pipeline(bundle)
    watch(pipeline, sample[:32])
    return pipeline.owners.resting_face_of(1)


@pytest.fixture
def lessons(bundle):
    return Lessons(default_folder(), bundle)


def personal_share_on_arrival(pipeline, sample):
    pipeline.close()
    return watch(pipeline, sample[32:44])[-1].faces[0].anxiety.personal


def test_an_owner_is_known_on_arrival_after_a_restart_until_the_face_is_removed(
    bundle, sample, pipeline, lessons, at_rest, monkeypatch
):
    monkeypatch.setattr(follower, "LOOK_EVERY_S", 0)
    id = lessons.resting.add("Ann", at_rest)
    restarted = LessonFollower(Lessons(lessons.folder, bundle), pipeline)
    restarted.keep_up()
    assert personal_share_on_arrival(pipeline, sample) > 0.9
    assert pipeline.owners.recognized == {1: id}

    lessons.resting.remove(id)
    restarted.keep_up()
    assert personal_share_on_arrival(pipeline, sample) < 0.1
    assert pipeline.owners.recognized == {}


def test_a_resting_face_is_not_given_to_somebody_who_looks_otherwise(pipeline, sample, at_rest):
    edges = np.roll(at_rest.appearance.edges, 100, axis=1)
    stranger = at_rest._replace(appearance=at_rest.appearance._replace(edges=edges))
    pipeline.owners.know({"stranger": stranger})
    assert personal_share_on_arrival(pipeline, sample) < 0.1


def test_only_one_of_two_who_look_alike_is_given_it(pipeline, sample, at_rest):
    pipeline.owners.know({"ann": at_rest})
    results = watch(pipeline, [np.hstack([picture[:, 160:480]] * 2) for picture in sample[:16]])
    assert len(results[-1].faces) == 2
    assert list(pipeline.owners.recognized.values()) == ["ann"]


def test_a_face_that_looks_afraid_at_rest_becomes_calm(pipeline, sample):
    tense = sample[56:88]
    *_, before = watch(pipeline, sample[:48] + tense)
    pipeline.owners.know({"ann": pipeline.owners.resting_face_of(1)})
    *_, after = watch(pipeline, tense * 2, start_s=before.t + 0.25)
    assert [result.faces[0].anxiety.status for result in (before, after)] == ["alert", "calm"]


def test_it_takes_five_recent_seconds_of_the_face(pipeline, sample):
    watch(pipeline, sample[:16])
    with pytest.raises(MienError, match="for 5 seconds"):
        pipeline.owners.resting_face_of(1)
    watch(pipeline, sample[16:32] + [np.zeros_like(sample[0])] * 16, start_s=4)
    for track in (1, 2):
        with pytest.raises(MienError, match="for 5 seconds"):
            pipeline.owners.resting_face_of(track)


def test_another_bundle_keeps_it_unused_and_says_so(lessons, at_rest, tmp_path, caplog):
    id = lessons.resting.add("Ann", at_rest)
    other = Lessons(lessons.folder, read_bundle(with_other_features(tmp_path / "other.mien")))
    assert other.resting.faces() == {}
    assert [row.is_used for row in other.resting.listed()] == [False]
    assert "do not fit this bundle" in caplog.text
    assert list(lessons.resting.faces()) == [id]


@pytest.mark.parametrize("key", ["sample", "edges", "colours"])
def test_a_damaged_file_is_never_used_and_can_be_removed(lessons, at_rest, key):
    id = lessons.resting.add("Ann", at_rest)
    path = lessons.resting.folder / f"{id}.json"
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {key: stored[key][:-1]}))
    assert lessons.resting.faces() == {}
    lessons.resting.remove(id)
    assert lessons.resting.listed() == []


def test_bad_requests_name_the_remedy(lessons, at_rest, monkeypatch):
    monkeypatch.setattr(resting, "MAX_RESTING_FACES", 1)
    for name in (" ", "x" * 41):
        with pytest.raises(MienError, match="name: want 1 to 40 characters"):
            lessons.resting.add(name, at_rest)
    with pytest.raises(MienError, match="no resting face"):
        lessons.resting.remove("../x")
    lessons.resting.add("Ann", at_rest)
    with pytest.raises(MienError, match="remove one first"):
        lessons.resting.add("Bob", at_rest)


def test_mien_learn_remembers_lists_and_removes(pipeline, sample, lessons, tmp_path):
    photo = tmp_path / "photo.png"
    cv2.imwrite(str(photo), sample[0])
    assert_refused(mien("learn", "--resting", "Zoë", photo), "want a video", "5 seconds")

    video = write_video(tmp_path / "rest.mp4", sample[:32])
    assert mien("learn", "--resting", "Zoë", video).returncode == 0
    (path,) = lessons.resting.folder.iterdir()
    assert path.stat().st_mode & 0o077 == lessons.folder.stat().st_mode & 0o077 == 0
    assert "resting face of Zoë" in mien("learn", "--list").stdout
    LessonFollower(lessons, pipeline).keep_up()
    assert personal_share_on_arrival(pipeline, sample) > 0.9
    assert mien("learn", "--remove", "ZOË").stdout == f"removed {path.stem}\n"
    assert not path.exists()


def test_an_update_names_whose_resting_face_it_cannot_use(lessons, at_rest, tmp_path, caplog):
    lessons.resting.add("Ann", at_rest)
    warn_of_unused_resting_faces(lessons.folder, DEFAULT_BUNDLE)
    assert not caplog.text
    warn_of_unused_resting_faces(lessons.folder, with_other_features(tmp_path / "other.mien"))
    assert "resting face of Ann does not fit" in caplog.text
