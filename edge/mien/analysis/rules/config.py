"""A `[[rules]]` entry of the config file. docs/rules.md describes each key."""

import difflib
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, model_validator

from mien.analysis.records.observation import STATE_NAMES
from mien.common.strict_toml import IN_ANY_CASE, Section

MAX_NAME_LENGTH = 32
# Faces are measured four times a second, so anything shorter would be a single frame.
SHORTEST_S = 0.5
LONGEST_S = 24 * 3600
_KINDS = ("expression", "state", "gesture")


def _name(name: str) -> str:
    if not re.fullmatch(rf"[a-z0-9_]{{1,{MAX_NAME_LENGTH}}}", name):
        raise ValueError(f"want 1 to {MAX_NAME_LENGTH} of a-z, 0-9 and _, such as eyes_closed")
    return name


def _state(name: str) -> str:
    if name in STATE_NAMES:
        return name
    if close := difflib.get_close_matches(name, STATE_NAMES, n=1, cutoff=0.75):
        raise ValueError(f"no such state; did you mean {close[0]}?")
    raise ValueError(f"no such state; want one of {', '.join(STATE_NAMES)}")


def _level(level: float) -> float:
    if not -1 < level < 1:
        raise ValueError("want a number between -1 and 1, where 0 is the average resting face")
    return level


def _seconds(seconds: float) -> float:
    if not SHORTEST_S <= seconds <= LONGEST_S:
        raise ValueError(f"want {SHORTEST_S} to {LONGEST_S} seconds")
    return seconds


_Level = Annotated[float, AfterValidator(_level)]


class Rule(Section):
    name: Annotated[str, IN_ANY_CASE, AfterValidator(_name)]
    expression: str | None = None
    state: Annotated[str, IN_ANY_CASE, AfterValidator(_state)] | None = None
    above: _Level | None = None
    below: _Level | None = None
    gesture: Annotated[Literal["hand_at_face", "restless"], IN_ANY_CASE] | None = None
    for_s: Annotated[float, AfterValidator(_seconds)]

    @model_validator(mode="after")
    def _has_one_condition(self) -> "Rule":
        kinds = [kind for kind in _KINDS if getattr(self, kind) is not None]
        if not kinds:
            raise ValueError("nothing to look for; add expression, state or gesture")
        if len(kinds) > 1:
            raise ValueError(f"has both {kinds[0]} and {kinds[1]}; make a rule of each")
        return self

    @model_validator(mode="after")
    def _has_levels_for_a_state(self) -> "Rule":
        has_level = self.above is not None or self.below is not None
        if self.state and not has_level:
            raise ValueError("a state needs a level; add above or below, from -1 to 1")
        if has_level and not self.state:
            raise ValueError("above and below are for a state; remove them")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("no value is within both above and below; make a rule of each")
        return self
