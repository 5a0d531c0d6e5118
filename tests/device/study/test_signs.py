"""Signs in made-up measures. tests/system finds blinks in real video."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.study.measures.signs import SIGNS
from mien.study.measures.totals import sums_of, totals_of
from studies import LABELS, findings_of, made_up_face

LENGTH_S = 12
PRESSED = {"lip_red_mm": 1, "lip_thickness_mm": 15}
TURNED_AWAY = {"code": "turned_away", "label": None, "yaw": None, "pitch": None}


def filmed(*changes, fps=30):
    """Each change is a start, an end, and the face's values in between."""
    times_s = np.arange(LENGTH_S * fps) / fps
    frames = []
    for t in times_s:
        now = [values for start_s, end_s, values in changes if start_s <= t < end_s]
        frames.append([made_up_face(**{k: v for values in now for k, v in values.items()})])
    return findings_of(frames, times_s)


def shown(findings):
    rows = findings.signs.shown.tolist()
    return [(SIGNS[sign].name, start_s, end_s) for _, sign, start_s, end_s in rows]


def rates(findings):
    return totals_of(sums_of(findings, LABELS), LABELS).signs


@given(st.sampled_from([15, 24, 25, 30, 60]), st.floats(1, 9), st.floats(0.1, 0.45))
def test_a_blink_has_its_start_and_length_at_any_frame_rate(fps, start_s, length_s):
    findings = filmed((start_s, start_s + length_s, {"eye_opening_mm": 2}), fps=fps)

    ((name, found_start_s, found_end_s),) = shown(findings)

    assert name == "blink"
    assert found_start_s == pytest.approx(start_s, abs=1 / fps + 0.01)
    assert found_end_s - found_start_s == pytest.approx(length_s, abs=2 / fps)


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ([(2, 5, {"eye_opening_mm": 1})], []),
        ([(2, 9, {"eye_opening_mm": 5}), (5, 5.2, {"eye_opening_mm": 1.5})], ["blink"]),
        ([(2, 2.2, {"eye_opening_mm": 1}), (2.3, 2.5, {"eye_opening_mm": 1})], ["blink"] * 2),
        ([(2, 2.2, {"eye_opening_mm": 7})], []),
        ([(2, 2.2, {"eye_opening_mm": None})], []),
        ([(11.6, 12, {"eye_opening_mm": 6}), (11.6, 11.8, {"eye_opening_mm": 1})], ["blink"]),
        ([(0, 0.2, {"eye_opening_mm": 1}), (11.8, 12, {"eye_opening_mm": 1})], []),
        ([(2, 2.3, {"eye_opening_mm": 1}), (2.1, 2.15, {"eye_opening_mm": None})], ["blink"]),
        ([(2, 6, {"yaw": 30}), (4, 4.2, {"yaw": None})], ["gaze_departure"]),
        ([(2, 5, TURNED_AWAY)], ["gaze_departure"]),
        ([(2, 7, {"yaw": 30}), (3, 6, TURNED_AWAY)], ["gaze_departure"]),
        ([(0, 12, {"yaw": 40}), (2, 5, TURNED_AWAY)], []),
        ([(2, 6, {"hand_at_face": True}), (3, 3.8, {"hand_at_face": None})], ["self_touch"]),
        ([(0, 12, {"yaw": 30}), (2, 4, {"yaw": 0})], ["gaze_departure"]),
        ([(2, 4, {"pitch": -25}), (3, 3.15, {"pitch": 0})], ["gaze_departure"]),
        ([(2, 2.2, {"pitch": -30})], []),
        ([(2, 3, PRESSED)], ["lip_press"]),
        ([(2, 2.15, PRESSED)], []),
        ([(2, 3, PRESSED | {"lip_corner_up": 0.6})], []),
        ([(2, 3, PRESSED | {"lip_gap_mm": 8})], []),
        ([(2, 3, {"lip_red_mm": 1})], []),
        ([(2, 3, {"hand_at_face": True}), (3.5, 5, {"hand_at_face": True})], ["self_touch"]),
    ],
    ids=[
        "eyes kept shut",
        "a blink in a squint",
        "a double blink",
        "a twitch of the lids",
        "hidden eyes",
        "a blink that ends in a squint, just before the end",
        "eyes that are shut at the start and at the end",
        "a face that is lost for a moment in a blink",
        "and in a look away",
        "a quick turn, too far to read the face",
        "a slow one",
        "a face that is always near that limit",
        "a hand that hides the face for a moment",
        "the interviewer sits beside the camera",
        "a blink in a look down",
        "a flick of the eyes",
        "pressed lips",
        "saying p",
        "a smile",
        "open lips",
        "a change of light",
        "a hand that is lost for a moment",
    ],
)
def test_only_the_sign_itself_counts(changes, names):
    assert [name for name, _, _ in shown(filmed(*changes))] == names


def test_a_rate_is_of_the_time_in_which_its_sign_could_be_seen():
    found = rates(filmed((2, 2.2, {"eye_opening_mm": 1}), (6, 12, {"eye_opening_mm": None})))

    assert (found["blink_per_min"], found["blink_watched_s"]) == (10, 6)
    assert (found["self_touch_per_min"], found["self_touch_watched_s"]) == (0, 12)


def test_dropped_frames_cost_no_blink_and_a_slow_stretch_is_not_watched():
    numbers = [n for n in range(240) if n % 45 < 42] + list(range(240, 360, 4))
    frames = [[made_up_face(eye_opening_mm=1 if n % 45 > 38 else 9)] for n in numbers]

    findings = findings_of(frames, np.array(numbers) / 30)

    assert len(shown(findings)) == 5
    assert rates(findings)["blink_watched_s"] == pytest.approx(8, abs=0.01)


def test_a_few_seconds_give_no_rate_for_the_whole():
    found = rates(filmed((1, 1.2, {"eye_opening_mm": 1}), (2, 12, {"eye_opening_mm": None})))

    assert (found["blink_per_min"], found["blink_share"]) == (None, None)
    assert found["blink_watched_s"] == 2


def test_a_dark_picture_does_not_show_that_no_hand_came():
    found = rates(filmed((0, LENGTH_S, {"code": "too_dark", "label": None})))

    assert (found["self_touch_per_min"], found["self_touch_watched_s"]) == (None, 0)


def test_lips_without_colour_have_no_rate_of_presses():
    assert rates(filmed((0, LENGTH_S, {"lip_red_mm": 0.05})))["lip_press_per_min"] is None


def test_a_slow_video_has_no_blink_rate_and_the_same_other_signs():
    changes = [(2, 4, {"yaw": 25}), (6, 8, {"hand_at_face": True}), (9, 10, {"roll": 179})]
    changes += [(10, 12, {"roll": -179})]

    slow = rates(filmed(*changes, fps=4))
    fast = rates(filmed(*changes, fps=32))

    assert (slow["blink_per_min"], fast["blink_per_min"]) == (None, 0)
    for name in ("gaze_departure_per_min", "self_touch_per_min"):
        assert slow[name] == fast[name] == 5
    path_deg = 25 + 25 + 179 + 2
    assert slow["head_deg_per_min"] == fast["head_deg_per_min"]
    assert slow["head_deg_per_min"] == pytest.approx(60 * path_deg / (LENGTH_S - 0.25), abs=0.01)


@pytest.mark.parametrize(
    ("times_s", "rate"),
    [
        (np.sort(np.concatenate([np.arange(40) / 4, np.arange(40) / 4 + 0.03])), None),
        (np.arange(80) / 12, None),
        (np.ceil(np.arange(80) / 15 * 24) / 24, 0),
    ],
    ids=["in pairs", "12 a second", "15 of every 24"],
)
def test_blinks_take_15_frames_a_second_that_are_spread_out(times_s, rate):
    assert rates(findings_of([[made_up_face()]] * 80, times_s))["blink_per_min"] == rate
