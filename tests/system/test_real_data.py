import os
import subprocess

import cv2
import numpy as np
import pytest

from mien.capture.files import read_frames
from mien.common.errors import MienError
from mien_export.datasets.fer import read_fer_plus
from mien_export.datasets.table import table_in
from support import data_folder, json_lines, mien


def faces_in(pipeline, path):
    pipeline.close()
    return [pipeline.step(frame.pixels_bgr, frame.t).faces for frame in read_frames(path)]


def test_the_shipped_bundle_keeps_its_accuracy_on_fer_plus(tmp_path):
    """On the validation split, so that no choice comes to depend on the test split."""
    fer = read_fer_plus(table_in(data_folder() / "fer", "fer2013.csv"))
    sizes = [len(split.with_majority()) for split in (fer.train, fer.validation, fer.test)]
    assert sizes == [25_060, 3_199, 3_153]
    for index, crop in enumerate(fer.validation.crops):
        cv2.imwrite(str(tmp_path / f"{index:04}.png"), crop)
    lines = json_lines(mien("analyze", "--cropped", tmp_path).stdout)
    found = [fer.labels.index(line["faces"][0]["expression"]["label"]) for line in lines]
    is_right = found == fer.validation.labels
    by_class = [is_right[fer.validation.labels == label].mean() for label in range(len(fer.labels))]
    assert is_right.mean() >= 0.885
    assert np.mean(by_class) >= 0.73


def test_bottles_give_no_face_and_no_alert():
    bottles = data_folder() / "clips/bottle-detection.mp4"
    lines = json_lines(mien("analyze", bottles).stdout)
    assert [line["faces"] for line in lines] == [[]] * 1189
    run = mien("run", "--source", bottles, "--fast")
    assert (run.returncode, run.stdout) == (0, "")


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("head-pose-face-detection-female-and-male.gif", 2),
        ("face-demographics-walking-and-pause.gif", 3),
        ("eat.mkv", 1),
        ("walk.mkv", 1),
        ("bbaf2n.mpg", 1),
        ("1001_DFA_FEA_XX.flv", 1),
    ],
)
def test_each_person_keeps_one_track(pipeline, name, people):
    frames = faces_in(pipeline, data_folder() / "clips" / name)
    orders = set()
    for faces in frames:
        left_to_right = sorted(faces, key=lambda face: face.box[0])
        orders.add(tuple(face.track for face in left_to_right))
    (order,) = orders
    assert len(order) == people


@pytest.mark.parametrize(
    ("pattern", "angle", "sign"),
    [("+0+30", "yaw", 1), ("+0-30", "yaw", -1), ("+30+0", "pitch", 1), ("-30+0", "pitch", -1)],
)
def test_yaw_and_pitch_have_the_documented_signs(pipeline, pattern, angle, sign):
    photos = sorted((data_folder() / "pointing04").glob(f"*{pattern}.jpg"))
    assert sign * np.mean([getattr(faces_in(pipeline, p)[0][0].head, angle) for p in photos]) > 5


def test_a_face_in_half_profile_is_unknown(pipeline):
    photos = sorted((data_folder() / "pointing04").glob("*+0+75.jpg"))
    codes = [face.anxiety.code for photo in photos for face in faces_in(pipeline, photo)[0]]
    assert codes.count("turned_away") > len(codes) / 2


def converted(source, target, options):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options.split(), target], check=True)
    return target


def test_phone_video_is_set_upright(tmp_path, story, face):
    sideways = converted(story, tmp_path / "sideways.mp4", "-t 1 -vf transpose=clock")
    phone = converted(sideways, tmp_path / "phone.MOV", "-c copy -metadata:s:v rotate=90")
    assert cv2.absdiff(next(read_frames(phone)).pixels_bgr, face).mean() < 4


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm", "flv", "gif"])
def test_a_long_sound_track_or_dropped_frames_are_not_taken_for_a_cut(tmp_path, story, suffix):
    options = "-f lavfi -i sine=duration=9 -vf select=lt(n\\,4)+eq(n\\,12) -vsync vfr"
    if suffix == "mp4":
        options += " -movflags faststart"
    path = converted(story, tmp_path / f"a.{suffix}", options)
    times_s = [frame.t for frame in read_frames(path)]
    assert times_s == pytest.approx([0, 0.25, 0.5, 0.75, 3], abs=0.02)
    os.truncate(path, path.stat().st_size * 9 // 10)
    with pytest.raises(MienError, match="cut off"):
        list(read_frames(path))


@pytest.mark.parametrize(("offset_s", "end_s"), [(0, 8), (3600, 3603.75)])
def test_joined_transport_streams_never_go_back_and_keep_a_gap(tmp_path, story, offset_s, end_s):
    first = converted(story, tmp_path / "a.ts", "-t 4 -r 30")
    second = converted(story, tmp_path / "b.ts", f"-t 4 -r 10 -output_ts_offset {offset_s}")
    first.write_bytes(first.read_bytes() + second.read_bytes())
    *_, last = read_frames(first)
    assert last.t == pytest.approx(end_s, abs=0.4)


@pytest.mark.parametrize("change", ["scale=480:360", "scale=320:360", "setdar=1"])
def test_a_true_aspect_tag_is_obeyed_and_a_false_one_is_not(tmp_path, story, face, change):
    squeezed = converted(story, tmp_path / "a.mp4", f"-t 1 -vf {change}")
    assert cv2.absdiff(next(read_frames(squeezed)).pixels_bgr, face).mean() < 4
