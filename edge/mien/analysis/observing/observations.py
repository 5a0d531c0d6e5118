"""From a face that was seen, and its features, to the numbers that the judge is given.

The device and the workstation both come through here.
"""

import numpy as np

from mien.analysis.records.frames import ObservedFace, SeenFace
from mien.analysis.records.observation import HIDDEN_STATES, STATE_NAMES, Observation, Obstruction
from mien.analysis.records.results import Expression, Face
from mien.common.arrays import Floats

_IS_VISIBLE = {
    obstruction: np.array([name not in hidden for name in STATE_NAMES])
    for obstruction, hidden in HIDDEN_STATES.items()
}


def obstruction_of(seen: SeenFace) -> Obstruction | None:
    if seen.quality.mouth_hidden:
        return "mouth_hidden"
    if seen.quality.eyes_hidden:
        return "eyes_hidden"
    if seen.gesture.hand_at_face:
        return "hand_at_face"
    return None


def visible_states(states: Floats, obstruction: Obstruction | None) -> Floats:
    """The mesh guesses at what is hidden. Those states are set to 0, the average face's."""
    if obstruction in _IS_VISIBLE:
        return np.asarray(states * _IS_VISIBLE[obstruction])
    return states


def observed_face(
    seen: SeenFace, features: Floats | None = None, expression: Expression | None = None
) -> ObservedFace:
    """`features` are needed for a readable face at a tick."""
    obstruction = obstruction_of(seen)
    states = None
    observation = None
    if seen.states is not None:
        states = _by_name(seen.states, obstruction)
        if features is not None and seen.steady_head is not None:
            visible = visible_states(seen.states, obstruction)
            observation = Observation(
                visible, seen.steady_head, features, seen.gesture, obstruction
            )
    face = Face(
        track=seen.track,
        box=seen.box,
        expression=expression,
        head=seen.head,
        states=states,
        gesture=seen.gesture,
        quality=seen.quality,
        detail=seen.detail,
    )
    return ObservedFace(face, seen.unreadable, observation, seen.settled)


def _by_name(states: Floats, obstruction: Obstruction | None) -> dict[str, float | None]:
    by_name: dict[str, float | None] = dict(zip(STATE_NAMES, states.tolist(), strict=True))
    if obstruction in HIDDEN_STATES:
        by_name.update(dict.fromkeys(HIDDEN_STATES[obstruction]))
    return by_name
