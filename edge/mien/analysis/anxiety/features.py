"""What the cascade sees of a window: how the face differs from its baseline, and how it moves."""

from typing import NamedTuple

import numpy as np

from mien.analysis.anxiety.grid import FEATURES, HEAD, PITCH, STATES, YAW
from mien.analysis.anxiety.windows import WINDOW_SAMPLES, Window
from mien.analysis.records.head import Head
from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats

# The leading dimensions of the expression features; more add nothing in folds by person.
EXPRESSION_DIMENSIONS = 32
UNSHIFTED_DIMENSIONS = 12
# The expression itself, not shifted by the baseline, counts fully only after a shift this long.
# Otherwise a face that merely looks frightened at rest could never be calm.
FULL_SHIFT = 0.7
# The jitter of a still head between samples, in Head's units. Less than this is not motion.
STILL = np.array([0.3, 0.3, 0.5, 0.002, 0.002, 0.002])
_GAZE_SIDE = STATE_NAMES.index("gaze_side")
_CIRCUMSTANCES = ("personal share", "turn aside", "pitch")

# A window's features, in order. Shifts are from the baseline.
STATE_SHIFTS = slice(0, len(STATE_NAMES))
STATE_SPREADS = slice(STATE_SHIFTS.stop, STATE_SHIFTS.stop + len(STATE_NAMES))
HEAD_MOTION = slice(STATE_SPREADS.stop, STATE_SPREADS.stop + len(STILL))
EXPRESSION = slice(
    HEAD_MOTION.stop, HEAD_MOTION.stop + EXPRESSION_DIMENSIONS + UNSHIFTED_DIMENSIONS
)
CIRCUMSTANCES = slice(EXPRESSION.stop, EXPRESSION.stop + len(_CIRCUMSTANCES))
POSE = slice(CIRCUMSTANCES.start + _CIRCUMSTANCES.index("turn aside"), CIRCUMSTANCES.stop)
WINDOW_FEATURES = CIRCUMSTANCES.stop
WINDOW_FEATURE_NAMES = (
    *STATE_NAMES,
    *(f"{name} spread" for name in STATE_NAMES),
    *(f"{name} motion" for name in Head._fields),
    *(f"expression shift {axis + 1}" for axis in range(EXPRESSION_DIMENSIONS)),
    *(f"expression {axis + 1}" for axis in range(UNSHIFTED_DIMENSIONS)),
    *_CIRCUMSTANCES,
)


class Reference(NamedTuple):
    """The sample that a window is judged against.

    With a `personal` share of 0 it is the typical person's baseline, and with 1 this person's own.
    """

    sample: Floats
    personal: float

    @classmethod
    def between(cls, typical: Floats, own: Floats, personal: float) -> "Reference":
        return cls(typical + personal * (own - typical), personal)


def window_features(window: Window, reference: Reference) -> Floats:
    """(WINDOW_FEATURES,), the same for a face and for its mirror image."""
    shift = window.mean - reference.sample
    shift[_GAZE_SIDE] = abs(shift[_GAZE_SIDE])
    expression_shift = shift[FEATURES]
    shifted_share = min(float(expression_shift @ expression_shift) / FULL_SHIFT**2, 1.0)
    return np.concatenate(
        [
            shift[STATES],
            window.samples[:, STATES].std(axis=0),
            _head_motion(window.samples[:, HEAD]),
            expression_shift[:EXPRESSION_DIMENSIONS],
            shifted_share * window.mean[FEATURES][:UNSHIFTED_DIMENSIONS],
            [reference.personal, abs(window.mean[YAW]), window.mean[PITCH]],
        ]
    )


def _head_motion(heads: Floats) -> Floats:
    """By the median step, so that one jump, such as a cut or a knock to the camera, is none."""
    steps = np.sort(np.abs(heads[1:] - heads[:-1]), axis=0)
    median_steps = steps[WINDOW_SAMPLES // 2 - 1]
    return np.asarray(np.log1p(median_steps / STILL))
