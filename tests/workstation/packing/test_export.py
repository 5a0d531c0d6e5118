import dataclasses
import io
import itertools
import json
import shutil
import subprocess
import sys
import zipfile
from operator import attrgetter

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import released
from mien.analysis.bundle import DEFAULT_BUNDLE, arrays_of, read_bundle, write_bundle
from mien.analysis.pipeline import Pipeline
from mien.common.errors import MienError
from mien_export.export import export
from mien_export.packing.compress import calibrated, make_model
from mien_export.packing.parts import final_networks
from mien_export.packing.trained import SHIPPED, read_trained, records_in
from mien_export.recipes.recipe import read_recipe
from mien_export.report.compile import ForTheReport
from support import ROOT, json_lines, mien


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "mien_export", "export", "--dist", folder]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return folder


def scores_of(bundle, crops):
    """(crops, labels), through the device's code. A crop that it cannot read scores nothing."""
    pipeline = Pipeline(bundle)
    scores = np.zeros((len(crops), len(pipeline.bundle.classifier.labels)))
    for row, crop in zip(scores, crops, strict=True):
        for face in pipeline.read_crop(crop).faces:
            if face.expression:
                row[:] = list(face.expression.scores.values())
    return scores


def assert_alerts(path, story):
    run = mien("run", "--bundle", path, "--source", story, "--fast")
    assert [event["event"] for event in json_lines(run.stdout)] == ["start", "end"]


def test_mien_runs_on_the_exported_bundle(dist, story):
    assert_alerts(dist / "default.mien", story)


def test_the_tiny_recipe_exports_with_no_data(workstation, tmp_path, story):
    workstation("export", "--recipe", "tiny", "--trained", SHIPPED)
    assert_alerts(tmp_path / "dist/tiny.mien", story)


@pytest.mark.parametrize("name", ["tiny", "default", "accurate", "fer2013"])
def test_each_shipped_training_is_whole_and_current(name):
    _, recipe = read_recipe(name)
    trained = read_trained(recipe, name, SHIPPED)
    assert trained.record.recipe == recipe.training_identity()
    for network in final_networks(recipe, trained.weights):
        assert network.load().classifier.out_features == len(trained.record.labels)


def test_the_shipped_trainings_are_small_and_hold_nothing_unused():
    used = {name for record in records_in(SHIPPED).values() for name in record.files.values()}
    assert {path.name for path in SHIPPED.glob("*.npz")} == used
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 25e6
    assert DEFAULT_BUNDLE.stat().st_size <= 6e6


def test_the_shipped_bundle_is_what_export_gives(dist, bundle, trained):
    """Not byte for byte: k-means and calibration round differently on other processors."""
    fresh = read_bundle(dist / "default.mien")
    assert fresh.description.provenance == bundle.description.provenance
    assert fresh.description.figures == pytest.approx(bundle.description.figures, abs=0.01)
    for part_of in map(attrgetter, ("features.projection", "camera", "cascade")):
        np.testing.assert_equal(arrays_of(part_of(fresh)), arrays_of(part_of(bundle)))
    assert fresh.classifier.model.search == bundle.classifier.model.search
    crops = trained.faces.check
    overlaps = np.minimum(scores_of(fresh, crops), scores_of(bundle, crops)).sum(axis=1)
    assert overlaps.mean() > 0.93


def test_the_networks_are_all_integer(dist):
    for part in read_bundle(dist / "default.mien").features.parts:
        tensors = Interpreter(model_content=part.tflite).get_tensor_details()
        assert {tensor["dtype"] for tensor in tensors} <= {np.int8, np.int32}


def test_the_report_shows_what_each_step_shrinks(dist):
    report = json.loads((dist / "report.json").read_text())
    steps = {step["name"]: step for step in report["steps"]}
    assert list(steps) == ["dense", "DSD", "pruned", "distilled", "int8", "PQ"]
    for before, after in itertools.pairwise(["DSD", "pruned", "distilled", "int8"]):
        assert steps[after]["extractor_bytes"] < 0.95 * steps[before]["extractor_bytes"]
    assert steps["PQ"]["bank_bytes"] < 0.05 * steps["int8"]["bank_bytes"]
    assert report["bytes_a_face"] <= 32
    page = (dist / "report.html").read_text()
    assert "What distillation gained" in page
    assert "not run" in page


@pytest.mark.parametrize("kind", ["exact", "knn", "global"])
def test_every_kind_of_classifier_runs_from_a_bundle(recipe, trained, bundle, fer, tmp_path, kind):
    of_that_kind = recipe.classifier.model_copy(update={"kind": kind})
    chosen = recipe.model_copy(update={"classifier": of_that_kind})
    classifier, _ = calibrated(fer.labels, make_model(trained.bank, chosen), trained.validation)
    with (tmp_path / "a.mien").open("wb") as file:
        write_bundle(dataclasses.replace(bundle, classifier=classifier), file)
    found = scores_of(tmp_path / "a.mien", fer.validation.crops).argmax(axis=1)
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
        export("default", recipe, trained, tmp_path / "dist", ForTheReport(tmp_path))
    for earlier in dist.iterdir():
        assert (tmp_path / "dist" / earlier.name).read_bytes() == earlier.read_bytes()


def test_a_damaged_training_is_named(workstation, trained, tmp_path):
    shutil.copytree(SHIPPED, tmp_path / "trained")
    (tmp_path / "trained" / trained.record.files["bank"]).write_bytes(b"cut")
    recipe = 'extends = "default"\nclassifier.cost = 2.0'
    assert "npz: missing or damaged" in workstation("export", recipe=recipe, status=1)


def test_a_training_that_the_first_release_wrote_still_exports(workstation, tmp_path, story):
    """It has no distillation, though the recipe that it was made from now asks for one."""
    command = ["git", "archive", "--format=zip", f"{released.COMMIT}:export/trained"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path / "trained")
    assert "an earlier mien trained this" in workstation("export", "--recipe", "tiny")
    bundle = read_bundle(tmp_path / "dist/tiny.mien")
    assert bundle.features.parts[0].view.standardize_by == "crop"
    assert bundle.description.figures["validation_accuracy"] > 0.86
    assert_alerts(tmp_path / "dist/tiny.mien", story)
