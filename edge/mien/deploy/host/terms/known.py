"""The terms of each file in mien's package. A data file that is not named here is unknown."""

import hashlib
from collections.abc import Mapping
from pathlib import PurePosixPath

from mien.deploy.host.terms.bundles import SAMPLE_MEMBER, BundleTerms
from mien.deploy.host.terms.items import Item

BUNDLE = "mien/data/default.mien"
SAMPLE = "mien/data/sample.mp4"
MIGRATIONS = "mien/learning/migrations.json"
NO_MIGRATIONS = b"[]\n"
NON_COMMERCIAL = "Research and other non-commercial use only (CC BY-NC-SA 4.0)."
# What each is made from.
_LEARNT = {
    SAMPLE: "An average of RAVDESS's actors.",
    MIGRATIONS: "Fitted on FER2013 and FairFace, between mien's own networks.",
    "mien/analysis/face/reference.json": "Measured on RAVDESS.",
    "mien/analysis/face/quality.tflite": "Trained on FER2013, RAVDESS and FairFace.",
    "mien/analysis/face/eyes.tflite": "Trained on FER2013, RAVDESS and FairFace.",
    "mien/analysis/face/appearance.npz": "Fitted on RAVDESS and FairFace.",
}
_FOLDERS_BY_OTHERS = {
    "mien/analysis/face/models/": "Google's MediaPipe models, under Apache 2.0.",
    "mien/analysis/face/palm.tflite": "Google's palm detector, resized, under Apache 2.0.",
    "mien/web/static/vendor/": "uPlot, under the MIT licence.",
}
_CODE_SUFFIXES = {".py", ".typed", ".js", ".css", ".html", ".jinja", ".svg"}
_CODE_SUFFIXES |= {".toml", ".yaml", ".service", ".sh"}


def package_items(files: Mapping[str, bytes]) -> list[Item]:
    """`files` has the content of each, by its path in a wheel."""
    items = [Item("mien's code", "open", ["Apache 2.0."])]
    for folder, terms in _FOLDERS_BY_OTHERS.items():
        if any(name.startswith(folder) for name in files):
            items.append(Item(folder, "open", [terms]))
    items += [_data_item(name, files) for name in files if _is_data(name, files[name])]
    return items


def _is_data(name: str, content: bytes) -> bool:
    is_code = PurePosixPath(name).suffix in _CODE_SUFFIXES or ".dist-info/" in name
    is_by_others = name.startswith(tuple(_FOLDERS_BY_OTHERS))
    is_empty = (name, content) == (MIGRATIONS, NO_MIGRATIONS)
    return not (is_code or is_by_others or is_empty)


def _data_item(name: str, files: Mapping[str, bytes]) -> Item:
    if name == BUNDLE:
        return BundleTerms.read(files[name]).as_item(name)
    if name == SAMPLE and BUNDLE in files:
        bundle = BundleTerms.read(files[BUNDLE])
        if bundle.sha256.get(SAMPLE_MEMBER) == hashlib.sha256(files[name]).hexdigest():
            return Item(name, bundle.use, ["The bundle's own, under its terms."])
    if name in _LEARNT:
        return Item(name, "non-commercial", [_LEARNT[name], NON_COMMERCIAL])
    return Item(name, "unknown", ["This mien does not know the file."])
