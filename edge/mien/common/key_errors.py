"""Turning what pydantic says of a settings file into one line: the key, and how to mend it."""

import difflib
from typing import get_args, get_origin

from pydantic import BaseModel, ValidationError

# The sections that lead to a key, and then its name.
_KeyPath = tuple[str, ...]
# The same, with the index of each entry of a list on the way.
_Location = tuple[int | str, ...]
_CLOSE_SPELLING = 0.75
_REMEDIES = {
    "missing": "missing; add it",
    "string_type": "want text in quotes",
    "list_type": "want a list in square brackets, or [] for none",
    "bool_type": "want true or false, without quotes",
    "int_type": "want a whole number, without quotes",
    "float_type": "want a number, without quotes",
}


def explain_key_error(error: ValidationError, model: type[BaseModel]) -> str:
    """Never repeats the value, which may be a password."""
    faults = error.errors()
    # A misspelt key is also a missing one, and the spelling is the better clue.
    unknown_keys = [fault for fault in faults if fault["type"] == "extra_forbidden"]
    fault = (unknown_keys or faults)[0]
    path = tuple(part for part in fault["loc"] if isinstance(part, str))
    key = _written(fault["loc"])
    if unknown_keys:
        remedy = f"unknown key; {_hint_for_unknown(path, model)}"
    elif fault["type"] == "model_type":
        remedy = f"want a section, written {_heading(fault['loc'])}"
    elif fault["type"] == "list_type" and isinstance(fault["input"], dict):
        remedy = f"want a list; write each entry under [[{'.'.join(path)}]], in double brackets"
    elif fault["type"] in _REMEDIES:
        remedy = _REMEDIES[fault["type"]]
    else:
        remedy = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return f"{key}: {remedy}" if key else remedy


def _written(location: _Location) -> str:
    """Such as cameras[2].source. People count a list's entries from 1."""
    parts = [f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location]
    return "".join(parts).removeprefix(".")


def _heading(location: _Location) -> str:
    heading = f"[{'.'.join(part for part in location if isinstance(part, str))}]"
    is_in_list = any(isinstance(part, int) for part in location[-1:])
    return f"[{heading}]" if is_in_list else heading


def _hint_for_unknown(unknown: _KeyPath, model: type[BaseModel]) -> str:
    known = _known_keys(model, unknown)
    siblings = [key[-1] for key in known if key[:-1] == unknown[:-1]]
    if close := difflib.get_close_matches(unknown[-1], siblings, n=1, cutoff=_CLOSE_SPELLING):
        return f"did you mean {close[0]}?"
    for *section, name in known:
        if name == unknown[-1]:
            place = f"under [{'.'.join(section)}]" if section else "at the top of the file"
            return f"put {name} {place}"
    return f"the keys here are {', '.join(siblings)}"


def _known_keys(
    model: type[BaseModel], unknown: _KeyPath, section: _KeyPath = ()
) -> list[_KeyPath]:
    keys = []
    for name, field in model.model_fields.items():
        key = (*section, name)
        keys.append(key)
        if get_origin(field.annotation) is dict:
            # The user names these sections, so take the name that the unknown key has there.
            given_name = unknown[len(key)] if len(unknown) > len(key) else "NAME"
            key = (*key, given_name)
        for kind in (field.annotation, *get_args(field.annotation)):
            if get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel):
                keys += _known_keys(kind, unknown, key)
    return keys
