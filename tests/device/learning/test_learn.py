import json
import shutil
from argparse import ArgumentParser
from contextlib import nullcontext

import cv2
import numpy as np
import pytest

from mien.analysis.bundle import DEFAULT_BUNDLE
from mien.cli import learn as learn_command
from mien.common.errors import MienError
from mien.deploy import layout
from mien.deploy.board.install import refuse_to_strand
from support import assert_refused, json_lines, mien, with_other_features, write_video


@pytest.fixture
def photos(sample, tmp_path):
    """Two of a face at rest, then one of it afraid."""
    (tmp_path / "photos").mkdir()
    paths = []
    for index in (4, 8, 60):
        paths.append(tmp_path / f"photos/{index:02}.png")
        cv2.imwrite(str(paths[-1]), sample[index])
    return paths


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "share/mien/examples"


def learn(*arguments):
    run = mien("learn", *arguments)
    assert run.returncode == 0, run.stderr
    return run.stdout


def labels_read(*paths):
    lines = json_lines(mien("analyze", "--jobs=1", *paths).stdout)
    return [line["faces"][0]["expression"]["label"] for line in lines]


def listed():
    """Each lesson's label and number of faces."""
    rows = [line.split() for line in learn("--list").splitlines()]
    return sorted((label, int(faces)) for _, _, label, faces, *_ in rows)


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


def test_a_lesson_changes_like_faces_only_and_can_be_listed_and_removed(photos, folder):
    before = labels_read(*photos)
    assert "sadness" not in before
    learn("anger", photos[0])
    id, *_ = learn("Sad", photos[0]).split()  # this corrects the label

    assert labels_read(*photos) == ["sadness", "sadness", before[2]]
    assert listed() == [("sadness", 1)]
    learn("--remove", id)
    assert contents(folder) == {}


def test_the_label_of_one_photo_in_a_folder_can_be_corrected(photos, folder):
    learn("contempt", photos[0].parent, "--keep-pictures")
    learn("disgust", photos[2])

    assert listed() == [("contempt", 2), ("disgust", 1)]
    assert labels_read(*photos) == ["contempt", "contempt", "disgust"]
    modes = {path.stat().st_mode & 0o777 for path in folder.iterdir()}
    assert modes == {0o600}
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_has_grown_is_corrected_whole(photos, tmp_path):
    growing = tmp_path / "growing"
    growing.mkdir()
    for label, photo in (("anger", photos[0]), ("sadness", photos[1])):
        shutil.copy(photo, growing)
        learn(label, growing)
    assert listed() == [("sadness", 2)]


def test_a_video_of_crops_teaches_four_faces_a_second(sample, tmp_path):
    crops = [picture[90:282, 224:416] for picture in sample[:60]]
    video = write_video(tmp_path / "crops.mp4", crops, fps=30)
    assert "learnt 8 faces" in learn("neutral", video, "--cropped")


def test_other_networks_strand_features_but_not_pictures(photos, folder, tmp_path):
    other_bundle = with_other_features(tmp_path / "other.mien")
    learn("contempt", photos[2], "--keep-pictures")
    refuse_to_strand(folder, DEFAULT_BUNDLE, other_bundle)
    learn("disgust", photos[0])
    kept = contents(folder)

    with pytest.raises(MienError, match=r"1 of the lessons.*--strand-examples"):
        refuse_to_strand(folder, DEFAULT_BUNDLE, other_bundle)
    refuse_to_strand(folder, other_bundle, other_bundle)
    run = mien("analyze", photos[2], "--bundle", other_bundle)

    assert "kept, but not used" in run.stderr
    assert json_lines(run.stdout)[0]["faces"][0]["expression"]["label"] == "contempt"
    assert contents(folder) == kept


def test_bad_input_teaches_nothing_and_a_damaged_lesson_spoils_no_other(
    sample, photos, folder, tmp_path
):
    two_people = write_video(tmp_path / "two.mp4", [np.hstack([one, one]) for one in sample[:8]])
    wall = tmp_path / "wall.png"
    cv2.imwrite(str(wall), sample[0][:, :100])

    assert_refused(mien("learn", "bored", photos[0]), "bored", "neutral, happiness")
    assert_refused(mien("learn", "fear", wall), "no readable face")
    assert_refused(mien("learn", "fear", two_people), "--face")
    assert_refused(mien("learn", "--remove", "../x"), "no lesson")
    assert not folder.exists()

    assert "learnt 8 faces" in learn("disgust", two_people, "--face", "LEFT")
    (folder / "broken.json").write_text('{"label"')
    assert labels_read(photos[0]) == ["disgust"]


def test_the_face_is_chosen_on_each_page_of_a_tiff(sample, folder, tmp_path):
    """Tracks are numbered anew on each page, so the left face is now the first, now the second."""
    near = sample[4][:, 160:480]
    far = cv2.copyMakeBorder(cv2.resize(near, (240, 270)), 45, 45, 40, 40, cv2.BORDER_REPLICATE)
    pages = [np.hstack([near, far]), np.hstack([far, near]), np.hstack([near, far])]
    cv2.imwritemulti(str(tmp_path / "pages.tiff"), pages)

    def features_on_the_left(path):
        learn("neutral", path, "--face", "left")
        (lesson,) = folder.iterdir()
        features = json.loads(lesson.read_text())["features"]
        lesson.unlink()
        return features

    (tmp_path / "photos").mkdir()
    for number, page in enumerate(pages):
        cv2.imwrite(str(tmp_path / f"photos/{number}.png"), page)
    from_pages = features_on_the_left(tmp_path / "pages.tiff")
    from_photos = features_on_the_left(tmp_path / "photos")
    assert from_pages == from_photos


def test_naming_the_services_own_config_teaches_the_service(photos, folder, tmp_path, monkeypatch):
    board = {"UNIT": "mien.service", "CONFIG": "mien.toml", "STATE": "", "EXAMPLES": "examples"}
    for name, path in board.items():
        monkeypatch.setattr(layout, name, tmp_path / path)
    monkeypatch.setattr(layout, "CURRENT_BUNDLE", DEFAULT_BUNDLE)
    monkeypatch.setattr("os.geteuid", lambda: 0)
    monkeypatch.setattr(learn_command, "as_owner_of", nullcontext)
    layout.UNIT.touch()
    layout.CONFIG.touch()
    parser = ArgumentParser()
    learn_command.add_arguments(parser)

    learn_command.main(parser.parse_args(["fear", str(photos[2]), f"--config={layout.CONFIG}"]))

    assert len(contents(layout.EXAMPLES)) == 1
    assert not folder.exists()
