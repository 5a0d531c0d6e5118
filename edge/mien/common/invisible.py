"""Characters that nobody sees, and that text pasted from a web page or a chat brings along."""

import re
import unicodedata

INVISIBLE = re.compile(
    r"""
      [\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]   # spaces other than the plain one
    | [\u0085\u2028\u2029]                            # line breaks other than the plain ones
    | [\u00ad\u034f\u180e\u200b\u2060-\u2064\ufeff]   # the soft hyphen, and marks of no width
    | [\u115f\u1160\u3164\uffa0\ufffc]                # fillers
    | [\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]  # marks of the writing's direction
    | (?<![^\x00-\x7f]) [\u200c\u200d\ufe0e\ufe0f]    # joiners, except in emoji and other scripts
    """,
    re.VERBOSE,
)


def describe_character(character: str) -> str:
    name = unicodedata.name(character, "control").lower()
    return f"the invisible character U+{ord(character):04X} ({name})"
