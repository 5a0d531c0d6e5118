"""Files sorted into one folder for each label, with or without folders for the splits above."""

import re
from collections.abc import Sequence
from pathlib import Path

from mien.analysis.expression.labels import index_among, spelling
from mien.capture.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, media_files_under
from mien.common.errors import MienError
from mien_export.datasets.listing import Listed, Splits, numbered_in_their_class

HELD_BACK_ONE_IN = 7
_SPLIT_NAMES = {
    "train": re.compile(r"(fer2013)?train(ing)?"),
    "validation": re.compile(r"(fer2013)?(val(id(ation)?)?|dev|publictest)"),
    "test": re.compile(r"(fer2013)?(test(ing)?|privatetest)"),
}


def _subfolders(folder: Path) -> list[Path]:
    visible = (path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    return sorted(path for path in visible if path.is_dir())


def _unwrapped(root: Path) -> Path:
    """An unpacked archive often has one folder around everything."""
    inner = _subfolders(root)
    if len(inner) == 1 and _subfolders(inner[0]):
        return _unwrapped(inner[0])
    return root


def _split_of(folder: Path) -> str | None:
    name = re.sub(r"[ _-]|set$", "", spelling(folder.name))
    return next((split for split, names in _SPLIT_NAMES.items() if names.fullmatch(name)), None)


def _class_folders_in(parent: Path) -> list[Path]:
    for path in sorted(parent.glob("[!.]*")):
        if path.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES and path.is_file():
            raise MienError(f"{path}: has no label; move it into a folder named after one")
    return _subfolders(parent)


def _class_folders(root: Path) -> dict[str, list[Path]]:
    """For each split. With no folder for training, everything is for training."""
    by_split: dict[str, list[Path]] = {split: [] for split in _SPLIT_NAMES}
    splits = {folder: _split_of(folder) for folder in _subfolders(root)}
    if "train" not in splits.values():
        splits = {root: "train"}
    for folder, split in splits.items():
        if split is None:
            raise MienError(f"{folder}: beside a train folder, want only validation and test")
        by_split[split] += _class_folders_in(folder)
    return by_split


def _refuse(fault: str) -> None:
    raise MienError(fault)


def _files_in(folders: list[Path], labels: tuple[str, ...], numbers: Sequence[str]) -> list[Listed]:
    name_of_number = {str(number): name for number, name in enumerate(numbers)}
    files = []
    for folder in folders:
        label = index_among(labels, name_of_number.get(folder.name, folder.name))
        if label is None:
            raise MienError(f"{folder}: unknown label; the labels are {', '.join(labels)}")
        files += [Listed(Path(path), label) for path in media_files_under(str(folder), _refuse)]
    return files


def _with_some_held_back(splits: Splits) -> Splits:
    """The same share of every class, for validation. A clip's frames stay together."""
    train = []
    validation = []
    for number, file in numbered_in_their_class(splits.train):
        if number % HELD_BACK_ONE_IN == 1:  # so that a class's only file is trained on
            validation.append(file)
        else:
            train.append(file)
    return Splits(train, validation, splits.test)


def list_folders(
    root: Path, labels: Sequence[str] | None, numbers: Sequence[str] = ()
) -> tuple[tuple[str, ...], Splits]:
    """The labels, by default the folders' names, and each split's files.

    `numbers` are the labels that folders named 0, 1, 2… stand for.
    """
    folders = _class_folders(_unwrapped(root))
    names = {spelling(folder.name): folder.name.strip() for folder in folders["train"]}
    if len(names) < 2:
        raise MienError(f"{root}: want a folder for each label, at least two, with files in them")
    labels = tuple(labels or (names[key] for key in sorted(names)))
    splits = Splits(**{split: _files_in(folders[split], labels, numbers) for split in folders})
    return labels, splits if splits.validation else _with_some_held_back(splits)
