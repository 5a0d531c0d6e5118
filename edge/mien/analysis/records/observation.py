"""What the face code hands to the anxiety code: numbers, never pixels."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from mien.common.arrays import Floats

# Raise this with any change to the numbers in an Observation or a window: bundles depend on them.
FEATURES_VERSION = 1
GRID_S = 0.25
ROUNDING_S = 1e-3
# A longer gap between readable frames is not bridged: the run of samples starts again.
MAX_GAP_S = 1.25
STATE_NAMES = (
    *("lip_open", "lip_stretch", "lip_pout", "lip_corner_up"),
    *("eye_open", "gaze_side", "gaze_up"),
    *("brow_raise", "brow_tighten", "brow_inner_up"),
)
Unreadable = Literal["too_small", "turned_away", "too_dark", "still_image"]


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

    The camera's own motion has been taken out of `head`. `calm_share` is the expression's share
    of neutral and happy.
    """

    states: Floats
    head: Floats
    features: Floats
    gesture: Gesture = Gesture()
    calm_share: float = 0.0
