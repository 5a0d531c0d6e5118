"""Writing a recording's folder of results, so that it is whole or not there. Any process may."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mien.common.files import PRIVATE, make_private_folder
from mien.study.names import DRAFTS, OUTDATED, RECORD, is_annotated_name


@contextmanager
def drafting(place: Path) -> Iterator[Path]:
    """A folder to fill. It takes its `place` if the block ends without an error."""
    root = place.parent
    make_private_folder(root / DRAFTS)
    # It has a name of its own, since a worker that was given up for dead may still be writing.
    draft = Path(tempfile.mkdtemp(dir=root / DRAFTS))
    yield draft
    for file in draft.iterdir():
        file.chmod(PRIVATE)
    set_aside = root / OUTDATED / place.name
    if set_aside.exists() and not place.exists():
        set_aside.rename(place)
    if place.exists():
        _replace_result(place, draft)
    else:
        draft.rename(place)


def _replace_result(place: Path, draft: Path) -> None:
    """File by file, since the user may keep notes there.

    The record goes first and comes last, so a folder that has one is whole.
    """
    (place / RECORD).unlink(missing_ok=True)
    for file in place.iterdir():
        if is_annotated_name(file.name):
            file.unlink()
    for file in sorted(draft.iterdir(), key=lambda file: file.name == RECORD):
        file.replace(place / file.name)
