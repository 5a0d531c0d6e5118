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
    """The label that is spelt like `name`, or else the first that names the same expression."""
    for reduce in (spelling, expression_named):
        wanted = reduce(name)
        reduced_labels = [reduce(label) for label in labels]
        if wanted and wanted in reduced_labels:
            return reduced_labels.index(wanted)
    return None
