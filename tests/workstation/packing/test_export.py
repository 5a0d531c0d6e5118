import dataclasses
import itertools
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mien.analysis.anxiety.features import WINDOW_FEATURES
from mien.analysis.bundle import DEFAULT_BUNDLE, arrays_of, read_bundle, write_bundle
from mien.analysis.imaging.inference import Model
from mien.analysis.pipeline import Pipeline
from mien.common.errors import MienError
from mien_export.export import export
from mien_export.packing.compress import calibrated, make_model
from mien_export.packing.trained import SHIPPED, read_trained
from mien_export.recipes.recipe import read_recipe
from mien_export.report.model import Studies
from support import ROOT, json_lines, mien


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "mien_export", "export", "--dist", folder]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return folder


def assert_alerts(path, story):
    run = mien("run", "--bundle", path, "--source", story, "--fast")
    assert [event["event"] for event in json_lines(run.stdout)] == ["start", "end"]


def test_mien_runs_on_the_exported_bundle(dist, story):
    assert_alerts(dist / "default.mien", story)


def test_the_tiny_recipe_exports_with_no_data(workstation, tmp_path, story):
    workstation("export", "--recipe", "tiny", "--trained", SHIPPED)
    assert_alerts(tmp_path / "dist/tiny.mien", story)


def test_the_accurate_recipes_training_is_whole_and_current():
    """Its export is the default's with a third network, and takes minutes."""
    trained = read_trained(read_recipe("accurate")[1], "accurate", SHIPPED)
    assert (len(trained.weights), len(trained.cascade.scales)) == (3, WINDOW_FEATURES)


def test_the_shipped_bundle_is_what_export_gives(dist, bundle, trained):
    """Not byte for byte: k-means and calibration round differently on other processors."""
    fresh = read_bundle(dist / "default.mien")
    assert fresh.description.provenance == bundle.description.provenance
    assert fresh.description.figures == pytest.approx(bundle.description.figures, abs=0.01)
    for part in (lambda b: b.features.projection, lambda b: b.camera, lambda b: b.cascade):
        np.testing.assert_equal(arrays_of(part(fresh)), arrays_of(part(bundle)))
    assert fresh.classifier.model.search == bundle.classifier.model.search
    ours, theirs = (
        np.array(
            [[*read(crop).faces[0].expression.scores.values()] for crop in trained.faces.check]
        )
        for read in (Pipeline(fresh).read_crop, Pipeline(bundle).read_crop)
    )
    assert np.minimum(ours, theirs).sum(axis=1).mean() > 0.93


def test_the_networks_are_all_integer_and_each_step_shrinks_something(dist):
    for part in read_bundle(dist / "default.mien").features.parts:
        tensors = Model(part.tflite).interpreter.get_tensor_details()
        assert {tensor["dtype"] for tensor in tensors} <= {np.int8, np.int32}
    report = json.loads((dist / "report.json").read_text())
    sizes = [step["extractor_bytes"] + step["bank_bytes"] for step in report["steps"][1:]]
    assert all(after < 0.95 * before for before, after in itertools.pairwise(sizes))
    assert report["bytes_a_face"] <= 32
    assert "not run" in (dist / "report.html").read_text()
    assert DEFAULT_BUNDLE.stat().st_size <= 6e6
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 25e6


@pytest.mark.parametrize("kind", ["exact", "knn", "global"])
def test_every_kind_of_classifier_runs_from_a_bundle(recipe, trained, bundle, fer, tmp_path, kind):
    chosen = recipe.model_copy(
        update={"classifier": recipe.classifier.model_copy(update={"kind": kind})}
    )
    classifier, _ = calibrated(fer.labels, make_model(trained.bank, chosen), trained.validation)
    with (tmp_path / "a.mien").open("wb") as file:
        write_bundle(dataclasses.replace(bundle, classifier=classifier), file)
    read = Pipeline(tmp_path / "a.mien").read_crop
    found = [
        fer.labels.index(read(crop).faces[0].expression.label) for crop in fer.validation.crops
    ]
    assert np.mean(found == fer.validation.labels) > 0.75


@pytest.mark.parametrize("fault", ["blank calibration", "coarse bank"])
def test_a_bundle_past_the_budget_leaves_the_earlier_one(dist, tmp_path, fault):
    shutil.copytree(dist, tmp_path / "dist")
    _, recipe = read_recipe("tiny")
    trained = read_trained(recipe, "tiny", SHIPPED)
    if fault == "blank calibration":
        faces = dataclasses.replace(trained.faces, calibration=0 * trained.faces.calibration[:2])
        trained = dataclasses.replace(trained, faces=faces)
    else:
        coarse = recipe.bank.model_copy(update={"code_bytes": 1, "lists": 1})
        recipe = recipe.model_copy(update={"bank": coarse})
    with pytest.raises(MienError, match="disagrees with the float model"):
        export("default", recipe, trained, tmp_path / "dist", (None, tmp_path), Studies())
    for earlier in dist.iterdir():
        assert (tmp_path / "dist" / earlier.name).read_bytes() == earlier.read_bytes()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("networks.vgg.embedding = 128", "holds no training of the recipe mine"),
        ("bank.code_bytes = 7", "must divide features.dimensions"),
        ("bank.list = 9", "bank.list: unknown key; did you mean lists?"),
        ("networks.vgg.block = [[8]]", "networks.vgg.block: unknown key; did you mean blocks?"),
        ('networks.vgg.phases = [{ kind = "sparse", epochs = 1 }]', "give a sparsity"),
        ('features.parts = ["vg"]', "no 'vg'; there are"),
    ],
)
def test_a_wrong_recipe_gets_one_line(workstation, line, words):
    recipe = f'extends = "default"\n{line}'
    (logged,) = workstation("export", "--trained", SHIPPED, recipe=recipe, status=1).splitlines()
    assert words in logged


def test_recipes_that_extend_each_other_are_refused(workstation):
    assert "goes in a circle" in workstation("export", recipe='extends = "mine.toml"', status=1)


def test_a_damaged_training_is_named(workstation, trained, tmp_path):
    shutil.copytree(SHIPPED, tmp_path / "trained")
    (tmp_path / "trained" / trained.record.files["bank"]).write_bytes(b"cut")
    recipe = 'extends = "default"\nclassifier.cost = 2.0'
    assert "npz: missing or damaged" in workstation("export", recipe=recipe, status=1)
