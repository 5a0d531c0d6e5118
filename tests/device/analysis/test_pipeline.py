"""Stories told to the whole pipeline with the built-in clip."""

import re

import cv2
import numpy as np
import pytest

import mien
from mien.analysis.records.observation import STATE_NAMES
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP
from support import ROOT, SAMPLE_FEAR_S

MID_ALERT = 21 * 4


def play(pipeline, pictures, from_s=0.0):
    return [pipeline.step(picture, from_s + i / 4) for i, picture in enumerate(pictures)]


def events_of(results):
    return [event for result in results for event in result.events]


def moved(picture, degrees=0.0, scale=1.0, shift=(0, 0)):
    matrix = cv2.getRotationMatrix2D((320, 180), degrees, scale)
    matrix[:, 2] += shift
    return cv2.warpAffine(picture, matrix, (640, 360), borderMode=cv2.BORDER_REPLICATE)


def side_by_side(left, right):
    """The middle half of each picture."""
    return np.hstack([left[:, 160:480], right[:, 160:480]])


def is_on_the_right(face):
    return face.box[0] > 320


def in_order_seen(values):
    return list(dict.fromkeys(values))


def only_face(pipeline, picture):
    pipeline.close()
    (face,) = pipeline.step(picture, 0).faces
    return face


def test_the_sample_alerts_during_its_fear_and_calms_after_it(pipeline, sample):
    results = play(pipeline, sample)
    start, end = events_of(results)
    assert SAMPLE_FEAR_S[0] < start.t < SAMPLE_FEAR_S[1] < end.t
    assert (start.event, end.event, end.cause, end.id) == ("start", "end", "calmed", start.id)
    assert end.duration_s == end.t - start.t
    assert "expression tense" in start.reason
    statuses = [result.faces[0].anxiety.status for result in results]
    assert in_order_seen(statuses) == ["calibrating", "calm", "elevated", "alert"]
    assert statuses.index("calm") / 4 <= 2.5
    assert {result.faces[0].track for result in results} == {1}


def test_the_frame_rate_does_not_move_the_alert(pipeline, sample):
    slow = events_of(play(pipeline, sample))
    pipeline.close()
    fast = events_of(pipeline.step(f.pixels_bgr, f.t) for f in read_frames(SAMPLE_CLIP))
    assert len(slow) == 2
    assert [e.t for e in fast] == pytest.approx([e.t for e in slow])


def test_of_two_people_only_the_fearful_one_alerts(pipeline, sample):
    calm = sample[:48] * 3
    results = play(pipeline, map(side_by_side, calm, sample))
    sides = {(face.track, is_on_the_right(face)) for result in results for face in result.faces}
    assert len(sides) == 2
    start, _ = events_of(results)
    assert (start.track, True) in sides


@pytest.mark.parametrize(
    ("afterwards", "cause"),
    [(lambda p: np.full_like(p, 200), "left"), (lambda p: p // 20, "unreadable")],
)
def test_an_alert_ends_when_the_face_can_no_longer_be_read(pipeline, sample, afterwards, cause):
    spoilt = afterwards(sample[MID_ALERT])
    _, end = events_of(play(pipeline, sample[:MID_ALERT] + [spoilt] * 70))
    assert end.cause == cause


def test_a_dead_camera_ends_the_alert_and_the_face_is_judged_afresh(pipeline, sample):
    (start,) = events_of(play(pipeline, sample[:MID_ALERT]))
    assert pipeline.tick(22.0) == []
    (end,) = pipeline.tick(27.0)
    assert (end.id, end.cause) == (start.id, "camera_lost")
    faces = [face for result in play(pipeline, sample[:16], from_s=28.0) for face in result.faces]
    assert in_order_seen(face.anxiety.status for face in faces) == ["calibrating", "calm"]


def test_closing_ends_an_open_alert_once(pipeline, sample):
    (start,) = events_of(play(pipeline, sample[:MID_ALERT]))
    (end,) = pipeline.close("stopped")
    assert (end.id, end.cause, end.t) == (start.id, "stopped", (MID_ALERT - 1) / 4)
    assert pipeline.close() == []


def test_only_the_largest_faces_are_followed(bundle, face):
    pair = side_by_side(moved(face, scale=0.6), face)
    larger, smaller = mien.Pipeline(bundle).step(pair, 0).faces
    assert is_on_the_right(larger)
    assert not is_on_the_right(smaller)
    (followed,) = mien.Pipeline(bundle, mien.Analysis(max_faces=1)).step(pair, 0).faces
    assert followed.box == larger.box


@pytest.mark.parametrize(
    ("settings", "on_the_right"),
    [({"ignore": [[0.5, 0, 0.5, 1]]}, False), ({"min_face_px": 120}, True)],
)
def test_a_zone_or_a_smallest_size_hides_a_face(bundle, face, settings, on_the_right):
    pair = side_by_side(moved(face, scale=0.6), face)
    pipeline = mien.Pipeline(bundle, mien.Analysis(**settings))
    for result in play(pipeline, [pair] * 6):
        (shown,) = result.faces
        assert is_on_the_right(shown) == on_the_right


def as_filmed(picture, count):
    """With noise, a shaking camera and a flickering lamp."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        shaken = moved(picture, rng.uniform(-1, 1), shift=rng.uniform(-5, 5, 2))
        lit = shaken * rng.uniform(0.6, 1)
        noisy = lit + 4 * rng.standard_normal(lit.shape, np.float32)
        yield noisy.clip(0, 255).astype(np.uint8)


def test_a_portrait_of_fear_is_a_still_image_and_never_anything_else(pipeline, sample):
    faces = [result.faces[0] for result in play(pipeline, as_filmed(sample[18 * 4], 60))]
    verdicts = [face.anxiety.code or face.anxiety.status for face in faces]
    assert in_order_seen(verdicts) == ["calibrating", "still_image"]
    assert (faces[-1].is_person, faces[-1].expression) == (False, None)


def test_a_portrait_takes_no_place_from_a_person(bundle, sample, face):
    pipeline = mien.Pipeline(bundle, mien.Analysis(max_faces=1))
    nobody = [np.full_like(face, 255)] * 52
    person = [moved(picture, scale=0.7) for picture in sample[:10]]
    results = play(pipeline, [side_by_side(face, picture) for picture in nobody + person])
    assert [f.is_person for f in results[-1].faces] == [False, True]


def test_shedding_work_changes_no_alert(pipeline):
    def event_times(*, sparing, skipping):
        pipeline.close()
        events = []
        for frame in read_frames(SAMPLE_CLIP):
            if not skipping or pipeline.needs(frame.t):
                events += pipeline.step(frame.pixels_bgr, frame.t, sparing=sparing).events
        return [event.t for event in events]

    with_all_work = event_times(sparing=False, skipping=False)
    assert len(with_all_work) == 2
    assert event_times(sparing=True, skipping=False) == with_all_work
    assert event_times(sparing=True, skipping=True) == with_all_work


def test_walls_and_noise_have_no_face(pipeline):
    noise = np.random.default_rng(0).integers(0, 256, (8, 360, 640, 3), dtype=np.uint8)
    pictures = [*noise, np.zeros((360, 640), np.uint8), np.full((1, 1, 3), 255, np.uint8)]
    assert [result.faces for result in play(pipeline, pictures)] == [()] * 10


@pytest.mark.parametrize(
    ("change", "code"),
    [(lambda p: moved(p, scale=0.22), "too_small"), (lambda p: p // 20, "too_dark")],
)
def test_an_unreadable_face_gets_a_code_and_no_label(pipeline, face, change, code):
    found = only_face(pipeline, change(face))
    assert (found.anxiety.status, found.anxiety.code) == ("unknown", code)
    assert (found.expression, found.states, found.anxiety.score) == (None, None, None)


def test_a_face_that_fills_the_picture_is_found(pipeline, face):
    x, y, width, height = only_face(pipeline, face).box
    assert only_face(pipeline, face[y : y + height, x : x + width]).expression.label == "neutral"


def test_a_face_sliding_off_the_edge_keeps_its_box_inside(pipeline, face):
    results = play(pipeline, [moved(face, shift=(-20 * i, -7 * i)) for i in range(25)])
    boxes = [f.box for result in results for f in result.faces]
    assert min(box[0] for box in boxes) == 0
    assert all(min(box[2:]) > 0 and box[1] >= 0 for box in boxes)
    assert results[-1].faces == ()


def test_head_pose_has_the_documented_signs(pipeline, face):
    plain = only_face(pipeline, face).head
    tilted = only_face(pipeline, moved(face, degrees=-20)).head
    assert tilted.roll == pytest.approx(plain.roll + 20, abs=2)
    away = only_face(pipeline, moved(face, scale=0.5, shift=(150, 60))).head
    assert away.z == pytest.approx(2 * plain.z, rel=0.08)
    assert away.x > 0.1
    assert away.y > 0.03


def test_states_follow_the_face_and_not_its_place(pipeline, sample):
    afraid = sample[18 * 4]
    rest = only_face(pipeline, sample[0]).states
    fear = only_face(pipeline, afraid).states
    assert tuple(rest) == STATE_NAMES
    assert max(map(abs, rest.values())) < 0.4
    assert fear["eye_open"] > rest["eye_open"] + 0.15
    assert fear["lip_open"] > rest["lip_open"] + 0.15
    turned = only_face(pipeline, moved(afraid, degrees=15, scale=0.8, shift=(60, 0))).states
    assert turned == pytest.approx(fear, abs=0.25)


def test_a_fourth_channel_changes_nothing_and_grey_is_read(pipeline, face):
    plain = only_face(pipeline, face)
    assert only_face(pipeline, cv2.cvtColor(face, cv2.COLOR_BGR2BGRA)) == plain
    grey = only_face(pipeline, cv2.cvtColor(face, cv2.COLOR_BGR2GRAY))
    assert grey.box == pytest.approx(plain.box, abs=6)


@pytest.mark.parametrize(
    "frame",
    [None, np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8), np.zeros((9, 9, 2), np.uint8)],
)
def test_a_wrong_frame_is_named(pipeline, frame):
    with pytest.raises(mien.MienError, match="frame: want"):
        pipeline.step(frame, 0)


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"sensitivity": "max"}, "sensitivity: must be"), ({"max_face": 1}, "did you mean max_faces")],
)
def test_a_wrong_setting_is_named(keys, message):
    with pytest.raises(mien.MienError, match=message):
        mien.Analysis(**keys)


def test_track_numbers_go_on_rising_after_recalibrating(pipeline, face):
    before = pipeline.step(face, 0).faces[0].track
    pipeline.recalibrate()
    assert play(pipeline, [face] * 4, from_s=1)[-1].faces[0].track > before


@pytest.mark.parametrize("t", [1.0, 0.5, float("nan"), float("inf")])
def test_time_must_rise(pipeline, face, t):
    pipeline.step(face, 1.0)
    with pytest.raises(mien.MienError, match="t: want"):
        pipeline.step(face, t)


def test_the_documented_example_runs(story, monkeypatch, capsys):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    (example,) = [code for code in examples if "mien.Pipeline(" in code]
    monkeypatch.chdir(story.parent)
    exec(example.replace("clip.mp4", story.name), {})
    printed = capsys.readouterr().out
    assert printed.index("start") < printed.index("end")


def test_a_photo_is_read_as_a_thorough_first_frame_is(sample):
    pair = side_by_side(sample[0], sample[70])
    pipeline = mien.Pipeline(detailed=True)
    stepping = mien.Pipeline(detailed=True)
    for photo in (pair, sample[70], np.rot90(pair), sample[0] // 20, np.zeros_like(pair)):
        read = pipeline.read_photo(photo)
        stepping.close()
        assert read.measured() == stepping.step(photo, 0, thorough=True).measured()
        assert pipeline.readings.keys() == {face.track for face in read.faces if face.expression}
