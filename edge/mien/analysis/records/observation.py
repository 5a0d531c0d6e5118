"""What the observing half hands to the anxiety code: numbers, never pixels."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from mien.common.arrays import Floats

# Raise this when the numbers in an Observation change their meaning: bundles depend on them.
FEATURES_VERSION = 1
GRID_S = 0.25
ROUNDING_S = 1e-3
# A longer gap between readable frames is not bridged: the run of samples starts again.
MAX_GAP_S = 1.25

LIP_STATES = ("lip_open", "lip_stretch", "lip_pout", "lip_corner_up")
EYE_STATES = ("eye_open", "gaze_side", "gaze_up")
BROW_STATES = ("brow_raise", "brow_tighten", "brow_inner_up")
STATE_NAMES = (*LIP_STATES, *EYE_STATES, *BROW_STATES)

# What is in the way of a face that can still be read in part.
Obstruction = Literal["mouth_hidden", "eyes_hidden", "hand_at_face"]
# What covers the eyes also covers the lower edge of the brows, from which those are measured.
HIDDEN_STATES: dict[Obstruction, tuple[str, ...]] = {
    "mouth_hidden": LIP_STATES,
    "eyes_hidden": (*EYE_STATES, *BROW_STATES),
}


def tick_number(t: float) -> float:
    """Counts quarters of a second. The first frame of each is a tick, and alerts depend on it."""
    return (t + ROUNDING_S) // GRID_S


class Gesture(NamedTuple):
    """`restless` is from 0 to 1, or None with too little of the upper body in view."""

    hand_at_face: bool = False
    restless: float | None = None


@dataclass(frozen=True, eq=False)
class Observation:
    """One readable face: `states` is (10,), `features` (dimensions,), and `head` (6,) as in Head.

    The camera's own motion has been taken out of `head`. States that are hidden are 0.
    """

    states: Floats
    head: Floats
    features: Floats
    gesture: Gesture = Gesture()
    obstruction: Obstruction | None = None
