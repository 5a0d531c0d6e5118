"""Working in a folder that is a service's, under sudo."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def as_owner_of(folder: Path) -> Iterator[None]:
    """The service must be able to read what is written, and root should not write in its folder."""
    if sys.platform == "win32" or os.geteuid() != 0:
        yield
        return
    owner = folder.stat()
    group_id = os.getegid()
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group_id)
