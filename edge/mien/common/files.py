"""Writing a file so that a crash or a power cut leaves the old one or the new one, never a part.

Most of what mien writes is personal data, so only its owner can read it. For anything else, pass
`mode=PUBLIC`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PRIVATE = 0o600
PUBLIC = 0o644
PRIVATE_FOLDER = 0o700
# What a power cut or a broken download leaves, where a file was never written.
BLOCK_OF_ZEROS = bytes(4096)


def make_private_folder(folder: Path) -> None:
    """A folder that exists already keeps its permissions: the user may have chosen them."""
    folder.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)


def sync_folder(folder: Path) -> None:
    """A new, renamed or removed name is on the disk only after this."""
    # Windows and some network disks cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path, mode: int = PRIVATE) -> Iterator[BinaryIO]:
    """Yields a draft, which takes the place of `path` if the block ends without an error."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_if_changed(path: Path, content: bytes, mode: int = PRIVATE) -> bool:
    """Returns whether it wrote. Missing folders are made."""
    if path.is_file() and path.read_bytes() == content:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, mode) as file:
        file.write(content)
    return True


def remove_drafts(folder: Path, name_pattern: str) -> None:
    """Remove those that a crash left behind. Only for files that no other process writes."""
    for draft in folder.glob(f".{name_pattern}.*.part"):
        with suppress(OSError):
            draft.unlink()
