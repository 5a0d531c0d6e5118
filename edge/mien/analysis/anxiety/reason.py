"""Saying in plain words what raised a score."""

import numpy as np

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.windows import (
    EXPRESSION,
    HEAD_MOTION,
    STATE_SHIFTS,
    STATE_SPREADS,
    WINDOW_FEATURES,
)
from mien.analysis.records.observation import STATE_NAMES
from mien.common.arrays import Floats

MAX_SIGNS = 3
# Of the strongest sign's effect. A weaker one may be noise.
MIN_SHARE = 0.2
MIN_LOGIT = 0.1
_MORE_AND_LESS = {
    "lip_open": ("mouth open", "mouth shut"),
    "lip_stretch": ("lips stretched", "lips narrowed"),
    "lip_pout": ("lips pushed out", "lips pressed"),
    "lip_corner_up": ("mouth corners up", "mouth corners down"),
    "eye_open": ("eyes wide", "eyes narrowed"),
    "gaze_side": ("looking aside", "looking aside"),
    "gaze_up": ("looking up", "looking down"),
    "brow_raise": ("brows raised", "brows lowered"),
    "brow_tighten": ("brows drawn together", "brows apart"),
    "brow_inner_up": ("inner brows up", "inner brows down"),
}


def _spreads(first: str, last: str) -> slice:
    start = STATE_SPREADS.start
    return slice(start + STATE_NAMES.index(first), start + STATE_NAMES.index(last) + 1)


_SIGNS: list[tuple[slice, tuple[str, str]]] = [
    *(
        (slice(STATE_SHIFTS.start + i, STATE_SHIFTS.start + i + 1), _MORE_AND_LESS[name])
        for i, name in enumerate(STATE_NAMES)
    ),
    (_spreads("lip_open", "lip_corner_up"), ("mouth restless", "mouth held still")),
    (_spreads("eye_open", "gaze_up"), ("eyes darting", "eyes fixed")),
    (_spreads("brow_raise", "brow_inner_up"), ("brows restless", "brows held still")),
    (HEAD_MOTION, ("head restless", "head held still")),
    (EXPRESSION, ("expression tense", "expression tense")),
]
_WITHOUT_EACH_SIGN = np.ones((len(_SIGNS), WINDOW_FEATURES), np.float32)
for _row, (_features, _) in zip(_WITHOUT_EACH_SIGN, _SIGNS, strict=True):
    _row[_features] = 0


def explain(cascade: Cascade, window: Floats, covered: bool, gestures: dict[str, float]) -> str:
    """The signs whose return to calm, one at a time, would lower the score most.

    `gestures` gives the logit that each has added. Those are small, and are named after the rest.
    """
    logits = cascade.last_logits(np.vstack([window, window * _WITHOUT_EACH_SIGN]), covered)
    drops = logits[0] - logits[1:]
    ranked = np.argsort(-drops)[:MAX_SIGNS]
    chosen = [
        _SIGNS[i] for i in ranked if i == ranked[0] or drops[i] > MIN_SHARE * abs(drops.max())
    ]
    signs = [more if window[part].sum() > 0 else less for part, (more, less) in chosen]
    return ", ".join(signs + [name for name, logit in gestures.items() if logit >= MIN_LOGIT])
