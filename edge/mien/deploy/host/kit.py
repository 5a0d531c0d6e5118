"""Making a kit: one file that Python runs to install or update mien on a board, with no network."""

import hashlib
import logging
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from mien import __version__
from mien.deploy.host.own_wheel import own_wheel, package_files, zipped
from mien.deploy.host.wheelhouse import download_wheels
from mien.deploy.manifest import KIT_BUNDLE, KIT_MANIFEST, KIT_WHEELS, Manifest

log = logging.getLogger(__name__)

# The content of each file, by its name.
Files = Mapping[str, bytes]
_MAIN = b"from mien.deploy.board.bootstrap import main\n\nmain()\n"


def build_kit(
    pythons: Iterable[str], machine: str, bundle: bytes | None = None, package: Files | None = None
) -> bytes:
    """A kit of the `package`, or else of the mien that is running. pip fetches the libraries."""
    wheels_by_python = {}
    with tempfile.TemporaryDirectory(prefix="mien-") as folder:
        for python in pythons:
            log.info("fetching the %s wheels for Python %s", machine, python)
            paths = download_wheels(python, machine, Path(folder, python))
            wheels_by_python[python] = {path.name: path.read_bytes() for path in paths}
    return pack_kit(package or package_files(), wheels_by_python, machine, bundle)


def pack_kit(
    package: Files, wheels_by_python: Mapping[str, Files], machine: str, bundle: bytes | None = None
) -> bytes:
    """A wheel that serves several versions of Python is stored once."""
    own_name, own_content = own_wheel(package)
    members = {"__main__.py": _MAIN, f"{KIT_WHEELS}/{own_name}": own_content}
    members |= {name: content for name, content in package.items() if name.endswith(".py")}
    for wheels in wheels_by_python.values():
        members |= {f"{KIT_WHEELS}/{name}": content for name, content in wheels.items()}
    if bundle:
        members[KIT_BUNDLE] = bundle
    manifest = Manifest(
        id=f"{__version__}-{_short_hash(members)}",
        machine=machine,
        wheels={python: [own_name, *wheels] for python, wheels in wheels_by_python.items()},
    )
    members[KIT_MANIFEST] = manifest.as_json()
    return zipped(members)


def _short_hash(files: Files) -> str:
    digest = hashlib.sha256()
    for content in files.values():
        digest.update(content)
    return digest.hexdigest()[:12]
