"""A kit: one file that Python runs to install or update mien on a board, with no network."""

import hashlib
import json
import logging
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from mien import __version__
from mien.deploy.board.bootstrap import Manifest
from mien.deploy.host.wheelhouse import download_wheels, own_wheel, package_files, zipped
from mien.deploy.layout import KIT_BUNDLE, KIT_MANIFEST

log = logging.getLogger(__name__)
_MAIN = b"from mien.deploy.board.bootstrap import main\n\nmain()\n"


def build_kit(pythons: Iterable[str], machine: str, bundle: bytes | None = None) -> bytes:
    wheels: dict[str, dict[str, bytes]] = {}
    with tempfile.TemporaryDirectory(prefix="mien-") as folder:
        for python in pythons:
            log.info("fetching the %s wheels for Python %s", machine, python)
            paths = download_wheels(python, machine, Path(folder, python))
            wheels[python] = {path.name: path.read_bytes() for path in paths}
    return pack_kit(package_files(), wheels, machine, bundle)


def pack_kit(
    package: Mapping[str, bytes],
    wheels: Mapping[str, Mapping[str, bytes]],
    machine: str,
    bundle: bytes | None = None,
) -> bytes:
    own_name, own_content = own_wheel(package)
    members = {"__main__.py": _MAIN, f"wheels/{own_name}": own_content}
    members |= {name: content for name, content in package.items() if name.endswith(".py")}
    members |= {f"wheels/{n}": content for each in wheels.values() for n, content in each.items()}
    if bundle:
        members[KIT_BUNDLE] = bundle
    digest = hashlib.sha256()
    for content in members.values():
        digest.update(content)
    names = {python: [own_name, *each] for python, each in wheels.items()}
    manifest = Manifest(f"{__version__}-{digest.hexdigest()[:12]}", machine, names)
    return zipped(members | {KIT_MANIFEST: json.dumps(manifest._asdict(), indent=2).encode()})
