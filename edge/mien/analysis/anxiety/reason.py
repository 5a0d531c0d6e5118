"""Saying in plain words what raised a score."""

from typing import NamedTuple

import numpy as np

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.features import (
    EXPRESSION,
    HEAD_MOTION,
    STATE_SHIFTS,
    STATE_SPREADS,
    WINDOW_FEATURES,
)
from mien.analysis.records.observation import (
    BROW_STATES,
    EYE_STATES,
    LIP_STATES,
    STATE_NAMES,
    Obstruction,
)
from mien.common.arrays import Floats

MAX_SIGNS = 3
# Of the strongest sign's effect. A weaker one may be noise.
MIN_SHARE = 0.05
MIN_GESTURE_LOGIT = 0.1
_LEAST_EFFECT = 1e-6


class _Sign(NamedTuple):
    """Some of a window's features, and the words for more of them than usual, and for less."""

    features: slice
    more: str
    less: str


def _shift(state: str) -> slice:
    index = STATE_SHIFTS.start + STATE_NAMES.index(state)
    return slice(index, index + 1)


def _spreads(states: tuple[str, ...]) -> slice:
    start = STATE_SPREADS.start + STATE_NAMES.index(states[0])
    return slice(start, start + len(states))


_SIGNS = (
    _Sign(_shift("lip_open"), "mouth open", "mouth shut"),
    _Sign(_shift("lip_stretch"), "lips stretched", "lips narrowed"),
    _Sign(_shift("lip_pout"), "lips pushed out", "lips pressed"),
    _Sign(_shift("lip_corner_up"), "mouth corners up", "mouth corners down"),
    _Sign(_shift("eye_open"), "eyes wide", "eyes narrowed"),
    _Sign(_shift("gaze_side"), "looking aside", "looking aside"),
    _Sign(_shift("gaze_up"), "looking up", "looking down"),
    _Sign(_shift("brow_raise"), "brows raised", "brows lowered"),
    _Sign(_shift("brow_tighten"), "brows drawn together", "brows apart"),
    _Sign(_shift("brow_inner_up"), "inner brows up", "inner brows down"),
    _Sign(_spreads(LIP_STATES), "mouth restless", "mouth held still"),
    _Sign(_spreads(EYE_STATES), "eyes darting", "eyes fixed"),
    _Sign(_spreads(BROW_STATES), "brows restless", "brows held still"),
    _Sign(HEAD_MOTION, "head restless", "head held still"),
    _Sign(EXPRESSION, "expression tense", "expression tense"),
)


def _masks() -> Floats:
    """Row 0 keeps every feature. Each further row sets one sign back to calm."""
    masks = np.ones((1 + len(_SIGNS), WINDOW_FEATURES), np.float32)
    for row, sign in enumerate(_SIGNS, start=1):
        masks[row, sign.features] = 0
    return masks


_MASKS = _masks()


def signs_in(
    cascade: Cascade,
    standardized: Floats,
    obstruction: Obstruction | None,
    gesture_logits: dict[str, float],
) -> dict[str, float]:
    """The signs whose return to calm would lower the score most, then the gestures.

    Each has its share of their effect.
    """
    logits = cascade.last_logits(standardized * _MASKS, obstruction)
    effects = logits[0] - logits[1:]
    strongest, *others = np.argsort(-effects)[:MAX_SIGNS]
    least_effect = MIN_SHARE * abs(effects[strongest])
    named = [strongest, *(index for index in others if effects[index] > least_effect)]

    by_words = {}
    for index in named:
        sign = _SIGNS[index]
        words = sign.more if standardized[sign.features].sum() >= 0 else sign.less
        by_words[words] = max(float(effects[index]), _LEAST_EFFECT)
    for words, logit in gesture_logits.items():
        if logit >= MIN_GESTURE_LOGIT:
            by_words[words] = logit
    total = sum(by_words.values())
    return {words: round(effect / total, 2) for words, effect in by_words.items()}
