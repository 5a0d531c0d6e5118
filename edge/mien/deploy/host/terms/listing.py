"""The items of a bundle, a wheel, a kit or the running installation."""

import io
import zipfile
import zlib
from pathlib import Path

from mien.common.errors import MienError
from mien.common.limits import MAX_KIT_BYTES
from mien.deploy import layout
from mien.deploy.host.own_wheel import package_files
from mien.deploy.host.terms.bundles import BundleTerms
from mien.deploy.host.terms.items import Item
from mien.deploy.host.terms.known import NON_COMMERCIAL, package_items
from mien.deploy.host.terms.libraries import installed_metadata, libraries_item
from mien.deploy.host.wheelhouse import metadata_of
from mien.deploy.manifest import KIT_BUNDLE, KIT_MANIFEST, KIT_WHEELS

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)
_BUILT_IN_FACE_MODELS = Item(
    "mien's built-in face models",
    "non-commercial",
    ["The bundle has none of its own, so it cannot run without them.", NON_COMMERCIAL],
)


def installation_items() -> list[Item]:
    """On a board, with the bundle that was installed beside mien."""
    items = package_items(package_files())
    if layout.CURRENT_BUNDLE.is_file() and not layout.CURRENT_BUNDLE.is_symlink():
        items += file_items(layout.CURRENT_BUNDLE)
    return [*items, libraries_item(installed_metadata())]


def file_items(path: Path) -> list[Item]:
    """The kind of file is told by its content."""
    try:
        files = _members_of(path)
        if KIT_MANIFEST in files:
            return _kit_items(files)
        if "mien/__init__.py" in files:
            return package_items(files)
        bundle = BundleTerms.read(path.read_bytes())
    except _DAMAGE as error:
        raise MienError(f"{path}: want a bundle, a kit or mien's wheel, undamaged") from error
    needed = [] if bundle.has_face_models else [_BUILT_IN_FACE_MODELS]
    return [bundle.as_item(str(path)), *needed]


def _members_of(file: Path | io.BytesIO) -> dict[str, bytes]:
    with zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > MAX_KIT_BYTES:
            raise ValueError("larger than any kit")
        return {entry.filename: archive.read(entry) for entry in entries}


def _kit_items(files: dict[str, bytes]) -> list[Item]:
    wheels = [name for name in files if name.startswith(f"{KIT_WHEELS}/")]
    (own,) = (name for name in wheels if name.startswith(f"{KIT_WHEELS}/mien-"))
    items = package_items(_members_of(io.BytesIO(files[own])))
    if KIT_BUNDLE in files:
        items.append(BundleTerms.read(files[KIT_BUNDLE]).as_item(KIT_BUNDLE))
    libraries = (metadata_of(io.BytesIO(files[name])) for name in wheels if name != own)
    return [*items, libraries_item(libraries)]
