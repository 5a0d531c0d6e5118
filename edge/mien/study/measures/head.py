"""How much a head moves."""

from typing import NamedTuple

import numpy as np

from mien.analysis.records.observation import GRID_S, tick_number
from mien.common.arrays import Floats
from mien.study.measures.series import Series

DEFINITION = (
    f"the length of the head's path in yaw, pitch and roll, taken every {GRID_S:g} s"
    " so that it does not depend on the frame rate"
)
_ANGLES = ("head_yaw", "head_pitch", "head_roll")


class Turns(NamedTuple):
    """Each goes from one tick to the next."""

    start_s: Floats
    length_s: Floats
    size_deg: Floats


def head_turns(series: Series) -> Turns:
    ticks = np.array([tick_number(t) for t in series.t.tolist()])
    is_tick = np.diff(ticks, prepend=-np.inf) > 0
    faces = series.faces[is_tick[series.faces["frame"]]]
    faces = faces[np.argsort(faces["track"], kind="stable")]

    angles_deg = np.column_stack([faces[name] for name in _ANGLES])
    # The short way round: a roll of 179° lies beside one of -179°.
    changes_deg = (np.diff(angles_deg, axis=0) + 180) % 360 - 180
    size_deg = np.linalg.norm(changes_deg, axis=1)
    is_next_tick = np.diff(ticks[faces["frame"]]) == 1
    is_turn = is_next_tick & (np.diff(faces["track"]) == 0) & np.isfinite(size_deg)
    t = series.t[faces["frame"]]
    return Turns(t[:-1][is_turn], np.diff(t)[is_turn], size_deg[is_turn])
