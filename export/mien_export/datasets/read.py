"""The data set that a recipe names, read whole and checked before any training starts."""

import logging
from pathlib import Path

import numpy as np

from mien.analysis.expression.labels import EXPRESSIONS
from mien.analysis.imaging.crop import CropFormat
from mien.common.errors import MienError
from mien_export.datasets import affectnet, fer
from mien_export.datasets.faces import Dataset
from mien_export.datasets.folders import list_folders
from mien_export.datasets.listing import Loader, Splits, are_crops, capped
from mien_export.datasets.table import table_in
from mien_export.recipes.data import MAX_LABELS, DataRecipe

log = logging.getLogger(__name__)
MIN_FACES_A_CLASS = 5
_FOLDER_IN_DATA = {
    "fer+": "fer",
    "fer2013": "fer",
    "affectnet7": "affectnet",
    "affectnet8": "affectnet",
}


def data_root(recipe: DataRecipe, data: Path | None) -> Path:
    """The recipe's own path, or else DATA; or in that, the folder named after the data set."""
    root = recipe.path or data
    if root is None:
        raise MienError("name the data's folder: add DATA=FOLDER")
    if not root.is_dir():
        raise MienError(f"{root}: no such folder; check DATA, and the recipe's data.path")
    name = _FOLDER_IN_DATA.get(recipe.kind)
    named = (path for path in root.iterdir() if path.name.lower() == name and path.is_dir())
    return next(named, root)


def _load(
    labels: tuple[str, ...], files: Splits, loader: Loader, most_a_class: int | None
) -> Dataset:
    return Dataset(
        labels,
        train=loader.load(capped(files.train, most_a_class)),
        validation=loader.load(files.validation),
        test=loader.load(files.test),
    )


def _read_own_folder(recipe: DataRecipe, root: Path, crop_format: CropFormat) -> Dataset:
    if (root / "ravdess").is_dir():
        raise MienError(f"{root}: ravdess is no label; name your faces' folder in data.path")
    labels, files = list_folders(root, recipe.labels)
    if len(labels) > MAX_LABELS:
        raise MienError(f"{len(labels)} labels; a bundle takes at most {MAX_LABELS}")
    cropped = recipe.cropped
    if cropped is None:
        cropped = are_crops(files.train)
        taken_for = "face crops" if cropped else "whole pictures, in which to find the face"
        log.info("taking the files for %s; data.cropped overrules that", taken_for)
    return _load(labels, files, Loader(len(labels), crop_format, cropped), recipe.most_a_class)


def _read_affectnet(recipe: DataRecipe, root: Path, crop_format: CropFormat) -> Dataset:
    classes = 7 if recipe.kind == "affectnet7" else 8
    files = affectnet.list_affectnet(root, classes)
    loader = Loader(
        classes,
        crop_format,
        cropped=recipe.cropped is not False,
        damaged_share=affectnet.DAMAGED_SHARE,
    )
    most_a_class = recipe.most_a_class or affectnet.MOST_A_CLASS
    return _load(EXPRESSIONS[:classes], files, loader, most_a_class)


def _read_fer(recipe: DataRecipe, root: Path) -> Dataset:
    is_plus = recipe.kind == "fer+"
    pictures = table_in(root, fer.PICTURES)
    if pictures:
        return fer.read_fer_plus(pictures) if is_plus else fer.read_fer2013(pictures)
    if not any(path.is_dir() for path in root.iterdir()):
        raise MienError(f"{root}: want {fer.PICTURES} in it, or a folder for each expression")
    if is_plus:
        labels, files = list_folders(root, EXPRESSIONS, numbers=EXPRESSIONS)
    else:
        labels, files = list_folders(root, fer.FER2013_LABELS, numbers=fer.FER2013_NUMBERS)
    loader = Loader(len(labels), CropFormat(), cropped=recipe.cropped is not False)
    return _load(labels, files, loader, recipe.most_a_class)


def _check_enough_faces(dataset: Dataset, root: Path) -> None:
    train = dataset.train
    counts = np.bincount(train.labels[train.agreed], minlength=len(dataset.labels))
    for label, count in zip(dataset.labels, counts, strict=True):
        if count < MIN_FACES_A_CLASS:
            raise MienError(
                f"{root}: the class {label} has {count} faces to train on;"
                f" want at least {MIN_FACES_A_CLASS}, and more for validation"
            )
    if len(np.unique(dataset.validation.labels)) < 2:
        raise MienError(f"{root}: want validation faces of at least two classes; add more files")


def read_dataset(recipe: DataRecipe, data: Path | None, crop_format: CropFormat) -> Dataset:
    """Crops have the format asked for, except FER's, which come in one only."""
    root = data_root(recipe, data)
    match recipe.kind:
        case "folder":
            dataset = _read_own_folder(recipe, root, crop_format)
        case "affectnet7" | "affectnet8":
            dataset = _read_affectnet(recipe, root, crop_format)
        case "fer+" | "fer2013":
            dataset = _read_fer(recipe, root)
    _check_enough_faces(dataset, root)
    return dataset
