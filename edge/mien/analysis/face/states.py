"""The ten facial states, as lengths on the straightened face."""

import numpy as np

from mien.analysis.face.eyes import Eyes
from mien.analysis.face.mesh import LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER, Mesh
from mien.analysis.face.pose import Placement
from mien.common.arrays import Floats

_MESH_POINTS = 468
_MOUTH_CORNERS = [LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER]
_UPPER_LIP_OUTSIDE = [37, 0, 267]
_UPPER_LIP_INSIDE = [82, 13, 312]
_LOWER_LIP_INSIDE = [87, 14, 317]
_LOWER_LIP_OUTSIDE = [84, 17, 314]
_INNER_EYE_CORNERS = [133, 362]
# The brows' lower edges and the skin down to the lids' creases, which rises with them.
_BROWS = [52, 65, 224, 223, 222, 29, 27, 28, 282, 295, 444, 443, 442, 259, 257, 258]
_LEFT_BROW_INNER = [107, 55]
_RIGHT_BROW_INNER = [336, 285]
_BROWS_OUTER = [70, 46, 300, 276]
# The face's own axes.
_ACROSS = 0
_DOWN = 1


def _span(start: list[int], end: list[int]) -> Floats:
    """Weights of the mesh's points that give how far the middle of `end` lies beyond `start`'s."""
    weights = np.zeros(_MESH_POINTS)
    weights[start] -= 1 / len(start)
    weights[end] += 1 / len(end)
    return weights


_UPPER_LIP_THICKNESS = _span(_UPPER_LIP_OUTSIDE, _UPPER_LIP_INSIDE)
_LOWER_LIP_THICKNESS = _span(_LOWER_LIP_INSIDE, _LOWER_LIP_OUTSIDE)
# Each state that the mesh shows is a span, measured along one axis.
_LIP_STATES = {
    "lip_open": (_span(_UPPER_LIP_INSIDE, _LOWER_LIP_INSIDE), _DOWN),
    "lip_stretch": (_span([LEFT_MOUTH_CORNER], [RIGHT_MOUTH_CORNER]), _ACROSS),
    # Pouting lips turn outward and look thick; pressed ones look thin.
    "lip_pout": (_UPPER_LIP_THICKNESS + _LOWER_LIP_THICKNESS, _DOWN),
    "lip_corner_up": (_span(_MOUTH_CORNERS, _UPPER_LIP_INSIDE + _LOWER_LIP_INSIDE), _DOWN),
}
_BROW_STATES = {
    "brow_raise": (_span(_BROWS, _INNER_EYE_CORNERS), _DOWN),
    "brow_tighten": (_span(_RIGHT_BROW_INNER, _LEFT_BROW_INNER), _ACROSS),
    "brow_inner_up": (_span(_LEFT_BROW_INNER + _RIGHT_BROW_INNER, _BROWS_OUTER), _DOWN),
}
_MESH_STATES = [*_LIP_STATES.values(), *_BROW_STATES.values()]
_SPANS = np.array([span for span, _ in _MESH_STATES])
_AXES = np.array([axis for _, axis in _MESH_STATES])
_ROWS = np.arange(len(_MESH_STATES))


def state_lengths_m(mesh: Mesh, eyes: Eyes, placement: Placement) -> Floats:
    """One length for each of STATE_NAMES, growing with its state."""
    straightened_m = _SPANS @ mesh.points @ placement.rotation / placement.px_per_m
    lengths_m = straightened_m[_ROWS, _AXES]
    lips_m = lengths_m[: len(_LIP_STATES)]
    brows_m = lengths_m[len(_LIP_STATES) :]
    return np.concatenate([lips_m, eyes, brows_m])
