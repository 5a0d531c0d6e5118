"""Totals of made-up frames."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.study.recording import Step
from mien.study.tally import Tally, with_lengths


def face(track=1, *, score=None, personal=None, code=None, label="neutral"):
    return {
        "track": track,
        "box": [10, 10, 20, 20],
        "expression": {"label": label} if label else None,
        "anxiety": {"score": score, "personal": personal, "code": code},
    }


def tally_of(frames, times_s=None):
    """`frames` holds each one's faces. By default they come one a second."""
    times_s = times_s or range(len(frames))
    lines = [
        {"t": t, "size": [100, 100], "faces": faces}
        for t, faces in zip(times_s, frames, strict=True)
    ]
    tally = Tally(("neutral", "fear"), episodes=[])
    for timed in with_lengths(Step(line, listed=True) for line in lines):
        tally.add(timed)
    return tally


def test_a_masked_face_is_unknown_time_with_its_cause():
    judged = [face(score=0.2, personal=0.5)]
    masked = [face(code="mouth_hidden")]
    dark = [face(code="too_dark", label=None)]

    totals = tally_of([judged, masked, masked, dark, []]).totals()

    assert (totals.usable_s, totals.unknown_s, totals.empty_s, totals.scored_s) == (1, 3, 1, 1)
    assert (totals.mean_score, totals.mean_personal) == (0.2, 0.5)
    assert totals.unknown_code == "mouth_hidden"


def test_each_person_has_their_own_means():
    both = [face(1, score=0.1), face(2, score=0.9, label="fear")]

    first, second = tally_of([both, both, both[:1]]).people()

    assert (first.totals.mean_score, second.totals.mean_score) == (0.1, 0.9)
    assert second.totals.expression_shares == {"neutral": 0, "fear": 1}
    assert (second.first_s, second.last_s, second.totals.empty_s) == (0, 2, 1)


@given(st.lists(st.sampled_from([0.04, 0.25, 1.0, 2.0, 600.0]), min_size=1, max_size=20))
def test_no_frame_stands_for_a_gap_and_no_time_is_lost(steps_s):
    times_s = [sum(steps_s[:count]) for count in range(len(steps_s) + 1)]

    tally = tally_of([[face()]] * len(times_s), times_s)

    usable_s = tally.totals().usable_s
    assert usable_s <= len(times_s)
    assert usable_s + tally.gap_s() == pytest.approx(times_s[-1] + 0.5, abs=0.501)
