import cv2
import numpy as np
import pytest

from mien.analysis.bundle import DEFAULT_BUNDLE
from mien.common.errors import MienError
from mien.deploy.board.install import refuse_to_strand
from support import assert_refused, json_lines, mien, with_other_features, write_video


@pytest.fixture
def photos(sample, tmp_path):
    for name, index in {"rest": 4, "rest again": 8, "afraid": 60}.items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), sample[index])
    return [tmp_path / f"{name}.png" for name in ("rest", "rest again", "afraid")]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "share/mien/examples"


def labels(*arguments):
    lines = json_lines(mien("analyze", "--jobs=1", *arguments).stdout)
    return [line["faces"][0]["expression"]["label"] for line in lines]


def test_a_lesson_changes_like_faces_only_and_can_be_listed_and_removed(photos, folder):
    before = labels(*photos)
    for label in ("anger", "Sad"):  # the second corrects the first
        assert mien("learn", label, photos[0]).returncode == 0
    assert labels(*photos) == ["sadness", "sadness", before[2]] != before
    (kept,) = folder.iterdir()
    assert (kept.suffix, kept.stat().st_mode & 0o77) == (".json", 0)
    (listed,) = mien("learn", "--list").stdout.splitlines()
    assert listed.split()[2:5] == ["sadness", "1", "faces"]
    assert mien("learn", "--remove", listed.split()[0]).returncode == 0
    assert [*folder.iterdir()] == []


def test_other_networks_strand_features_but_not_pictures(photos, folder, tmp_path):
    other_bundle = with_other_features(tmp_path / "other.mien")
    mien("learn", "contempt", photos[2], "--keep-pictures")
    refuse_to_strand(folder, DEFAULT_BUNDLE, other_bundle)
    mien("learn", "disgust", photos[0])
    kept = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(MienError, match=r"1 of the lessons.*--strand-examples"):
        refuse_to_strand(folder, DEFAULT_BUNDLE, other_bundle)
    refuse_to_strand(folder, other_bundle, other_bundle)
    run = mien("analyze", photos[2], "--bundle", other_bundle)
    assert "kept, but not used" in run.stderr
    assert json_lines(run.stdout)[0]["faces"][0]["expression"]["label"] == "contempt"
    assert kept == {path: path.read_bytes() for path in folder.iterdir()}


def test_bad_input_teaches_nothing_and_a_damaged_lesson_spoils_no_other(sample, photos, folder):
    two = write_video(photos[0].with_name("two.mp4"), [np.hstack([p, p]) for p in sample[:8]])
    cv2.imwrite(str(wall := two.with_name("wall.png")), sample[0][:, :100])
    assert_refused(mien("learn", "bored", photos[0]), "bored", "neutral, happiness")
    assert_refused(mien("learn", "fear", wall), "no readable face")
    assert_refused(mien("learn", "fear", two), "--face")
    assert_refused(mien("learn", "--remove", "../x"), "no lesson")
    assert not folder.exists()
    assert "learnt 8 faces" in mien("learn", "disgust", two, "--face", "LEFT").stdout
    (folder / "broken.json").write_text('{"label"')
    assert labels(photos[0]) == ["disgust"]
