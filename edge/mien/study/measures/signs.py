"""Blinks, gaze aversion, lip presses and self-touch: when each was shown, and when it was watched.

They are measurements. Each is found against the person's own face in the same recording.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mien.common.arrays import Floats
from mien.study.measures.runs import SAMPLES_A_SECOND, Run, runs_of
from mien.study.measures.series import Rows, Series

INTERVAL = np.dtype([("track", "i4"), ("sign", "i4"), ("start_s", "f8"), ("end_s", "f8")])

# At fewer frames a second, a blink can fall between two.
BLINK_FPS = 15
_BLINK_STEP_S = 1.1 / BLINK_FPS
# Four frames a second, which are always analysed, as they fall in a slow video.
_TICK_STEP_S = 0.45

# In shares of the eyes' opening just before and after.
BLINK_REACHED = 0.6
BLINK_HELD = 0.75
# In a squint, the measure's own noise is a large share of the opening.
LEAST_BLINK_MM = 2.0
LONGEST_BLINK_S = 0.6
_OPENING_KERNEL = np.ones((1, SAMPLES_A_SECOND + 1), np.uint8)

AVERSION_REACHED_DEG = 15.0
AVERSION_HELD_DEG = 10.0
# A blink moves the irises for less than this.
SHORTEST_AVERSION_S = 0.5
AVERSION_BRIDGE_S = 0.3

CLOSED_LIPS_MM = 2.5
# In shares of the area of the person's closed lips.
PRESS_REACHED = 0.75
PRESS_HELD = 0.85
# The lips meet for less than this in saying b, p or m.
SHORTEST_PRESS_S = 0.5

TOUCH_BRIDGE_S = 1.0


@dataclass(frozen=True)
class Sign:
    """`measure` gives a value for each of a track's faces, and `find` the intervals in a run."""

    name: str
    noun: str
    definition: str
    longest_step_s: float
    measure: Callable[[Rows], Floats]
    find: Callable[[Run], Floats]


@dataclass(frozen=True, eq=False)
class Signs:
    """Rows of INTERVAL. Their `sign` is an index into SIGNS."""

    shown: Rows
    watched: Rows

    def of_track(self, track: int) -> "Signs":
        return Signs(
            self.shown[self.shown["track"] == track], self.watched[self.watched["track"] == track]
        )


def _blinks(run: Run) -> Floats:
    # Closing fills each brief dip and follows what lasts, such as a squint or a look down.
    open_mm = cv2.morphologyEx(run.values[None], cv2.MORPH_CLOSE, _OPENING_KERNEL)[0]
    is_deep = (run.values < BLINK_REACHED * open_mm) & (open_mm - run.values > LEAST_BLINK_MM)
    dips = run.intervals(reached=is_deep, held=run.values < BLINK_HELD * open_mm)
    start_s, end_s = run.ends_s
    is_whole = (dips[:, 0] > start_s) & (dips[:, 1] < end_s)
    return np.asarray(dips[is_whole & (_lengths_s(dips) <= LONGEST_BLINK_S)])


def _gaze_from_usual_deg(faces: Rows) -> Floats:
    yaw_deg = faces["gaze_yaw"] - _median(faces["gaze_yaw"])
    pitch_deg = faces["gaze_pitch"] - _median(faces["gaze_pitch"])
    return np.asarray(np.hypot(yaw_deg, pitch_deg))


def _aversions(run: Run) -> Floats:
    looks = run.intervals(
        reached=run.values > AVERSION_REACHED_DEG,
        held=run.values > AVERSION_HELD_DEG,
        bridge_s=AVERSION_BRIDGE_S,
    )
    return np.asarray(looks[_lengths_s(looks) >= SHORTEST_AVERSION_S])


def _lip_area_share(faces: Rows) -> Floats:
    """A smile thins the lips too, but widens them. Open lips are not pressed, and count as 1."""
    area_mm2 = faces["lip_thickness_mm"] * faces["lip_width_mm"]
    is_closed = faces["lip_gap_mm"] < CLOSED_LIPS_MM
    shares = np.where(np.isnan(area_mm2), np.nan, 1.0)
    shares[is_closed] = area_mm2[is_closed] / _median(area_mm2[is_closed])
    return shares


def _presses(run: Run) -> Floats:
    presses = run.intervals(reached=run.values < PRESS_REACHED, held=run.values < PRESS_HELD)
    return np.asarray(presses[_lengths_s(presses) >= SHORTEST_PRESS_S])


def _touches(run: Run) -> Floats:
    is_at_face = run.values > 0.5
    return run.intervals(reached=is_at_face, held=is_at_face, bridge_s=TOUCH_BRIDGE_S)


def _median(values: Floats) -> float:
    measured = values[np.isfinite(values)]
    return float(np.median(measured)) if len(measured) else np.nan


def _lengths_s(intervals: Floats) -> Floats:
    return np.asarray(intervals[:, 1] - intervals[:, 0])


BLINK = Sign(
    name="blink",
    noun="blinks",
    definition=(
        f"the eyes close to under {BLINK_REACHED:.0%} of their opening just before and after, and"
        f" stay under {BLINK_HELD:.0%} for at most {LONGEST_BLINK_S:g} s, which is the blink's"
        " length"
    ),
    longest_step_s=_BLINK_STEP_S,
    measure=lambda faces: faces["eye_opening_mm"],
    find=_blinks,
)
GAZE_AVERSION = Sign(
    name="gaze_aversion",
    noun="gaze aversions",
    definition=(
        f"the gaze turns more than {AVERSION_REACHED_DEG:g}° from the person's median direction"
        f" in that recording, and stays more than {AVERSION_HELD_DEG:g}° from it for at least"
        f" {SHORTEST_AVERSION_S:g} s"
    ),
    longest_step_s=_TICK_STEP_S,
    measure=_gaze_from_usual_deg,
    find=_aversions,
)
LIP_PRESS = Sign(
    name="lip_press",
    noun="lip presses",
    definition=(
        f"the closed lips shrink to under {PRESS_REACHED:.0%} of their median visible area"
        f" in that recording, and stay under {PRESS_HELD:.0%} for at least {SHORTEST_PRESS_S:g} s"
    ),
    longest_step_s=_TICK_STEP_S,
    measure=_lip_area_share,
    find=_presses,
)
SELF_TOUCH = Sign(
    name="self_touch",
    noun="self-touches",
    definition=f"a hand is at the face, with no break of {TOUCH_BRIDGE_S:g} s or more",
    longest_step_s=_TICK_STEP_S,
    measure=lambda faces: faces["hand_at_face"],
    find=_touches,
)
SIGNS = (BLINK, GAZE_AVERSION, LIP_PRESS, SELF_TOUCH)


def find_signs(series: Series) -> Signs:
    """They come in the order of their starts."""
    shown = []
    watched = []
    is_photo = series.end_s == 0
    for track in [] if is_photo else series.tracks():
        own = series.of_track(track)
        for index, sign in enumerate(SIGNS):
            for run in runs_of(own, sign.measure(own.faces), sign.longest_step_s):
                watched.append((track, index, *run.ends_s))
                shown += [(track, index, *ends_s) for ends_s in sign.find(run).tolist()]
    in_order = np.sort(np.array(shown, INTERVAL), order="start_s")
    return Signs(in_order, np.array(watched, INTERVAL))
