"""A video's frames come at the times that a player shows, and no damage goes unnamed."""

import os
import struct

import av
import numpy as np
import pytest
from av.stream import Disposition
from hypothesis import given
from hypothesis import strategies as st

from mien.capture.timeline import Timeline
from videos import Reading, encode, noise, zero

FPS = 25
PICTURES = noise(100)
TIMES_S = [index / FPS for index in range(len(PICTURES))]
FORMS = {
    "h264.mp4": {"movflags": "faststart"},
    "fragments.mp4": {"movflags": "frag_keyframe+empty_moov"},
    "mjpeg.mov": {"codec": "mjpeg", "movflags": "faststart"},
    "h264.mkv": {},
    "live.mkv": {"codec": "mjpeg", "live": "1"},
    "h264.avi": {},
    "mjpeg.avi": {"codec": "mjpeg"},
    "h264.flv": {},
    "a.gif": {"codec": "gif"},
    "h264.ts": {},
    "mpeg2.mpg": {"codec": "mpeg2video"},
    "a.wmv": {"codec": "wmv2"},
}
STATE_NO_LENGTH = {"h264.ts", "mpeg2.mpg", "a.wmv"}
END_AT_A_HOLE = {"fragments.mp4", "a.gif"}


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    return {
        name: encode(folder / name, PICTURES, fps=FPS, **options).read_bytes()
        for name, options in FORMS.items()
    }


@pytest.fixture
def video(name, whole_files, tmp_path):
    path = tmp_path / name
    path.write_bytes(whole_files[name])
    return path


@pytest.mark.parametrize("name", FORMS)
def test_a_whole_video_gives_every_frame_on_time_and_no_complaint(video):
    reading = Reading(video)

    assert reading.times_s == TIMES_S
    assert (reading.fault, reading.warnings) == ("", [])


@pytest.mark.parametrize("name", sorted(FORMS.keys() - STATE_NO_LENGTH))
def test_a_cut_off_video_gives_its_frames_and_is_named(video):
    os.truncate(video, video.stat().st_size // 2)

    reading = Reading(video)

    assert 40 < len(reading.frames) < 60
    assert "cut off or damaged at 0:02" in reading.fault


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", FORMS)
def test_a_zeroed_tail_is_named(video, threads):
    reading = Reading(zero(video, 0.5), threads=threads)

    assert 40 < len(reading.frames) < 60
    assert "cut off or damaged" in reading.fault


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", FORMS)
def test_a_hole_is_named_and_the_frames_after_it_keep_their_times(name, video, threads):
    reading = Reading(zero(video, 0.3, 0.7), threads=threads)

    assert "cut off or damaged" in reading.fault
    assert reading.times_s[:20] == TIMES_S[:20]
    if name not in END_AT_A_HOLE:
        assert reading.times_s[-15:] == TIMES_S[-15:]
        assert "1 gap with no frames, from 0:01 to 0:03" in reading.fault


@pytest.mark.parametrize("name", ["mjpeg.avi"])
def test_where_the_times_after_a_hole_are_lost_it_says_so(video):
    os.truncate(video, video.read_bytes().rindex(b"idx1"))

    assert "times after any hole are too early" in Reading(zero(video, 0.3, 0.7)).fault


def test_an_mp4_that_was_never_finished_is_named_as_that(tmp_path):
    video = encode(tmp_path / "a.mp4", PICTURES[:10])
    os.truncate(video, video.stat().st_size // 2)

    assert "never finished" in Reading(video).fault


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
def test_a_gap_keeps_its_length_and_is_reported(name, tmp_path):
    times_s = [0.0, 0.1, 0.2, 0.3, 0.4, 600.5, 600.6, 600.7, 600.8, 600.9]

    reading = Reading(encode(tmp_path / name, PICTURES[:10], times_s))

    assert (reading.times_s, reading.fault) == (times_s, "")
    (warning,) = reading.warnings
    assert "1 gap with no frames, from 0:00 to 10:00" in warning


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_picture_that_starts_after_the_sound_starts_late(name, tmp_path):
    video = encode(tmp_path / name, PICTURES[:3], [2.0, 2.1, 2.2], sound_s=4)

    reading = Reading(video)

    # AAC starts a block early, and not every container says so.
    assert reading.times_s == pytest.approx([2.0, 2.1, 2.2], abs=1024 / 8000 + 0.001)
    assert reading.fault == ""


def test_joined_recordings_keep_their_shapes_and_time_goes_on(tmp_path):
    wide = encode(tmp_path / "wide.ts", noise(20, 96, 128))
    tall = encode(tmp_path / "tall.ts", noise(20, 128, 96))
    joined = tmp_path / "joined.ts"
    joined.write_bytes(wide.read_bytes() + tall.read_bytes())

    reading = Reading(joined)

    shapes = [frame.pixels_bgr.shape[:2] for frame in reading.frames]
    assert shapes == [(96, 128)] * 20 + [(128, 96)] * 20
    assert (reading.times_s, reading.fault) == ([index / 10 for index in range(40)], "")
    (warning,) = reading.warnings
    assert "clock starts again at 0:02" in warning


@pytest.mark.parametrize("name", ["h264.ts"])
def test_a_stream_recorded_from_between_key_frames_is_no_damage(video):
    video.write_bytes(video.read_bytes()[188 * 150 :])

    reading = Reading(video)

    assert len(reading.frames) > 85
    assert reading.fault == ""


@pytest.mark.parametrize(("step_s", "is_too_slow"), [(1, False), (2, True)])
def test_a_video_too_slow_to_judge_is_reported(step_s, is_too_slow, tmp_path):
    reading = Reading(encode(tmp_path / "a.mp4", PICTURES[:5], step_s * np.arange(5)))

    assert ["too slow to judge" in text for text in reading.warnings] == [True] * is_too_slow


@pytest.mark.parametrize(
    ("matrix", "as_shown"),
    [
        ((0, 1, -1, 0), lambda picture: np.rot90(picture, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda picture: np.rot90(picture, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
    ids=["clockwise", "anticlockwise", "upside down", "mirrored"],
)
def test_a_phones_display_matrix_is_obeyed(matrix, as_shown, tmp_path):
    video = encode(tmp_path / "a.mp4", PICTURES[:2])
    stored = Reading(video).frames[1].pixels_bgr
    content = bytearray(video.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, a, b, 0, c, d)
    video.write_bytes(content)

    assert np.array_equal(Reading(video).frames[1].pixels_bgr, as_shown(stored))


@pytest.mark.parametrize("name", ["h264.mp4"])
def test_frames_that_are_not_wanted_are_still_counted(video):
    reading = Reading(video, wanted=lambda t: t >= 3.9)

    assert [frame.index for frame in reading.frames] == [98, 99]


def test_a_tag_that_is_not_utf_8_changes_nothing(tmp_path):
    video = encode(tmp_path / "a.avi", PICTURES[:2])
    video.write_bytes(video.read_bytes().replace(b"Lavf", b"Caf\xe9"))

    assert Reading(video).times_s == [0, 0.1]


@pytest.mark.parametrize(
    "name", ["take:2.mp4", "100%d 顔.mp4", "a.txt", "a.png", os.fsdecode(b"caf\xe9.mp4")], ids=ascii
)
def test_the_name_changes_nothing(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "a.mp4", PICTURES[:2]).rename(name)

    assert Reading(name).times_s == [0, 0.1]


def test_a_playlist_is_not_followed(tmp_path):
    encode(tmp_path / "part.ts", PICTURES[:5])
    playlist = tmp_path / "list.mp4"
    playlist.write_text("ffconcat version 1.0\nfile part.ts\n")

    assert "not an image or a video" in Reading(playlist).fault


@given(st.lists(st.none() | st.floats(-1e4, 1e4), min_size=1, max_size=30))
def test_time_rises_whatever_the_stamps(stamps_s):
    timeline = Timeline()
    times_s = []
    for stamp_s in stamps_s:
        timeline.advance(stamp_s, period_s=0.04)
        times_s.append(timeline.t)

    assert times_s[0] >= 0
    assert times_s == sorted(set(times_s))


def test_one_stale_frame_does_not_shift_the_rest():
    timeline = Timeline()
    for stamp_s in (10.0, 10.5, 3.0, 11.0, 11.5):
        timeline.advance(stamp_s, period_s=0.25)

    assert (timeline.t, timeline.warnings()) == (11.5, [])


def test_a_zeroed_tail_is_named_in_ivf_and_dv(tmp_path):
    ivf = encode(tmp_path / "a.ivf", PICTURES[:20], codec="libvpx")
    dv = encode(tmp_path / "a.dv", noise(4, height=576, width=720), fps=25, codec="dvvideo")
    for video in (ivf, dv):
        assert Reading(video).fault == ""
        assert "cut off or damaged" in Reading(zero(video, 0.5)).fault


def test_of_several_pictures_the_one_that_a_player_shows_is_read(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        preview, main = (container.add_stream("mjpeg", FPS) for _ in range(2))
        main.disposition = Disposition.default
        for stream, width_px in ((preview, 32), (main, 128)):
            stream.width, stream.height, stream.pix_fmt = width_px, 96, "yuvj420p"
        for stream in (preview, main):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(PICTURES[0], "bgr24")))

    (frame,) = Reading(tmp_path / "a.mkv").frames

    assert frame.pixels_bgr.shape == (96, 128, 3)
