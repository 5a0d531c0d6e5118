"""What the cascade sees of two seconds of a face."""

import numpy as np

from mien.analysis.anxiety.grid import FEATURES, HEAD, STATES
from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats

WINDOW_SAMPLES = 8
# The leading dimensions of the expression features; more add nothing in folds by person.
EXPRESSION_DIMENSIONS, LOOK_DIMENSIONS = 32, 12
# The expression itself counts fully only after a shift this long. Otherwise a stranger's unchanged
# face can score as fear.
FULL_LOOK_SHIFT = 0.7
# The jitter of a still head between samples, in Head's units. Less than this is not motion.
STILL = np.array([0.3, 0.3, 0.5, 0.002, 0.002, 0.002])
_GAZE_SIDE = STATE_NAMES.index("gaze_side")

# A window's features, in order. Shifts are from the baseline.
STATE_SHIFTS = slice(0, STATES.stop)
STATE_SPREADS = slice(STATE_SHIFTS.stop, 2 * STATES.stop)
HEAD_MOTION = slice(STATE_SPREADS.stop, STATE_SPREADS.stop + len(STILL))
EXPRESSION = slice(HEAD_MOTION.stop, HEAD_MOTION.stop + EXPRESSION_DIMENSIONS + LOOK_DIMENSIONS)
WINDOW_FEATURES = EXPRESSION.stop
WINDOW_FEATURE_NAMES = (
    *STATE_NAMES,
    *(f"{name} spread" for name in STATE_NAMES),
    *(f"{name} motion" for name in ("yaw", "pitch", "roll", "x", "y", "z")),
    *(f"expression shift {axis + 1}" for axis in range(EXPRESSION_DIMENSIONS)),
    *(f"expression {axis + 1}" for axis in range(LOOK_DIMENSIONS)),
)


def window_features(samples: Floats, baseline: Floats) -> Floats:
    """(WINDOW_FEATURES,) from (WINDOW_SAMPLES, width) samples and the person's (width,) mean."""
    mean, heads = samples.mean(axis=0), samples[:, HEAD]
    shift = mean - baseline
    changed = min(float(shift[FEATURES] @ shift[FEATURES]) / FULL_LOOK_SHIFT**2, 1.0)
    shift[_GAZE_SIDE] = abs(shift[_GAZE_SIDE])  # so that a mirrored picture reads the same
    # The median, so that one jump, such as a cut or a knock to the camera, is not motion.
    head_steps = np.sort(np.abs(heads[1:] - heads[:-1]), axis=0)[len(heads) // 2 - 1]
    return np.concatenate(
        [
            shift[STATES],
            samples[:, STATES].std(axis=0),
            np.log1p(head_steps / STILL),
            shift[FEATURES][:EXPRESSION_DIMENSIONS],
            changed * mean[FEATURES][:LOOK_DIMENSIONS],
        ]
    )
