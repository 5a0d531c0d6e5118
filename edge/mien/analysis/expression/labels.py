"""The names of classes, however people spell them."""

import unicodedata

EXPRESSIONS = (
    "neutral",
    "happiness",
    "surprise",
    "sadness",
    "anger",
    "disgust",
    "fear",
    "contempt",
)
_SYNONYMS = {
    "calm": "neutral",
    "happy": "happiness",
    "joy": "happiness",
    "surprised": "surprise",
    "sad": "sadness",
    "angry": "anger",
    "disgusted": "disgust",
    "fearful": "fear",
}


def spelling(name: str) -> str:
    """One spelling for a name, whatever its letter case and however its accents are stored."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def expression_named(name: str) -> str | None:
    """The one of EXPRESSIONS that `name` means, if any."""
    spelt = spelling(name)
    expression = _SYNONYMS.get(spelt, spelt)
    return expression if expression in EXPRESSIONS else None


def index_among(labels: tuple[str, ...], name: str) -> int | None:
    """The index of the label spelt like `name`, or else of the first for the same expression."""
    spellings = [spelling(label) for label in labels]
    if spelling(name) in spellings:
        return spellings.index(spelling(name))
    expressions = [expression_named(label) for label in labels]
    expression = expression_named(name)
    if expression is not None and expression in expressions:
        return expressions.index(expression)
    return None
