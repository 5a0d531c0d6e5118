"""Blinks, gaze departures, lip presses and self-touches: when each was shown, and watched for.

They are measurements. Each is found against the person's own face in the same recording.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mien.analysis.face.measure import MAX_PITCH_DEG, MAX_YAW_DEG
from mien.common.arrays import Floats
from mien.study.measures.runs import SAMPLES_A_SECOND, Pace, Run, runs_of
from mien.study.measures.series import CODES, Rows, Series

INTERVAL = np.dtype([("track", "i4"), ("sign", "i4"), ("start_s", "f8"), ("end_s", "f8")])

# At fewer frames a second, a blink can fall between two.
BLINK_FPS = 15
# With --fps 15, a video of 24 frames a second is analysed in steps of one frame and of two.
_BLINK_PACE = Pace(lone_step_s=0.15, longest_step_s=0.085, mean_step_s=1.05 / BLINK_FPS)
# Four frames a second, which are always analysed, as they fall in a slow video.
_TICK_PACE = Pace(lone_step_s=0.55, longest_step_s=0.45, mean_step_s=0.45)

# In shares of the eyes' opening just before and after.
BLINK_REACHED = 0.6
BLINK_HELD = 0.75
# In a squint, the measure's own noise is a large share of the opening.
LEAST_BLINK_MM = 2.0
LONGEST_BLINK_S = 0.6
# A dip of up to a second is filled, to find what the opening would have been without it.
_OPENING_KERNEL = np.ones((1, SAMPLES_A_SECOND + 1), np.uint8)

# The lids hide most of an iris's upward and downward motion, so that way is measured less well.
DEPARTURE_SIDEWAYS_DEG = 15.0
DEPARTURE_UP_OR_DOWN_DEG = 20.0
# In shares of those angles.
DEPARTURE_HELD = 0.7
# A blink moves the irises for less than this.
SHORTEST_DEPARTURE_S = 0.5
DEPARTURE_BRIDGE_S = 0.3

CLOSED_LIPS_MM = 2.5
# In shares of the red that the person's closed lips usually show.
PRESS_REACHED = 0.6
PRESS_HELD = 0.75
# With less red than this, as in grey or infrared video, the lips cannot be told from the skin.
LEAST_LIP_RED_MM = 0.5
# Other light changes the red alone. A press also thins the mesh's lips, though only this far.
PRESS_THICKNESS = 0.98
# A smile thins the lips too. It lifts `lip_corner_up` so far above the person's usual.
SMILE_RISE = 0.25
# The lips meet for less than this in saying b, p or m.
SHORTEST_PRESS_S = 0.5

TOUCH_BRIDGE_S = 1.0
# That no hand was found in such a picture says nothing.
_POOR_PICTURES = [
    CODES.index(code) for code in ("too_small", "too_dark", "too_bright", "too_noisy")
]


@dataclass(frozen=True)
class Sign:
    """`measure` gives a value for each of a track's faces, and `find` the intervals in a run.

    A `caution` is shown wherever the sign's figures are explained.
    """

    name: str
    noun: str
    definition: str
    pace: Pace
    measure: Callable[[Rows], Floats]
    find: Callable[[Run], Floats]
    caution: str = ""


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
    open_mm = _without_dips(run.values)
    is_deep = (run.values < BLINK_REACHED * open_mm) & (open_mm - run.values > LEAST_BLINK_MM)
    dips = run.intervals(reached=is_deep, held=run.values < BLINK_HELD * open_mm)
    return np.asarray(dips[_lengths_s(dips) <= LONGEST_BLINK_S])


def _without_dips(values: Floats) -> Floats:
    """A closing. It fills a dip to the lower of its sides, and follows a squint or a look down.

    The first and last values are taken to last, so that this holds near the ends too.
    """
    margin = _OPENING_KERNEL.size
    padded = np.pad(values, margin, mode="edge")
    closed = cv2.morphologyEx(padded[None], cv2.MORPH_CLOSE, _OPENING_KERNEL)[0]
    return np.asarray(closed[margin:-margin])


def _gaze_from_usual(faces: Rows) -> Floats:
    """It is 1 where a departure begins."""
    sideways = (faces["gaze_yaw"] - _median(faces["gaze_yaw"])) / DEPARTURE_SIDEWAYS_DEG
    upward = (faces["gaze_pitch"] - _median(faces["gaze_pitch"])) / DEPARTURE_UP_OR_DOWN_DEG
    is_turned_away = faces["code"] == CODES.index("turned_away")
    return np.where(is_turned_away, _least_turn_away(faces), np.hypot(sideways, upward))


def _least_turn_away(faces: Rows) -> float:
    """A face that has turned too far to be read has no gaze, but has come at least so far.

    It is NaN for someone whose usual direction is so near that limit that this says nothing.
    """
    sideways = (MAX_YAW_DEG - abs(_median(faces["head_yaw"]))) / DEPARTURE_SIDEWAYS_DEG
    upward = (MAX_PITCH_DEG - abs(_median(faces["head_pitch"]))) / DEPARTURE_UP_OR_DOWN_DEG
    least = min(sideways, upward)
    return least if least > 1 else np.nan


def _departures(run: Run) -> Floats:
    looks = run.intervals(
        reached=run.values > 1, held=run.values > DEPARTURE_HELD, bridge_s=DEPARTURE_BRIDGE_S
    )
    return np.asarray(looks[_lengths_s(looks) >= SHORTEST_DEPARTURE_S])


def _lip_red_share(faces: Rows) -> Floats:
    """Lips that are open, smiling or no thinner than usual are not pressed, and count as 1."""
    red_mm = faces["lip_red_mm"]
    is_smiling = faces["lip_corner_up"] > _median(faces["lip_corner_up"]) + SMILE_RISE
    is_closed = (faces["lip_gap_mm"] < CLOSED_LIPS_MM) & ~is_smiling
    at_rest = faces[is_closed] if is_closed.any() else faces
    usual_mm = _median(at_rest["lip_red_mm"])
    if usual_mm < LEAST_LIP_RED_MM:
        return np.full(len(faces), np.nan)
    is_thin = faces["lip_thickness_mm"] < PRESS_THICKNESS * _median(at_rest["lip_thickness_mm"])
    return np.where((is_closed & is_thin) | np.isnan(red_mm), red_mm / usual_mm, 1.0)


def _presses(run: Run) -> Floats:
    presses = run.intervals(reached=run.values < PRESS_REACHED, held=run.values < PRESS_HELD)
    return np.asarray(presses[_lengths_s(presses) >= SHORTEST_PRESS_S])


def _hand_at_face(faces: Rows) -> Floats:
    return np.where(np.isin(faces["code"], _POOR_PICTURES), np.nan, faces["hand_at_face"])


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
    pace=_BLINK_PACE,
    measure=lambda faces: faces["eye_opening_mm"],
    find=_blinks,
)
GAZE_DEPARTURE = Sign(
    name="gaze_departure",
    noun="gaze departures",
    definition=(
        f"the gaze turns more than {DEPARTURE_SIDEWAYS_DEG:g}° sideways, or"
        f" {DEPARTURE_UP_OR_DOWN_DEG:g}° up or down, from the person's median direction in that"
        f" recording, and stays beyond {DEPARTURE_HELD:.0%} of that for {SHORTEST_DEPARTURE_S:g} s"
        " or more"
    ),
    pace=_TICK_PACE,
    measure=_gaze_from_usual,
    find=_departures,
    caution=(
        "Gaze departures are gaze aversion only for someone who mostly looks at their partner;"
        " for someone who mostly looks away, they are the looks back."
    ),
)
LIP_PRESS = Sign(
    name="lip_press",
    noun="lip presses",
    definition=(
        f"the closed, unsmiling lips thin, and their red shrinks to under {PRESS_REACHED:.0%} of"
        f" its median in that recording and stays under {PRESS_HELD:.0%} for"
        f" {SHORTEST_PRESS_S:g} s or more"
    ),
    pace=_TICK_PACE,
    measure=_lip_red_share,
    find=_presses,
    caution=(
        "Lip presses are a rough measure, with many false counts, and are seen less often on dark"
        " skin, so they are unfit for comparing people or groups."
    ),
)
SELF_TOUCH = Sign(
    name="self_touch",
    noun="self-touches",
    definition=f"a hand is at the face, with no break of {TOUCH_BRIDGE_S:g} s or more",
    pace=_TICK_PACE._replace(lone_step_s=TOUCH_BRIDGE_S),
    measure=_hand_at_face,
    find=_touches,
)
SIGNS = (BLINK, GAZE_DEPARTURE, LIP_PRESS, SELF_TOUCH)


def find_signs(series: Series) -> Signs:
    """They come in the order of their starts."""
    shown = []
    watched = []
    is_photo = series.end_s == 0
    tracks = [] if is_photo else series.tracks()
    for track in tracks:
        own = series.of_track(track)
        for index, sign in enumerate(SIGNS):
            for run in runs_of(own, sign.measure(own.faces), sign.pace):
                watched.append((track, index, *run.ends_s))
                shown += [(track, index, *ends_s) for ends_s in sign.find(run).tolist()]
    in_order = np.sort(np.array(shown, INTERVAL), order="start_s")
    return Signs(in_order, np.array(watched, INTERVAL))
