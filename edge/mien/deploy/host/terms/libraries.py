"""The licences of the libraries that come with mien, as each of them states its own."""

from collections.abc import Iterable
from contextlib import suppress
from email import message_from_string
from email.message import Message
from importlib.metadata import PackageNotFoundError, distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mien.deploy.host.terms.items import Item

# These wheels hold more than their metadata says.
_BUILT_INTO = {
    "av": "with FFmpeg under the LGPL, and x264 and x265 under the GPL",
    "opencv-python-headless": "with FFmpeg under the LGPL",
    "pi-heif": "with libheif and libde265 under the LGPL",
}
_CLASSIFIER = "License :: "


def _licence_in(metadata: Message) -> str:
    classifiers = [
        line.rpartition(" :: ")[2]
        for line in metadata.get_all("Classifier", [])
        if line.startswith(_CLASSIFIER)
    ]
    first_line, _, _ = metadata.get("License", "").strip().partition("\n")
    stated = metadata.get("License-Expression") or ", ".join(classifiers) or first_line
    return stated or "not stated in its metadata"


def _line_for(metadata: Message) -> str:
    name = canonicalize_name(metadata["Name"])
    line = f"{name}: {_licence_in(metadata)}"
    return f"{line}, {_BUILT_INTO[name]}" if name in _BUILT_INTO else line


def libraries_item(metadata_texts: Iterable[str]) -> Item:
    lines = {_line_for(message_from_string(text)) for text in metadata_texts}
    return Item("libraries", "open", sorted(lines))


def installed_metadata() -> list[str]:
    """Of all that the plain install of mien depends on."""
    texts: dict[str, str] = {}
    waiting = list(distribution("mien").requires or [])
    while waiting:
        requirement = Requirement(waiting.pop())
        name = canonicalize_name(requirement.name)
        applies = requirement.marker is None or requirement.marker.evaluate({"extra": ""})
        if applies and name not in texts:
            with suppress(PackageNotFoundError):  # what is not installed has no terms to keep
                library = distribution(name)
                texts[name] = library.read_text("METADATA") or library.read_text("PKG-INFO") or ""
                waiting += library.requires or []
    return list(filter(None, texts.values()))
