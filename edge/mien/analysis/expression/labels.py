"""The names of classes, however people spell them."""

import unicodedata

EXPRESSIONS = (
    *("neutral", "happiness", "surprise", "sadness"),
    *("anger", "disgust", "fear", "contempt"),
)
_SYNONYMS = {
    **{"calm": "neutral", "happy": "happiness", "joy": "happiness", "surprised": "surprise"},
    **{"sad": "sadness", "angry": "anger", "disgusted": "disgust", "fearful": "fear"},
}


def spelling(name: str) -> str:
    """Whatever its letter case, and however a file system stores its accents."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def expression_named(name: str) -> str | None:
    plain = _SYNONYMS.get(spelling(name), spelling(name))
    return plain if plain in EXPRESSIONS else None


def index_among(labels: tuple[str, ...], name: str) -> int | None:
    """The label that is spelt like `name`, or else the first that names the same expression."""
    for key in (spelling, expression_named):
        if key(name) and key(name) in (keys := [key(label) for label in labels]):
            return keys.index(key(name))
    return None
