"""One entry in a listing of terms."""

import re
from typing import Literal, NamedTuple

Use = Literal["open", "non-commercial", "unknown"]
# Bundles carry their terms as text, in mien's words or in those of their recipe.
_FORBIDS_COMMERCE = re.compile(
    r"non[\W_]*commercial|\bBY[\W_]NC\b|\b(no|not for) commercial"
    r"|\b(research|academic)( \w+){0,3} only",
    re.IGNORECASE,
)


class Item(NamedTuple):
    """`use` is "open" if nothing that mien knows of forbids commercial use."""

    name: str
    use: Use
    details: list[str]


def forbids_commerce(terms: str) -> bool:
    return _FORBIDS_COMMERCE.search(terms) is not None
