"""Adding findings up: over a recording, for one person in it, or over the spans of a condition."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mien.common.arrays import Bools, Floats, Ints
from mien.common.clock import MINUTE_S
from mien.study.measures.findings import Findings
from mien.study.measures.head import Turns
from mien.study.measures.series import CODES, NO_INDEX, Rows
from mien.study.measures.signs import BLINK, SIGNS
from mien.study.record import DIGITS, PersonTotals, Totals

# Of the usable time. A rate from less would pass for that of the whole.
LEAST_WATCHED_SHARE = 0.5
# A photo has no length, but its expression must still get a share.
_INSTANT_S = 1e-9


class Window(NamedTuple):
    start_s: float = 0.0
    end_s: float = math.inf

    def overlap_s(self, starts_s: Floats, ends_s: Floats) -> Floats:
        overlap_s = np.minimum(ends_s, self.end_s) - np.maximum(starts_s, self.start_s)
        return np.asarray(np.maximum(overlap_s, 0.0))

    def holds(self, t: Floats) -> Bools:
        return (self.start_s <= t) & (t < self.end_s)


WHOLE = Window()


class Sums(NamedTuple):
    """All of these add up over spans.

    `score`, `personal` and `head` are each an amount, and the seconds over which it was taken.
    The other arrays are by label, by code and by sign.
    An alert or a sign is counted in the span in which it starts.
    """

    duration_s: float
    gap_s: float
    in_view_s: float
    usable_s: float
    scored_s: float
    score: Floats
    personal: Floats
    label_s: Floats
    code_s: Floats
    alerts: int
    alert_s: float
    sign_counts: Floats
    sign_lengths_s: Floats
    sign_shown_s: Floats
    sign_watched_s: Floats
    head: Floats


def pooled(parts: Iterable[Sums]) -> Sums:
    return Sums._make(sum(values) for values in zip(*parts, strict=True))


def sums_of(findings: Findings, labels: tuple[str, ...], window: Window = WHOLE) -> Sums:
    """With several people, a moment is usable if anybody is. Means are over time and faces."""
    series = findings.series
    faces = series.faces
    frame_s = window.overlap_s(series.t, series.t + series.length_s)
    frame_weights_s = frame_s + _INSTANT_S * window.holds(series.t)
    face_s = frame_weights_s[faces["frame"]]

    def frames_with(chosen: Rows) -> Bools:
        return np.bincount(chosen["frame"], minlength=len(frame_s)) > 0

    has_usable = frames_with(faces[faces["is_usable"]])
    has_score = frames_with(faces[np.isfinite(faces["score"])])
    unknown_face_s = np.where(has_usable[faces["frame"]], 0.0, face_s)

    alert_starts_s = np.array([episode.start_s for episode in findings.episodes])
    alert_ends_s = np.array([episode.end_s for episode in findings.episodes])
    shown = findings.signs.shown
    started = shown[window.holds(shown["start_s"])]
    return Sums(
        duration_s=float(frame_s.sum()),
        gap_s=float(window.overlap_s(*series.gaps_s).sum()),
        in_view_s=float(frame_s[frames_with(faces)].sum()),
        usable_s=float(frame_s[has_usable].sum()),
        scored_s=float(frame_s[has_score].sum()),
        score=_weighted(faces["score"], face_s),
        personal=_weighted(faces["personal"], face_s),
        label_s=_by_index(faces["label"], face_s, len(labels)),
        code_s=_by_index(faces["code"], unknown_face_s, len(CODES)),
        alerts=int(window.holds(alert_starts_s).sum()),
        alert_s=float(window.overlap_s(alert_starts_s, alert_ends_s).sum()),
        sign_counts=_by_index(started["sign"], np.ones(len(started)), len(SIGNS)),
        sign_lengths_s=_seconds_by_sign(started, WHOLE),
        sign_shown_s=_seconds_by_sign(shown, window),
        sign_watched_s=_seconds_by_sign(findings.signs.watched, window),
        head=_turned(findings.turns, window),
    )


def _turned(turns: Turns, window: Window) -> Floats:
    """The degrees, and the seconds over which they were measured."""
    is_in_window = window.holds(turns.start_s)
    return np.array([turns.size_deg[is_in_window].sum(), turns.length_s[is_in_window].sum()])


def totals_of(sums: Sums, labels: tuple[str, ...]) -> Totals:
    was_judged = sums.scored_s > 0
    all_labels_s = sums.label_s.sum()
    shares = sums.label_s / all_labels_s if all_labels_s else []
    return Totals(
        duration_s=round(sums.duration_s, DIGITS),
        usable_s=round(sums.usable_s, DIGITS),
        unknown_s=round(max(sums.in_view_s - sums.usable_s, 0.0), DIGITS),
        empty_s=round(max(sums.duration_s - sums.in_view_s, 0.0), DIGITS),
        scored_s=round(sums.scored_s, DIGITS),
        alerts=sums.alerts if was_judged else None,
        alert_s=round(sums.alert_s, DIGITS) if was_judged else None,
        mean_score=_ratio(*sums.score),
        mean_personal=_ratio(*sums.personal),
        unknown_code=CODES[sums.code_s.argmax()] if sums.code_s.any() else None,
        expression_shares={
            label: round(float(share), DIGITS) for label, share in zip(labels, shares, strict=False)
        },
        signs=_sign_totals(sums),
    )


def people_in(findings: Findings, labels: tuple[str, ...]) -> list[PersonTotals]:
    return [_person(track, findings.of_track(track), labels) for track in findings.series.tracks()]


def _person(track: int, own: Findings, labels: tuple[str, ...]) -> PersonTotals:
    series = own.series
    first = int(series.faces["frame"][0])
    last = int(series.faces["frame"][-1])
    place = {
        name: round(float(series.faces[name].mean(dtype=float)), DIGITS)
        for name in ("x", "y", "width", "height")
    }
    return PersonTotals(
        track=track,
        first_s=series.t[first],
        last_s=round(series.t[last] + series.length_s[last], DIGITS),
        totals=totals_of(sums_of(own, labels), labels),
        **place,
    )


def _sign_totals(sums: Sums) -> dict[str, float | None]:
    """By their columns' names. A rate is of the time in which its sign could be seen."""

    def rate(amount: float, watched_s: float) -> float | None:
        is_enough = watched_s >= LEAST_WATCHED_SHARE * sums.usable_s
        return _ratio(amount, watched_s) if is_enough else None

    totals: dict[str, float | None] = {}
    for index, sign in enumerate(SIGNS):
        watched_s = sums.sign_watched_s[index]
        totals[f"{sign.name}_per_min"] = rate(MINUTE_S * sums.sign_counts[index], watched_s)
        totals[f"{sign.name}_share"] = rate(sums.sign_shown_s[index], watched_s)
        totals[f"{sign.name}_watched_s"] = round(float(watched_s), DIGITS)
    blinks = SIGNS.index(BLINK)
    totals["blink_mean_s"] = _ratio(sums.sign_lengths_s[blinks], sums.sign_counts[blinks])
    turned_deg, watched_s = sums.head
    totals["head_deg_per_min"] = rate(MINUTE_S * turned_deg, watched_s)
    return totals


def _ratio(amount: float, whole: float) -> float | None:
    return round(float(amount / whole), DIGITS) if whole else None


def _weighted(values: Floats, weights_s: Floats) -> Floats:
    is_measured = np.isfinite(values)
    return np.array([values[is_measured] @ weights_s[is_measured], weights_s[is_measured].sum()])


def _by_index(indices: Ints, amounts: Floats, count: int) -> Floats:
    has_one = indices != NO_INDEX
    return np.bincount(indices[has_one], amounts[has_one], minlength=count).astype(float)


def _seconds_by_sign(intervals: Rows, window: Window) -> Floats:
    lengths_s = window.overlap_s(intervals["start_s"], intervals["end_s"])
    return _by_index(intervals["sign"], lengths_s, len(SIGNS))
