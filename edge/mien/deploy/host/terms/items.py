"""One entry in a listing of terms."""

import re
from typing import Literal, NamedTuple

Use = Literal["open", "non-commercial", "unknown"]
_NOT_FOR_GAIN = "(research | academic | education | evaluation | personal [ ] use)"
# Bundles carry their terms as text, in mien's words or in those of their recipe. A wrong "open"
# does more harm than a wrong refusal, which names its line.
_FORBIDS_COMMERCE = re.compile(
    rf"""
    non [\W_]* (commercial | profit)
    | \b (CC|BY) [\W_]* NC \b
    # The rest within one clause:
    | \b (no | not | never | cannot | \w+n\Wt | prohibit\w* | forbid\w*) \b [^.;,]* commercial
    | commercial [^.;,]* \b (not | prohibited | forbidden | excluded) \b
    | \b {_NOT_FOR_GAIN} [^.;]* \b only \b
    | \b (only | solely | exclusively | limited | restricted) \b [^.;,]* \b {_NOT_FOR_GAIN}
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Item(NamedTuple):
    """`use` is "open" if nothing that mien knows of forbids commercial use."""

    name: str
    use: Use
    details: list[str]


def forbids_commerce(terms: str) -> bool:
    return _FORBIDS_COMMERCE.search(terms) is not None
