"""The ten facial states, as lengths on the straightened face."""

import numpy as np

from mien.analysis.face.eyes import Eyes
from mien.analysis.face.mesh import LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER, Mesh
from mien.analysis.face.pose import Placement
from mien.common.arrays import Floats

_MOUTH_CORNERS = [LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER]
_UPPER_LIP_INSIDE, _LOWER_LIP_INSIDE = [82, 13, 312], [87, 14, 317]
_UPPER_LIP_OUTSIDE, _LOWER_LIP_OUTSIDE = [37, 0, 267], [84, 17, 314]
_INNER_EYE_CORNERS = [133, 362]
# The brows' lower edges and the skin down to the lids' creases, which rises with them.
_BROWS = [52, 65, 224, 223, 222, 29, 27, 28, 282, 295, 444, 443, 442, 259, 257, 258]
_LEFT_BROW_INNER, _RIGHT_BROW_INNER = [107, 55], [336, 285]
_BROWS_OUTER = [70, 46, 300, 276]
_X, _Y = 0, 1


def _span(start: list[int], end: list[int]) -> Floats:
    """Weights that give how far the middle of `end` lies beyond that of `start`."""
    weights = np.zeros(468)
    weights[start] -= 1 / len(start)
    weights[end] += 1 / len(end)
    return weights


_SPANS = np.stack(
    [
        _span(_UPPER_LIP_INSIDE, _LOWER_LIP_INSIDE),
        _span([LEFT_MOUTH_CORNER], [RIGHT_MOUTH_CORNER]),
        # Pouting lips turn outward and look thick; pressed ones look thin.
        _span(_UPPER_LIP_OUTSIDE, _UPPER_LIP_INSIDE) + _span(_LOWER_LIP_INSIDE, _LOWER_LIP_OUTSIDE),
        _span(_MOUTH_CORNERS, _UPPER_LIP_INSIDE + _LOWER_LIP_INSIDE),
        _span(_BROWS, _INNER_EYE_CORNERS),
        _span(_RIGHT_BROW_INNER, _LEFT_BROW_INNER),
        _span(_LEFT_BROW_INNER + _RIGHT_BROW_INNER, _BROWS_OUTER),
    ]
)
_AXES = np.array([_Y, _X, _Y, _Y, _Y, _X, _Y])


def state_lengths_m(mesh: Mesh, eyes: Eyes, placement: Placement) -> Floats:
    """One length for each of STATE_NAMES, growing with its state."""
    straight = _SPANS @ mesh.points @ placement.rotation / placement.px_per_m
    spans = straight[np.arange(len(_AXES)), _AXES]
    return np.concatenate([spans[:4], eyes, spans[4:]])
