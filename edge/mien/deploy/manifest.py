"""What a kit holds, and which boards it is for. Standard library only.

A kit is a zip that Python can run:

__main__.py, mien/   the code that installs it: see board/bootstrap.py
wheels/              mien and its libraries, for each version of Python
bundle.mien          only if the user chose a bundle
kit.json             the manifest
"""

import json
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from mien.common.errors import MienError
from mien.common.limits import MAX_KIT_BYTES

KIT_MANIFEST = "kit.json"
KIT_BUNDLE = "bundle.mien"
KIT_WHEELS = "wheels"

# A kit's wheels need no newer system libraries than JetPack 6, the oldest supported system, has.
OLDEST_GLIBC = (2, 35)
OLDEST_LIBSTDCXX = "GLIBCXX_3.4.30"

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError)


class Manifest(NamedTuple):
    """`wheels` names the wheels for each version of Python.

    Add no field. The mien that is to be replaced reads this first, and refuses an unknown key.
    """

    id: str
    machine: str
    wheels: dict[str, list[str]]

    def as_json(self) -> bytes:
        return json.dumps(self._asdict(), indent=2).encode()


def read_manifest(kit: Path) -> Manifest:
    """Checks every byte of the kit."""
    try:
        with zipfile.ZipFile(kit) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_KIT_BYTES:
                raise MienError(f"larger than {MAX_KIT_BYTES >> 30} GB")
            if damaged := archive.testzip():
                raise MienError(f"{damaged} has a wrong checksum")
            return Manifest(**json.loads(archive.read(KIT_MANIFEST)))
    except OSError as error:
        raise MienError(f"{kit}: {error.strerror}") from error
    except (MienError, *_DAMAGE) as error:
        raise MienError(f"{kit}: not a kit, or a damaged one ({error}); copy it again") from error
