"""Files sorted into one folder for each label, with or without folders for the splits above."""

import re
from collections import Counter
from pathlib import Path

from mien.analysis.expression.labels import index_among, spelling
from mien.capture.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, media_files_under
from mien.common.errors import MienError
from mien_export.datasets.listing import Listed, shuffled

Splits = tuple[list[Listed], list[Listed], list[Listed]]
HELD_BACK_ONE_IN = 7
_SPLIT_NAMES = (
    re.compile(r"(fer2013)?train(ing)?"),
    re.compile(r"(fer2013)?(val(id(ation)?)?|dev|publictest)"),
    re.compile(r"(fer2013)?(test(ing)?|privatetest)"),
)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if p.is_dir() and not p.name.startswith((".", "__")))


def _split_of(folder: Path) -> int | None:
    name = re.sub(r"[ _-]|set$", "", spelling(folder.name))
    return next((i for i, pattern in enumerate(_SPLIT_NAMES) if pattern.fullmatch(name)), None)


def _class_folders(root: Path) -> list[tuple[int, Path]]:
    """Each with the number of its split."""
    while len(inner := _subfolders(root)) == 1 and _subfolders(inner[0]):
        root = inner[0]  # as an archive unpacks
    splits = [(_split_of(folder), folder) for folder in _subfolders(root)]
    if not any(split == 0 for split, _ in splits):
        splits = [(0, root)]
    classes = []
    for split, parent in splits:
        if split is None:
            raise MienError(f"{parent}: beside a train folder, want only validation and test")
        media = IMAGE_SUFFIXES | VIDEO_SUFFIXES
        loose = sorted(p for p in parent.glob("[!.]*") if p.suffix.lower() in media and p.is_file())
        if loose:
            raise MienError(f"{loose[0]}: has no label; move it into a folder named after one")
        classes += [(split, folder) for folder in _subfolders(parent)]
    return classes


def _refuse(fault: str) -> None:
    raise MienError(fault)


def _held_back(files: list[Listed]) -> tuple[list[Listed], list[Listed]]:
    """The same share of every class, for validation. A clip's frames stay together."""
    seen: Counter[int] = Counter()
    kept: list[Listed] = []
    held: list[Listed] = []
    for file in shuffled(files):
        (held if seen[file.label] % HELD_BACK_ONE_IN == 1 else kept).append(file)
        seen[file.label] += 1
    return kept, held


def list_folders(
    root: Path, labels: tuple[str, ...] | None, numbers: tuple[str, ...] = ()
) -> tuple[tuple[str, ...], Splits]:
    """The labels, by default the folders' names, and each split's files.

    `numbers` are the labels that folders named 0, 1, 2… stand for.
    """
    classes = _class_folders(root)
    found = {spelling(folder.name): folder.name.strip() for split, folder in classes if split == 0}
    if len(found) < 2:
        raise MienError(f"{root}: want a folder for each label, at least two, with files in them")
    labels = labels or tuple(found[key] for key in sorted(found))
    by_number = {str(number): name for number, name in enumerate(numbers)}
    splits: Splits = ([], [], [])
    for split, folder in classes:
        label = index_among(labels, by_number.get(folder.name, folder.name))
        if label is None:
            raise MienError(f"{folder}: unknown label; the labels are {', '.join(labels)}")
        splits[split].extend(
            Listed(Path(p), label) for p in media_files_under(str(folder), _refuse)
        )
    train, validation, test = splits
    return labels, (train, validation, test) if validation else (*_held_back(train), test)
