"""What a rule asks of a face. Each answer is None if the face does not show it."""

import math
from collections.abc import Callable
from functools import partial

from mien.analysis.expression.labels import index_among
from mien.analysis.records.results import Face
from mien.analysis.rules.config import Rule
from mien.common.errors import MienError

Condition = Callable[[Face], bool | None]
RESTLESS_LEVEL = 0.5


def condition_of(rule: Rule, labels: tuple[str, ...]) -> Condition:
    """`labels` are the bundle's."""
    if rule.expression is not None:
        index = index_among(labels, rule.expression)
        if index is None:
            raise MienError(f"expression: not in this bundle; want one of {', '.join(labels)}")
        return partial(_has_expression, labels[index])
    if rule.state is not None:
        above = -math.inf if rule.above is None else rule.above
        below = math.inf if rule.below is None else rule.below
        return partial(_has_state_between, rule.state, above, below)
    return _is_restless if rule.gesture == "restless" else _has_hand_at_face


def _has_expression(label: str, face: Face) -> bool | None:
    """An expression is of the whole face."""
    if face.quality and (face.quality.eyes_hidden or face.quality.mouth_hidden):
        return None
    return face.expression.label == label if face.expression else None


def _has_state_between(state: str, above: float, below: float, face: Face) -> bool | None:
    value = face.states[state] if face.states else None
    return None if value is None else above < value < below


def _has_hand_at_face(face: Face) -> bool | None:
    """A hand may be why a face is unreadable. But on such a face, finding none says nothing."""
    if face.gesture and face.gesture.hand_at_face:
        return True
    return False if _is_readable(face) else None


def _is_restless(face: Face) -> bool | None:
    level = face.gesture.restless if face.gesture and _is_readable(face) else None
    return None if level is None else level >= RESTLESS_LEVEL


def _is_readable(face: Face) -> bool:
    return face.states is not None
