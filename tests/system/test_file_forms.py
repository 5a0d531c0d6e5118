"""Files as phones, cameras and editors save them, each against its plain twin."""

import io
import os
import subprocess

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support import mien
from videos import Reading

H264 = "-c:v libx264 -preset ultrafast -crf 14"
VIDEOS = {
    "plain.mp4": H264,
    "Entrevue été.MOV": H264,
    "hevc.mp4": "-c:v libx265 -preset ultrafast -crf 14 -pix_fmt yuv420p10le -tag:v hvc1",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -b:v 0 -crf 14",
    "vp8.webm": "-c:v libvpx -deadline realtime -b:v 2M",
    "a.avi": "-c:v mjpeg -q:v 2",
    "a.gif": "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse",
    "animated.png": "-f apng -compression_level 1",
    # Every other frame is shown an eighth of a second late.
    "variable.mp4": f"{H264} -vf settb=1/1000,setpts=PTS+mod(N\\,2)*125"
    " -vsync vfr -enc_time_base 1/1000",
}


def ffmpeg(source, options, target):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options.split(), target], check=True)
    return target


def test_every_form_of_video_gives_the_plain_ones_episode(story, tmp_path):
    videos = tmp_path / "videos"
    videos.mkdir()
    for name, options in VIDEOS.items():
        ffmpeg(story, options, videos / name)
    sideways = ffmpeg(story, f"{H264} -vf transpose=1", tmp_path / "sideways.mp4")
    ffmpeg(sideways, "-c copy -metadata:s:v rotate=90", videos / "phone.mp4")
    sources = sorted(map(str, videos.iterdir()))
    (videos / "Thumbs.db").write_text("no video")

    run = mien("analyze", videos, "--out", tmp_path)

    assert run.returncode == 0, run.stderr
    recordings = pd.read_csv(tmp_path / "recordings.csv")
    episodes = pd.read_csv(tmp_path / "episodes.csv")
    assert list(episodes.source) == list(recordings.source) == sources
    assert recordings.warnings.isna().all()
    for column in (episodes.start_s, episodes.end_s, recordings.usable_s, recordings.duration_s):
        assert np.ptp(column) <= 1


def test_a_dvds_narrow_pixels_are_stretched(story, tmp_path):
    dvd = ffmpeg(story, "-t 1 -r 25 -s 720x576 -aspect 16:9 -c:v mpeg2video", tmp_path / "a.mpg")

    assert Reading(dvd).frames[0].pixels_bgr.shape == (576, 1024, 3)


def test_the_rescue_in_the_docs_makes_a_whole_video(story, tmp_path):
    damaged = ffmpeg(story, f"{H264} -g 4", tmp_path / "damaged.mkv")
    os.truncate(damaged, damaged.stat().st_size // 2)
    assert Reading(damaged).fault

    rescued = ffmpeg(damaged, f"-fps_mode vfr {H264}", tmp_path / "rescued.mp4")

    assert Reading(rescued).fault == ""
    assert Reading(rescued).times_s == pytest.approx(Reading(damaged).times_s)


def test_every_form_of_photo_gives_the_plain_ones_face(face, tmp_path):
    forms = {
        "plain.png": face,
        "a.JPEG": face,
        "a.webp": face,
        "alpha.png": cv2.cvtColor(face, cv2.COLOR_BGR2BGRA),
        "deep.png": face.astype(np.uint16) * 257,
        "grey.png": cv2.cvtColor(face, cv2.COLOR_BGR2GRAY),
        "48 megapixels.jpg": cv2.resize(face[:, 80:560], (8000, 6000)),
    }
    for name, picture in forms.items():
        cv2.imwrite(str(tmp_path / name), picture)
    Image.fromarray(face[..., ::-1]).save(tmp_path / "a.avif")

    rows = pd.read_csv(io.StringIO(mien("analyze", "--csv", tmp_path).stdout))

    assert len(rows) == len(forms) + 1
    assert rows.columns[0] == "source"
    assert set(rows.expression) == {"neutral"}
    assert np.ptp(rows.box_height / rows.height) < 0.03
    assert np.ptp(rows.head_yaw) < 2
    assert np.ptp(rows.score_neutral) < 0.15
