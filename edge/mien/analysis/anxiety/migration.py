"""Reading the cascade of a bundle of format 1."""

import numpy as np

from mien.analysis.anxiety.cascade import NO_EVIDENCE_LOGIT, Cascade
from mien.analysis.anxiety.features import CIRCUMSTANCES
from mien.common.arrays import Arrays, Floats

# Such a cascade learnt only from people's own baselines, and takes many a stranger's resting face
# for a tense one.
STRANGER_BIAS = -2.0
# Format 1 took this off the logit of a face whose mouth was covered.
COVERED_BIAS = -1.2
_AXIS_OF_FEATURES = {"calm_centre": 0, "scales": 0, "stage_weights": 1, "rbf_axes": 0}


def cascade_from(arrays: Arrays) -> Cascade:
    """From the stored arrays of any format. Format 1 gives no weight to what it never saw."""
    if "covered_weights" not in arrays:
        return Cascade(**arrays)

    arrays = dict(arrays)
    for name, axis in _AXIS_OF_FEATURES.items():
        arrays[name] = _with_circumstances(arrays[name], axis)
    mouth_weights = _with_circumstances(arrays.pop("covered_weights"), axis=0)
    mouth_bias = float(arrays.pop("covered_bias")) + COVERED_BIAS
    return Cascade(
        **arrays,
        stranger_bias=np.array(STRANGER_BIAS, np.float32),
        hidden_weights=np.array([mouth_weights, np.zeros_like(mouth_weights)]),
        hidden_biases=np.array([mouth_bias, NO_EVIDENCE_LOGIT], np.float32),
    )


def _with_circumstances(array: Floats, axis: int) -> Floats:
    padding = [(0, 0)] * array.ndim
    padding[axis] = (0, CIRCUMSTANCES.stop - CIRCUMSTANCES.start)
    return np.pad(array, padding)
