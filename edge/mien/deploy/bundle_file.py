"""A bundle on its way to a device."""

from pathlib import Path


def checked_bundle(path: Path) -> bytes:
    """The file's content. Raises MienError unless mien can use it."""
    # This loads LiteRT and OpenCV, which a card with the built-in bundle does without.
    from mien.analysis.bundle import read_bundle

    read_bundle(path)
    return path.read_bytes()
