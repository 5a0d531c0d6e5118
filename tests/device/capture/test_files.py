import os
import struct
import zlib

import cv2
import numpy as np
import pytest

from mien.capture.files import read_frames
from mien.common.errors import MienError
from support import assert_refused, json_lines, mien, write_video

CONTAINERS = [("mp4", "mp4v"), ("mov", "mp4v"), ("avi", "MJPG"), ("mkv", "mp4v"), ("flv", "FLV1")]


def encoded(picture, suffix):
    return cv2.imencode(suffix, picture)[1].tobytes()


def picture_in(path, content):
    path.write_bytes(content)
    (frame,) = read_frames(path)
    return frame.pixels_bgr


@pytest.mark.parametrize(("suffix", "codec"), CONTAINERS)
def test_a_whole_video_is_timed_and_a_cut_one_is_named(tmp_path, sample, suffix, codec):
    path = write_video(tmp_path / f"a.{suffix}", sample[:40], fps=10, codec=codec)
    assert [frame.t for frame in read_frames(path)] == pytest.approx(np.arange(40) / 10)
    os.truncate(path, path.stat().st_size * 3 // 4)
    with pytest.raises(MienError, match="cut off"):
        list(read_frames(path))


def test_a_photo_saved_sideways_is_set_upright(tmp_path, face):
    sideways = encoded(cv2.rotate(face, cv2.ROTATE_90_COUNTERCLOCKWISE), ".jpg")
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    tagged = sideways[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + sideways[2:]
    assert cv2.absdiff(picture_in(tmp_path / "a.JPG", tagged), face).mean() < 2


@pytest.mark.parametrize(
    "form",
    [lambda p: p.astype(np.uint16) * 257, lambda p: cv2.cvtColor(p, cv2.COLOR_BGR2BGRA)],
)
@pytest.mark.parametrize("name", ["visage é 顔 %d.PNG", os.fsdecode(b"caf\xe9.png")], ids=ascii)
def test_depth_alpha_and_the_name_change_nothing(tmp_path, face, form, name):
    assert np.array_equal(picture_in(tmp_path / name, encoded(form(face), ".png")), face)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_a_cut_off_image_is_refused(tmp_path, face, suffix):
    content = encoded(face, suffix)
    with pytest.raises(MienError, match="cut off"):
        picture_in(tmp_path / f"a{suffix}", content[: len(content) * 3 // 4])


def test_a_jpeg_with_a_part_missing_is_refused_whatever_its_name(tmp_path, face):
    content = encoded(face, ".jpg")
    with pytest.raises(MienError, match="damaged"):
        picture_in(tmp_path / "photo", content[: len(content) // 2] + content[-2000:])


def test_every_face_of_a_large_group_photo_is_found_once(tmp_path, face):
    photo = np.full((2000, 3000, 3), 250, np.uint8)
    photo[100:900, 100:1100] = np.tile(cv2.resize(face[:, 140:500], (200, 200)), (4, 5, 1))
    photo[1000:, 1500:2500] = cv2.resize(face[:, 140:500], (1000, 1000))
    cv2.imwrite(str(tmp_path / "group.jpg"), photo)
    (line,) = json_lines(mien("analyze", tmp_path / "group.jpg").stdout)
    assert [found["box"][2] > 300 for found in line["faces"]] == [True] + [False] * 20


@pytest.mark.parametrize("command", [["analyze"], ["run", "--source"]])
@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("absent.mp4", None, "No such file"),
        ("empty.mp4", b"", "empty"),
        ("notes.txt", b"FFmpeg would draw this as a video.\n" * 200, "not an image or a video"),
        ("notes.png", b"words", "not an image"),
        ("pi.h264", b"\0\0\0\1\x67" * 9, "no timestamps"),
        ("phone.HEIC", b"\0\0\0\x18ftypheic", "save it as JPEG"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_file_gets_one_line(tmp_path, command, name, content, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert_refused(mien(*command, tmp_path / name), name, words)


def test_an_image_past_the_limit_is_refused_by_its_header(tmp_path, face):
    content = bytearray(encoded(face, ".png"))
    content[16:24] = struct.pack(">II", 12_000, 12_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    assert_refused(mien("analyze", tmp_path / "huge.png"), "120 megapixels")


def test_a_batch_reports_bad_files_and_does_the_rest_each_afresh(tmp_path, sample):
    folder = tmp_path / "study"
    (folder / "deeper").mkdir(parents=True)
    cut = write_video(folder / "a.avi", sample[:20], codec="MJPG")
    os.truncate(cut, cut.stat().st_size // 2)
    for stray in ("b.jpg", "._c.png", "notes.txt"):
        (folder / stray).write_bytes(b"junk")
    for good in ("c.png", "deeper/d.PNG"):
        (folder / good).write_bytes(encoded(sample[0], ".png"))
    run = mien("analyze", "./study", cwd=tmp_path)
    assert run.returncode == 1
    assert [line.split(": ")[1] for line in run.stderr.splitlines()] == [
        "./study/a.avi",
        "./study/b.jpg",
    ]
    *video, first, second = json_lines(run.stdout)
    assert [line["frame"] for line in video] == list(range(len(video)))
    assert 5 < len(video) < 20
    assert (first.pop("source"), second.pop("source")) == ("./study/c.png", "./study/deeper/d.PNG")
    assert first == second


def test_a_folder_with_no_media_is_an_error(tmp_path):
    assert_refused(mien("analyze", tmp_path), "no image or video")


def test_a_codec_that_cannot_be_read_is_named_with_the_way_to_convert_it(tmp_path, sample):
    video = write_video(tmp_path / "a.avi", sample[:2], codec="HFYU")
    video.write_bytes(video.read_bytes().replace(b"HFYU", b"ABCD"))
    assert_refused(mien("analyze", video), "ffmpeg -i")
