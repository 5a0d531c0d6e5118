"""The data set that a recipe names, read whole and checked before any training starts."""

import logging
from pathlib import Path

import numpy as np

from mien.analysis.expression.labels import EXPRESSIONS
from mien.analysis.imaging.crop import CropFormat
from mien.common.errors import MienError
from mien_export.datasets import affectnet, fer
from mien_export.datasets.faces import Dataset
from mien_export.datasets.folders import Splits, list_folders
from mien_export.datasets.listing import are_crops, capped, load_faces
from mien_export.datasets.table import table_in
from mien_export.recipes.data import DataRecipe

log = logging.getLogger(__name__)
MIN_FACES_A_CLASS = 5
MAX_LABELS = 255


def _root(recipe: DataRecipe, data: Path | None) -> Path:
    """The recipe's own path; or in DATA, the folder named after the data set; or DATA itself."""
    root = recipe.path or data
    if root is None:
        raise MienError("name the data's folder: add DATA=FOLDER")
    if not root.is_dir():
        raise MienError(f"{root}: no such folder; check DATA, and the recipe's data.path")
    name = {"fer+": "fer", "fer2013": "fer"}.get(recipe.kind, recipe.kind.rstrip("78"))
    named = [path for path in root.iterdir() if path.name.lower() == name and path.is_dir()]
    return named[0] if named and recipe.kind != "folder" else root


def _load(labels: tuple[str, ...], files: Splits, shape: CropFormat, recipe: DataRecipe) -> Dataset:
    if len(labels) > MAX_LABELS:
        raise MienError(f"{len(labels)} labels; a bundle takes at most {MAX_LABELS}")
    most = recipe.most_a_class or (affectnet.MOST_A_CLASS if "affectnet" in recipe.kind else None)
    cropped = recipe.kind != "folder" if recipe.cropped is None else recipe.cropped
    if recipe.kind == "folder" and recipe.cropped is None:
        cropped = are_crops(files[0])
        taken = "face crops" if cropped else "whole pictures, in which to find the face"
        log.info("taking the files for %s; data.cropped overrules that", taken)
    splits = (capped(files[0], most), *files[1:])
    return Dataset(labels, *(load_faces(split, len(labels), shape, cropped) for split in splits))


def _read(recipe: DataRecipe, root: Path, shape: CropFormat) -> Dataset:
    if recipe.kind == "folder":
        if (root / "ravdess").is_dir():
            raise MienError(f"{root}: ravdess is no label; name your faces' folder in data.path")
        return _load(*list_folders(root, tuple(recipe.labels or ())), shape, recipe)
    if recipe.kind in ("affectnet7", "affectnet8"):
        classes = int(recipe.kind[-1])
        return _load(EXPRESSIONS[:classes], affectnet.list_affectnet(root, classes), shape, recipe)
    plus = recipe.kind == "fer+"
    if pictures := table_in(root, fer.PICTURES):
        return fer.read_fer_plus(pictures) if plus else fer.read_fer2013(pictures)
    if not any(path.is_dir() for path in root.iterdir()):
        raise MienError(f"{root}: want {fer.PICTURES} in it, or a folder for each expression")
    labels = EXPRESSIONS if plus else fer.FER2013_LABELS
    listed = list_folders(root, labels, labels if plus else fer.FER2013_NUMBERS)
    return _load(*listed, CropFormat(), recipe)


def read_dataset(recipe: DataRecipe, data: Path | None, shape: CropFormat) -> Dataset:
    """Crops have the `shape` asked for, except FER's, which come in one only."""
    dataset = _read(recipe, root := _root(recipe, data), shape)
    counts = np.bincount(dataset.train.labels[dataset.train.agreed], minlength=len(dataset.labels))
    for label, count in zip(dataset.labels, counts, strict=True):
        if count < MIN_FACES_A_CLASS:
            raise MienError(
                f"{root}: the class {label} has {count} faces to train on;"
                f" want at least {MIN_FACES_A_CLASS}, and more for validation"
            )
    if len(np.unique(dataset.validation.labels)) < 2:
        raise MienError(f"{root}: want validation faces of at least two classes; add more files")
    return dataset
