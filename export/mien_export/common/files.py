"""Writing several files so that a failure leaves all of the old ones."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from mien.common.files import PUBLIC, replacing


def write_together(folder: Path, contents: Mapping[str, bytes]) -> None:
    """All are written aside first, and then take their places in the order given."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        # The stack unwinds from the last to the first.
        for name, content in reversed(list(contents.items())):
            drafts.enter_context(replacing(folder / name, PUBLIC)).write(content)
