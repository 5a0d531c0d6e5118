"""Finding a user's files, and what the commands say of bad ones."""

import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from mien.capture.files import media_files_in
from mien.capture.source import SAMPLE_CLIP
from support import assert_refused, json_lines, mien, write_video
from videos import Reading, encode, noise


def found_in(*paths):
    faults = []
    return media_files_in(map(str, paths), faults.append), faults


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("empty.mp4", b"", "empty"),
        ("notes.txt", b"FFmpeg would draw this as a video.\n" * 200, "not an image or a video"),
        ("notes.png", b"words", "not an image"),
        ("pi.h264", b"\0\0\0\1\x67" * 9, "no timestamps"),
        ("pi.mjpeg", b"\xff\xd8\xff\xe0", "no timestamps"),
        ("phone.HEIC", b"\0\0\0\x18ftypheic", "damaged"),
        ("raw.nef", b"MM\0*", "save it as JPEG"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)

    fault = Reading(tmp_path / name).fault

    assert fault.startswith(f"{tmp_path / name}: ")
    assert words in fault


@pytest.mark.parametrize("command", [["analyze"], ["run", "--source"]])
def test_a_missing_file_gets_one_line(tmp_path, command):
    assert_refused(mien(*command, tmp_path / "absent.mp4"), "absent.mp4", "No such file")


def test_a_codec_that_cannot_be_read_is_named_with_the_way_to_convert_it(tmp_path, sample):
    video = write_video(tmp_path / "a.avi", sample[:2], codec="HFYU")
    video.write_bytes(video.read_bytes().replace(b"HFYU", b"ABCD"))

    assert_refused(mien("analyze", video), "ffmpeg -i")


def test_linked_folders_are_searched_once(tmp_path):
    study = tmp_path / "study"
    elsewhere = tmp_path / "elsewhere"
    for folder in (study, elsewhere):
        folder.mkdir()
        (folder / "a.mp4").touch()
    (study / "linked").symlink_to(elsewhere)
    (elsewhere / "loop").symlink_to(study)

    assert found_in(study) == ([f"{study}/a.mp4", f"{study}/linked/a.mp4"], [])


def test_a_link_to_a_disk_that_is_not_there_is_reported(tmp_path):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "day 2").symlink_to(tmp_path / "unplugged")

    assert found_in(tmp_path)[1] == [f"{tmp_path}/day 2: a link that leads nowhere"]


def test_a_folder_with_no_media_is_reported(tmp_path):
    assert found_in(tmp_path) == ([], [f"{tmp_path}: no image or video in this folder"])


def test_no_decoder_is_loaded_before_a_file_needs_it():
    code = "import sys, mien.capture.files; print({'av', 'PIL', 'pi_heif'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_every_face_of_a_large_group_photo_is_found_once(tmp_path, face):
    head = face[:, 140:500]
    photo = np.full((2000, 3000, 3), 250, np.uint8)
    photo[100:900, 100:1100] = np.tile(cv2.resize(head, (200, 200)), (4, 5, 1))
    photo[1000:, 1500:2500] = cv2.resize(head, (1000, 1000))
    cv2.imwrite(str(tmp_path / "group.jpg"), photo)

    (line,) = json_lines(mien("analyze", tmp_path / "group.jpg").stdout)

    assert [found["box"][2] > 300 for found in line["faces"]] == [True] + [False] * 20


def test_a_batch_reports_bad_files_and_does_the_rest_each_afresh(tmp_path, sample):
    folder = tmp_path / "study"
    (folder / "deeper").mkdir(parents=True)
    cut = write_video(folder / "a.avi", sample[:20], codec="MJPG")
    os.truncate(cut, cut.stat().st_size // 2)
    for stray in ("b.jpg", "._c.png", "notes.txt"):
        (folder / stray).write_bytes(b"junk")
    for good in ("c.png", "deeper/d.PNG"):
        cv2.imwrite(str(folder / good), sample[0])

    run = mien("analyze", "./study", cwd=tmp_path)

    assert run.returncode == 1
    named = [line.split(": ")[1] for line in run.stderr.splitlines()]
    assert named == ["./study/a.avi", "./study/b.jpg"]
    *video, first, second = json_lines(run.stdout)
    assert [line["frame"] for line in video] == list(range(len(video)))
    assert 5 < len(video) < 20
    assert (first.pop("source"), second.pop("source")) == ("./study/c.png", "./study/deeper/d.PNG")
    assert first == second


@pytest.mark.parametrize(("suffix", "codec"), [(".asf", "wmv2"), (".vob", "mpeg2video")])
def test_a_folders_rarer_videos_are_not_passed_over(tmp_path, suffix, codec):
    video = encode(tmp_path / f"a{suffix}", noise(3), fps=25, codec=codec)

    assert media_files_in([str(tmp_path)], pytest.fail) == [str(video)]
    assert len(Reading(video).frames) == 3


def test_a_video_that_its_name_hides_is_not_passed_over_without_a_word(tmp_path, caplog):
    for name in ("a.mp4", "b.mp4.part", "c"):
        shutil.copy(SAMPLE_CLIP, tmp_path / name)
    (tmp_path / "notes.txt").write_text("about the study")

    assert found_in(tmp_path) == ([str(tmp_path / "a.mp4")], [])
    assert "2 files passed over" in caplog.text
