import bz2
import logging
import sys

import cv2
import pytest

from mien_export.cli import main
from mien_export.datasets.fer import read_fer_plus
from mien_export.datasets.ravdess import read_ravdess
from mien_export.datasets.table import table_in
from mien_export.packing.trained import SHIPPED, read_trained
from mien_export.recipes.recipe import read_recipe
from support import data_folder


@pytest.fixture(scope="session")
def recipe():
    return read_recipe("default")[1]


@pytest.fixture(scope="session")
def trained(recipe):
    return read_trained(recipe, "default", SHIPPED)


def has_rare_majority(votes_row):
    """Disgust and contempt are so rare that a thirtieth of them would be too few to train on."""
    cells = votes_row.split(b",")
    disgust_votes, contempt_votes = int(cells[7]), int(cells[9])
    return max(disgust_votes, contempt_votes) > 5


def write_a_thirtieth_of_fer(whole, folder):
    source = table_in(whole, "fer2013.csv")
    opener = bz2.open if source.suffix == ".bz2" else open
    with opener(source, "rb") as file:
        pictures = file.readlines()
    votes = (whole / "fer2013new.csv").read_bytes().splitlines(keepends=True)
    rare = [line for line in range(1, len(votes)) if has_rare_majority(votes[line])]
    chosen = sorted({*range(0, len(votes), 30), *rare[::2]})
    for name, rows in (("fer2013.csv", pictures), ("fer2013new.csv", votes)):
        (folder / name).write_bytes(b"".join(rows[line] for line in chosen))


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A thirtieth of FER, 15 clips each of five actors, and FairFace's first 40 photos."""
    folder = tmp_path_factory.mktemp("it's $mall")
    for name in ("fer", "ravdess", "fairface"):
        (folder / name).mkdir()
    write_a_thirtieth_of_fer(data_folder() / "fer", folder / "fer")
    for clip in read_ravdess(data_folder() / "ravdess"):
        is_first_take = clip.path.stem.endswith(f"-01-01-{clip.actor:02}")
        if clip.actor in (1, 2, 3, 4, 17) and is_first_take:
            (folder / "ravdess" / clip.path.name).symlink_to(clip.path)
    header_and_rows = (data_folder() / "fairface/labels.csv").read_text().splitlines()[:41]
    (folder / "fairface/labels.csv").write_text("\n".join(header_and_rows))
    for name in (f"{number}.jpg" for number in range(1, 41)):
        (folder / "fairface" / name).symlink_to(data_folder() / "fairface" / name)
    return folder


@pytest.fixture(scope="session")
def fer(data):
    return read_fer_plus(data / "fer/fer2013.csv")


@pytest.fixture
def sorted_faces(fer, tmp_path):
    """Writes FER faces into class folders: {folder: (FER+ label, count)}."""

    def write(folders):
        faces = fer.train.with_majority()
        used = dict.fromkeys(fer.labels, 0)
        for folder, (label, count) in folders.items():
            (tmp_path / "faces" / folder).mkdir(parents=True)
            unused = faces.crops[faces.labels == fer.labels.index(label)][used[label] :]
            for crop in unused[:count]:
                used[label] += 1
                cv2.imwrite(str(tmp_path / "faces" / folder / f"{used[label]}.png"), crop)
        return tmp_path / "faces"

    return write


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def workstation(tmp_path, cache, monkeypatch, caplog):
    """Runs a command in this process, since importing torch takes long. Returns what it logged."""
    monkeypatch.setattr("mien_export.cli.log_to_stderr", lambda *_: None)

    def run(command, *options, recipe=None, status=0):
        if recipe:
            (tmp_path / "mine.toml").write_text(recipe)
        places = {
            "recipe": tmp_path / "mine.toml",
            "trained": tmp_path / "trained",
            "dist": tmp_path / "dist",
            "cache": cache,
        }
        arguments = [command, *(f"--{name}={path}" for name, path in places.items()), *options]
        monkeypatch.setattr(sys, "argv", ["mien_export", *map(str, arguments)])
        caplog.clear()
        with caplog.at_level(logging.INFO, "mien_export"):
            assert main() == status, caplog.text
        return "\n".join(r.getMessage() for r in caplog.records if r.name.startswith("mien"))

    return run
