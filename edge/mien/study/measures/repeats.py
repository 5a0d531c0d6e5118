"""Noticing a video that shows each picture several times, as a recorded call or screen may.

Real motion is smooth: a large change between two frames has others beside it. Among repeats, it
stands alone. Heavy compression smears that, and then goes unnoticed.
"""

from collections.abc import Iterator

import numpy as np

from mien.common.arrays import Floats
from mien.study.measures.findings import Findings
from mien.study.measures.series import Series
from mien.study.measures.signs import BLINK, SIGNS

# A degree and a millimetre move the face's points about as far.
_MEASURES = ("head_yaw", "head_pitch", "head_roll", "lip_gap_mm", "eye_opening_mm")
LARGE_PERCENTILE = 90
# Anything less may be noise.
LEAST_LARGE_CHANGE = 0.5
FEWEST_LARGE_CHANGES = 8
# A change of at least this share of a large one shows a new picture too.
NEW_PICTURE_SHARE = 0.25
MOST_REPEATS = 30


def warnings_of_repeats(findings: Findings) -> Iterator[str]:
    """One, if blinks were counted in pictures that come too seldom to show them all."""
    watched = findings.signs.watched
    for track in np.unique(watched["track"][watched["sign"] == SIGNS.index(BLINK)]):
        step_s = _picture_step_s(findings.series.of_track(track))
        if step_s and step_s > BLINK.pace.longest_step_s:
            yield (
                f"its frames seem to repeat, with a new picture only every {step_s:.1f} s; if so,"
                " blinks are missed"
            )
            return


def _picture_step_s(track: Series) -> float | None:
    """The usual time from a large change to the nearest other. None if too little moves."""
    values = np.column_stack([track.faces[name] for name in _MEASURES])
    changes = np.nan_to_num(np.linalg.norm(np.diff(values, axis=0), axis=1))
    t = track.t[track.faces["frame"][1:]]
    least = max(LEAST_LARGE_CHANGE, float(np.percentile(changes, LARGE_PERCENTILE)))
    large = np.flatnonzero(changes >= least).tolist()
    if len(large) < FEWEST_LARGE_CHANGES:
        return None
    step_s = float(np.median([_to_nearest_change_s(changes, t, index) for index in large]))
    return step_s if np.isfinite(step_s) else None


def _to_nearest_change_s(changes: Floats, t: Floats, index: int) -> float:
    near = slice(max(0, index - MOST_REPEATS), index + MOST_REPEATS + 1)
    distances_s = np.abs(t[near] - t[index])
    is_new = (changes[near] >= NEW_PICTURE_SHARE * changes[index]) & (distances_s > 0)
    return float(distances_s[is_new].min(initial=np.inf))
