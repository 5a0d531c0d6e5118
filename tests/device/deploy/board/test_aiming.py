import re

import numpy as np
import pytest

from framing import shifted, shrunk
from http_camera import http_camera, jpeg_of
from mien.common.errors import MienError
from mien.deploy.board.aiming import check_face
from mien.runtime.config import Config
from mien.runtime.controls_file import Adjustable, ControlsFile
from support import write_video

LOOK_S = 2


@pytest.fixture
def look_at(sample, tmp_path):
    def look_at(change, fps=4):
        pictures = (np.ascontiguousarray(change(picture)) for picture in sample[:10])
        clip = write_video(tmp_path / "clip.mp4", pictures, fps)
        return check_face(Config(source=str(clip)), LOOK_S)

    return look_at


def test_a_camera_that_is_aimed_well_gets_no_advice(look_at):
    said = look_at(np.copy)
    assert re.fullmatch(r"was read in 100% of the pictures, and is \d+ pixels wide", said)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda picture: picture // 12, "Too dark"),
        (lambda picture: shrunk(picture, 0.2), "Too far"),
        (lambda picture: np.full_like(picture, 150), "No face in view"),
        (lambda picture: np.rot90(picture), "camera.rotate = 90"),
        (lambda picture: np.rot90(picture, 2), "camera.rotate = 180"),
        (lambda picture: np.rot90(picture, 3), "camera.rotate = 270"),
    ],
)
def test_a_face_that_cannot_be_read_is_a_fault_with_its_remedy(look_at, change, words):
    with pytest.raises(MienError, match=words):
        look_at(change)


def test_a_face_at_the_edge_passes_with_the_way_to_turn(look_at):
    assert "left edge: turn the camera" in look_at(lambda p: shifted(shrunk(p, 0.6), -0.38))


def test_a_portrait_does_not_pass_for_somebody(face, tmp_path):
    clip = write_video(tmp_path / "wall.mp4", [face] * 21)
    with pytest.raises(MienError, match="portrait"):
        check_face(Config(source=str(clip)), duration_s=5)


def test_a_camera_that_is_too_slow_for_alerts_is_a_fault(look_at):
    with pytest.raises(MienError, match=r"2\.0 pictures a second"):
        look_at(np.copy, fps=2)


def test_a_snapshot_that_is_seldom_renewed_shows_its_true_rate(sample):
    jpegs = [jpeg_of(picture) for picture in sample[:4] for _ in range(4)]
    with http_camera(jpegs) as server, pytest.raises(MienError, match="pictures a second"):
        check_face(Config(source=server.url("snapshot")), duration_s=2.5)


def test_a_zone_that_was_drawn_on_the_page_counts(look_at):
    folder = Config().state_folder
    folder.mkdir(parents=True)
    ControlsFile(folder, Adjustable()).write(Adjustable(ignore=[[0, 0, 1, 1]]), snooze=None)
    with pytest.raises(MienError, match="read in 0%"):
        look_at(np.copy)


@pytest.mark.parametrize("flip", ["none", "horizontal"])
def test_the_advised_rotation_allows_for_the_settings_and_mends_the_picture(sample, flip):
    with http_camera(jpeg_of(np.rot90(picture)) for picture in sample[:10]) as server:

        def look(rotate):
            camera = {"rotate": rotate, "flip": flip}
            return check_face(Config(source=server.url("go2rtc"), camera=camera), duration_s=1)

        with pytest.raises(MienError, match=r"camera\.rotate = 90$"):
            look(rotate=180)
        assert look(rotate=90).startswith("was read")
