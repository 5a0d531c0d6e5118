"""Rules on made-up timelines, and on the built-in clip."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.analysis.expression.labels import EXPRESSIONS
from mien.analysis.records.observation import Gesture
from mien.analysis.records.quality import Quality
from mien.analysis.records.results import Anxiety, Expression, Face, Merger, Result
from mien.analysis.rules.config import Rule
from mien.analysis.rules.judge import RuleJudge
from mien.common.errors import MienError
from mien.common.strict_toml import Section, read_toml
from support import SAMPLE_FEAR_S

ASLEEP = Rule(name="asleep", state="eye_open", below=-0.7, for_s=10)
NOBODY = None
UNREADABLE = Face(1, (0, 0, 100, 100), gesture=Gesture())
SHUT = replace(UNREADABLE, states={"eye_open": -0.9})
OPEN = replace(UNREADABLE, states={"eye_open": 0.0})
SUNGLASSES = replace(UNREADABLE, states={"eye_open": None})


def results_of(timeline, fps=4):
    """`timeline` has pairs of a length in seconds, and the face that is seen for so long."""
    shown = [face for length_s, face in timeline for _ in range(round(length_s * fps))]
    for index, face in enumerate(shown):
        faces = (face,) if face else ()
        settled = frozenset(face.track for face in faces if face is not UNREADABLE)
        yield Result(index / fps, (640, 480), faces, settled=settled)


def play(results, *rules):
    judge = RuleJudge(rules, EXPRESSIONS)
    return [event for result in results for event in judge.step(result)] + judge.close()


def told(timeline, rule=ASLEEP, fps=4):
    return [(event.cause or "start", event.t) for event in play(results_of(timeline, fps), rule)]


@pytest.mark.parametrize("fps", [1, 4, 30])
def test_a_rule_counts_seconds_at_any_frame_rate(fps):
    start, end = told([(5, OPEN), (20, SHUT), (10, OPEN)], fps=fps)
    assert start == ("start", pytest.approx(15))
    assert end == ("ended", pytest.approx(27.5, abs=1 / fps))


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        ([(9.75, SHUT), (20, OPEN)], []),
        ([(0.25, SHUT), (1, OPEN)] * 200, []),
        ([(6, SHUT), (3, OPEN)] * 20, []),
        ([(6, SHUT), (6, UNREADABLE), (6, SHUT)], []),
        ([(6, SHUT), (2, NOBODY), (3, SHUT)], []),
        ([(6, SHUT), (1, OPEN), (6, SHUT)], [("start", 11), ("stopped", 12.75)]),
        ([(12, SHUT), (2, OPEN), (6, SHUT)], [("start", 10), ("stopped", 19.75)]),
        ([(12, SHUT), (10, NOBODY), (6, SHUT)], [("start", 10), ("stopped", 27.75)]),
        ([(12, SHUT), (20, NOBODY)], [("start", 10), ("left", 11.75)]),
        ([(12, SHUT), (20, SUNGLASSES)], [("start", 10), ("unreadable", 11.75)]),
        ([(12, SHUT)] + [(1, OPEN), (0.25, SHUT)] * 9, [("start", 10), ("ended", 15)]),
    ],
)
def test_breaks_are_forgiven_and_unmeasured_time_never_counts(timeline, expected):
    assert told(timeline) == expected


def test_a_dead_camera_ends_a_rule_when_it_was_last_seen():
    judge = RuleJudge([ASLEEP], EXPRESSIONS)
    (start,) = [event for result in results_of([(12, SHUT)]) for event in judge.step(result)]
    assert judge.advance_to(14) == []
    (end,) = judge.advance_to(17)
    assert (end.id, end.cause, end.duration_s) == (start.id, "camera_lost", 1.75)


def test_a_portrait_meets_no_rule():
    lifeless = [replace(result, settled=frozenset()) for result in results_of([(30, SHUT)])]
    assert play(lifeless, ASLEEP) == []


def test_two_people_do_not_add_up_but_one_under_two_tracks_does():
    timeline = [(6, replace(SHUT, track=2)), (6, SHUT)]
    assert told(timeline) == []
    results = list(results_of(timeline))
    results[24] = replace(results[24], merged=(Merger(newcomer=2, known=1),))
    start, _ = play(results, ASLEEP)
    assert (start.t, start.track) == (10, 1)


@pytest.mark.parametrize(("before_s", "start_s"), [(12, 10), (8, 12.25)])
def test_a_rule_goes_on_when_its_face_has_another_number_for_a_moment(before_s, start_s):
    results = list(results_of([(before_s, SHUT), (2, replace(SHUT, track=2)), (12, SHUT)]))
    at = 4 * (before_s + 2)
    results[at] = replace(results[at], merged=(Merger(newcomer=2, known=1),))
    start, end = play(results, ASLEEP)
    assert (start.t, end.cause) == (start_s, "stopped")


@pytest.mark.parametrize(
    ("face", "can_tell"),
    [
        (OPEN, True),
        (NOBODY, True),
        (replace(UNREADABLE, anxiety=Anxiety("unknown", code="still_image")), True),
        (SUNGLASSES, False),
        (UNREADABLE, False),
    ],
)
def test_it_says_when_it_cannot_tell(face, can_tell):
    judge = RuleJudge([ASLEEP], EXPRESSIONS)
    for result in results_of([(2, OPEN), (2, face)]):
        judge.step(result)
    assert judge.can_tell("asleep") is can_tell


@pytest.mark.parametrize(
    ("keys", "fields"),
    [
        ({"expression": "Sad"}, {"expression": Expression({"neutral": 0.4, "sadness": 0.6})}),
        ({"gesture": "hand_at_face"}, {"gesture": Gesture(hand_at_face=True)}),
        ({"gesture": "restless"}, {"gesture": Gesture(restless=0.8)}),
        ({"state": "eye_open", "above": 0.2, "below": 0.6}, {"states": {"eye_open": 0.4}}),
    ],
)
def test_each_kind_of_rule(keys, fields):
    calm = replace(
        OPEN, expression=Expression({"neutral": 0.6, "sadness": 0.4}), gesture=Gesture(restless=0.1)
    )
    timeline = [(5, calm), (5, replace(calm, **fields)), (5, calm)]
    assert told(timeline, Rule(name="it", for_s=2, **keys)) == [("start", 7), ("ended", 11)]


@pytest.mark.parametrize("part", ["eyes_hidden", "mouth_hidden"])
def test_a_partly_hidden_face_has_no_expression_for_a_rule(part):
    rule = Rule(name="it", expression="neutral", for_s=2)
    quality = Quality(
        eyes_hidden=False, mouth_hidden=False, brightness=99, blur_mm=1, noise_share=0
    )
    whole = replace(OPEN, expression=Expression({"neutral": 1.0}), quality=quality)
    hidden = replace(whole, quality=replace(quality, **{part: True}))
    assert told([(5, hidden), (5, whole)], rule)[0] == ("start", 7)


def test_a_hand_counts_on_an_unreadable_face_but_its_absence_does_not():
    rule = Rule(name="it", gesture="hand_at_face", for_s=2)
    covered = replace(UNREADABLE, gesture=Gesture(hand_at_face=True))
    timeline = [(1, OPEN), (5, covered), (20, UNREADABLE)]
    assert told(timeline, rule) == [("start", 3), ("unreadable", 5.75)]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0.25, 1, 4, 12, 20]),
            st.sampled_from([SHUT, SHUT, OPEN, NOBODY, UNREADABLE, replace(SHUT, track=2)]),
        ),
        max_size=12,
    )
)
def test_every_start_has_one_end_and_ten_seconds_behind_it(timeline):
    results = list(results_of(timeline))
    events = play(results, ASLEEP)
    starts = {event.id: event for event in events if event.event == "start"}
    ends = [event for event in events if event.event == "end"]
    assert Counter(end.id for end in ends) == Counter(list(starts))
    for end in ends:
        start = starts[end.id]
        assert end.duration_s == end.t - start.t >= 0
        before = [result.faces for result in results if start.t - 12.5 <= result.t <= start.t]
        # A frame stands for up to a second in which the face was missed.
        assert before.count((replace(SHUT, track=start.track),)) >= 10


def test_a_rule_on_a_real_face(pipeline, sample):
    results = [pipeline.step(picture, index / 4) for index, picture in enumerate(sample)]
    wide = Rule(name="wide", state="eye_open", above=0.03, for_s=3)
    start, end = play(results, wide, ASLEEP.model_copy(update={"for_s": 1}))
    assert (start.rule, end.cause) == ("wide", "ended")
    assert SAMPLE_FEAR_S[0] + 3 <= start.t < SAMPLE_FEAR_S[1]


class Rules(Section):
    rules: list[Rule]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('expression = "fear"', r"rules\[1\].for_s: missing"),
        ('expression = "fear"; for_s = "1 min"', r"for_s: want a number"),
        ('expression = "fear"; for_s = 0', r"for_s: want 0.5 to"),
        ('expression = "fear"; for = 5', r"for: unknown key"),
        ("for_s = 5", r"rules\[1\]: nothing to look for; add expression"),
        ('expression = "fear"; gesture = "restless"; for_s = 5', "make a rule of each"),
        ('expression = "fear"; above = 0.5; for_s = 5', "are for a state; remove"),
        ('state = "eye_open"; for_s = 5', "add above or below"),
        ('state = "eyes_open"; below = 0; for_s = 5', "state: .* did you mean eye_open"),
        ('state = "eyes_closed"; for_s = 5', "state: .* want one of lip_open"),
        ('state = "eye_open"; below = 30; for_s = 5', "below: want a number between -1 and 1"),
        ('state = "gaze_side"; above = 0.5; below = -0.5; for_s = 5', "no value is within both"),
        ('gesture = "wave"; for_s = 5', "gesture: must be 'hand_at_face' or 'restless'"),
        ('expression = "bored"; for_s = 5', r"rules\[1\].expression: .* want one of neutral"),
    ],
)
def test_a_bad_rule_is_told_its_key_and_the_remedy(tmp_path, keys, message):
    path = tmp_path / "mien.toml"
    path.write_text("\n".join(["[[rules]]", 'name = "it"', *keys.split("; ")]))
    with pytest.raises(MienError, match=message):
        RuleJudge(read_toml(path, Rules).rules, EXPRESSIONS)
