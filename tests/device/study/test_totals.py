"""Totals of made-up frames."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.study.measures.totals import WHOLE, Window, people_in, pooled, sums_of, totals_of
from mien.study.measures.usability import Usability
from mien.study.record import AlertEpisode
from studies import LABELS, findings_of
from studies import made_up_face as face


def totals(findings, window=WHOLE):
    return totals_of(sums_of(findings, LABELS, window), LABELS)


def alert(start_s, end_s):
    times = {"start_s": start_s, "end_s": end_s, "duration_s": end_s - start_s}
    return AlertEpisode(track=1, peak_score=0.9, reason="eyes wide", cause="calmed", **times)


def test_a_masked_face_is_unknown_time_with_its_cause():
    judged = [face(score=0.2, personal=0.5)]
    masked = [face(code="mouth_hidden")]
    dark = [face(code="too_dark", label=None)]

    found = totals(findings_of([judged, masked, masked, dark, []]))

    assert (found.usable_s, found.unknown_s, found.empty_s, found.scored_s) == (1, 3, 1, 1)
    assert (found.mean_score, found.mean_personal) == (0.2, 0.5)
    assert found.unknown_code == "mouth_hidden"


def test_each_person_has_their_own_means():
    both = [face(1, score=0.1), face(2, score=0.9, label="fear")]

    first, second = people_in(findings_of([both, both, both[:1]]), LABELS)

    assert (first.totals.mean_score, second.totals.mean_score) == (0.1, 0.9)
    assert second.totals.expression_shares == {"neutral": 0, "fear": 1}
    assert (second.first_s, second.last_s, second.totals.empty_s) == (0, 2, 1)


def test_what_was_never_scored_has_no_count_of_alerts():
    findings = findings_of([[face(code="too_dark", label=None)]] * 3 + [[face(score=0.1)]] * 3)

    unscored = totals(findings, Window(0, 3))
    calm = totals(findings, Window(3, 6))

    assert (unscored.alerts, unscored.alert_s) == (None, None)
    assert (calm.alerts, calm.alert_s) == (0, 0)


def test_a_hand_at_the_face_is_no_reason_to_flag_a_span_and_a_mask_is():
    def usability_with(**changes):
        return Usability(totals(findings_of([[face(**changes)]] * 8, np.arange(8) / 4)), gap_s=0)

    assert not usability_with(hand_at_face=True).is_little
    assert usability_with(mouth_hidden=True).is_little
    assert "mouth hidden" in str(usability_with(mouth_hidden=True))


def test_an_alert_counts_where_it_starts_and_its_time_where_it_lies():
    findings = findings_of([[face(score=0.9)]] * 10, episodes=[alert(3, 8)])

    first = totals(findings, Window(0, 5))
    second = totals(findings, Window(5, 10))

    assert (first.alerts, first.alert_s, second.alerts, second.alert_s) == (1, 2, 0, 3)


@given(st.lists(st.sampled_from([0.04, 0.25, 1.0, 2.0, 600.0]), min_size=1, max_size=20))
def test_no_frame_stands_for_a_gap_and_no_time_is_lost(steps_s):
    times_s = [sum(steps_s[:count]) for count in range(len(steps_s) + 1)]

    findings = findings_of([[face()]] * len(times_s), times_s)

    usable_s = totals(findings).usable_s
    assert usable_s <= len(times_s)
    assert usable_s + sums_of(findings, LABELS).gap_s == pytest.approx(times_s[-1] + 0.5, abs=0.501)


@given(st.floats(0.01, 7.99))
def test_two_spans_pooled_give_the_totals_of_the_whole(cut_s):
    random = np.random.default_rng(0)
    frames = [
        [face(score=random.random(), yaw=random.normal(), eye_opening_mm=9 if n % 40 > 4 else 1)]
        for n in range(240)
    ]
    findings = findings_of(frames, np.arange(240) / 30, [alert(2, 6)])

    halves = [sums_of(findings, LABELS, window) for window in (Window(0, cut_s), Window(cut_s))]

    together = totals_of(pooled(halves), LABELS).model_dump()
    whole = totals(findings).model_dump()
    assert whole["signs"]["blink_per_min"] > 0
    for name in ("signs", "expression_shares"):
        assert together.pop(name) == pytest.approx(whole.pop(name), abs=0.002)
    assert together == pytest.approx(whole, abs=0.002)
