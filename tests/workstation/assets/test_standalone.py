"""From data that has nothing of FER or RAVDESS in it to a mien that holds nothing of them."""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from mien.deploy.host.kit import pack_kit
from mien.deploy.host.own_wheel import package_files
from mien.deploy.host.standalone import standalone
from mien.deploy.host.terms.known import package_items
from support import assert_refused, data_folder, json_lines, mien

RECIPE = """extends = "default"
data = { kind = "folder", cropped = false, terms = "PEDFE: CC0. Pointing'04: any use" }
face_models = { resting = "Calm", sample = "tense", effort = 0.01 }
ravdess.use = false
bovw = { words = [30, 20], step_px = 4 }
features.parts = ["bovw"]
budget.min_score_overlap = 0.5
"""
SELF_TEST = "from mien.deploy.board.self_test import self_test; print(self_test(None))"


@pytest.fixture
def faces(tmp_path):
    """Pointing'04's people, who are at rest, and PEDFE's clips of fear and anger."""
    sources = {
        "neutral": [*data_folder().glob("pointing04/*[+-][01]*[+-][01]*.jpg")],
        "tense": [*data_folder().glob("pedfe/*_[pr]?_*.mp4")],
    }
    for label, files in sources.items():
        (tmp_path / "faces" / label).mkdir(parents=True)
        for file in files:
            (tmp_path / "faces" / label / file.name).symlink_to(file)
    return tmp_path / "faces"


def hashes_within(content):
    """Of a file, and of all that is zipped into it, at any depth."""
    yield hashlib.sha256(content).digest()
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from hashes_within(archive.read(name))


def test_a_standalone_mien_from_ones_own_faces(workstation, faces, story, tmp_path):
    workstation("train", "--data", faces, recipe=RECIPE)
    workstation("export")
    bundle = tmp_path / "dist/mine.mien"
    assert "the bundle has its own" in workstation("eval", "--bundle", bundle, status=1)
    made = mien("kit", "--standalone", "--bundle", bundle, "--wheel", tmp_path / "wheels")
    assert made.returncode == 0, made.stderr
    (wheel,) = (tmp_path / "wheels").iterdir()
    whole = package_files()
    kit = tmp_path / "kit.pyz"
    package = standalone(whole, bundle.read_bytes())
    kit.write_bytes(pack_kit(package, {"3.11": {}}, "aarch64", bundle.read_bytes()))

    bound = [item.name for item in package_items(whole) if item.use != "open"]
    forbidden = {hashlib.sha256(whole[name]).digest() for name in bound}
    assert len(forbidden) >= 6
    for product in (bundle, wheel, kit):
        assert forbidden.isdisjoint(hashes_within(product.read_bytes()))
        listing = mien("terms", product).stdout
        assert "PEDFE: CC0" in listing
        assert "finds no non-commercial terms" in listing

    site = tmp_path / "site"
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-index", f"--target={site}"]
    subprocess.run([sys.executable, *install, wheel], check=True)
    (info,) = site.glob("mien-*+standalone.*.dist-info")
    assert "BY-NC" not in (info / "METADATA").read_text(encoding="utf-8")
    assert "BY-NC" not in (info / "licenses/NOTICE.md").read_text(encoding="utf-8")
    installed = {"env": os.environ | {"PYTHONPATH": str(site)}, "cwd": tmp_path}
    assert "finds no non-commercial terms" in mien("terms", **installed).stdout
    tested = subprocess.run([sys.executable, "-c", SELF_TEST], capture_output=True, **installed)
    assert tested.stdout.startswith(b"mine, "), tested.stderr
    results = json_lines(mien("analyze", story, **installed).stdout)
    (face,) = results[-1]["faces"]
    assert [*face["expression"]["scores"]] == ["neutral", "tense"]
    assert results == json_lines(mien("analyze", "--bundle", bundle, story).stdout)
    (tmp_path / "default.mien").write_bytes(whole["mien/data/default.mien"])
    refusal = mien("run", "--bundle", "default.mien", "--source", story, **installed)
    assert_refused(refusal, "needs mien's built-in face models")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            '"Calm"',
            '"bored"',
            "face_models.resting: no label 'bored'; the labels are neutral, tense",
        ),
        ('"tense"', '"neutral"', "face_models.sample: want another label than the resting one"),
        ("ravdess.use = false", "", "set ravdess.use = false"),
        ("effort", 'path = "faces", effort', "terms: missing"),
    ],
)
def test_a_wrong_recipe_is_named(workstation, faces, old, new, words):
    assert words in workstation("train", "--data", faces, recipe=RECIPE.replace(old, new), status=1)


def test_too_few_faces_are_refused(workstation, faces):
    shutil.rmtree(faces / "tense")
    (faces / "tense").mkdir()
    for photo in sorted((faces / "neutral").iterdir())[:12]:
        photo.rename(faces / "tense" / photo.name)
    assert "want 150" in workstation("train", "--data", faces, recipe=RECIPE, status=1)
