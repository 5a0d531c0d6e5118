"""The whole chain, on a small part of the real data."""

import json
import re
import subprocess
import sys

import pytest
import timm
import torch
import torchvision

from mien.analysis.bundle import read_bundle
from mien_export.packing.trained import records_in
from support import ROOT, json_lines, mien

# It knows next to nothing, so the labels do most of the teaching.
SMALL_TEACHER = """[distillation]
use = true
blends_a_face = 1
labels_share = 0.95
features_weight = 0.1
[distillation.teachers]
dino.use = false
coarse_dino.use = false
convnext = { model = "test_convnext", weights = "teacher.pth", size_px = 64, epochs = 1 }
"""
# From the shipped VGG, so that a few seconds of training leave figures far above chance.
EVERY_STAGE = """extends = "default"
bovw = { words = [30, 20], step_px = 4 }
features.parts = ["vgg", "bovw"]
budget.min_score_overlap = 0.5
# The default's biases suit a cascade that has seen sixteen actors, and this one sees four.
[cascade]
rooms = 1
particles = 3
iterations = 2
steepness = 1.0
bias = 0.0
stranger_bias = 0.0
[distillation.students.vgg]
learning_rate = 0.003
phases = [{ kind = "channels", epochs = 1, sparsity = 0.3 }]
[networks.vgg]
start_from = "default"
learning_rate = 0.002
batch_size = 64
phases = [
    { kind = "sparse", epochs = 1, sparsity = 0.2 },
    { kind = "dense", epochs = 1 },
    { kind = "channels", epochs = 1, sparsity = 0.3 },
]
"""
WITHOUT_ALERTS = """extends = "default"
data.kind = "folder"
ravdess.use = false
bovw = { words = [30, 20], step_px = 4 }
features.parts = ["vgg"]
budget.min_score_overlap = 0.5
[distillation.students.vgg]
phases = [{ kind = "channels", epochs = 1, sparsity = 0.4 }]
[networks.vgg]
blocks = [[16], [16], [16], [16]]
embedding = 64
batch_size = 32
phases = [
    { kind = "dense", epochs = 2 },
    { kind = "sparse", epochs = 1, sparsity = "scan" },
    { kind = "dense", epochs = 2 },
    { kind = "channels", epochs = 2, sparsity = 0.4, restart = 0.5 },
]
"""
TWO = {"<b>$x$": ("happiness", 60), "plain": ("neutral", 60)}


@pytest.fixture
def small_teacher(tmp_path):
    torch.manual_seed(0)
    torch.save(timm.create_model("test_convnext").state_dict(), tmp_path / "teacher.pth")
    return SMALL_TEACHER


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_train_then_export_then_eval(workstation, data, tmp_path, story, capsys, small_teacher):
    (tmp_path / "trained").mkdir()
    (tmp_path / "trained/notes.json").write_text("mine")
    logged = workstation("train", "--data", data, recipe=EVERY_STAGE + small_teacher)
    assert "convnext: epoch 1 of 1" in logged
    assert "vgg: epoch 3 of 3, channels" in logged
    assert "vgg: distilling" in logged
    assert "epoch" not in workstation("train", "--data", data)
    assert (tmp_path / "trained/notes.json").read_text() == "mine"

    workstation("export")
    path = tmp_path / "dist/mine.mien"
    without_data = path.read_bytes()
    workstation("tables", "--data", data)
    workstation("compare", "--data", data, "--bundle", path)
    workstation("export", "--data", data)
    assert path.read_bytes() == without_data
    report = json.loads((tmp_path / "dist/report.json").read_text())
    steps = {step["name"]: step for step in report["steps"]}
    assert list(steps) == ["dense", "DSD", "pruned", "distilled", "int8", "PQ"]
    for step in steps.values():
        assert step["accuracies"]["validation"] > 0.7
    assert "backlight" in steps["pruned"]["under_conditions"]
    assert "backlight" in steps["distilled"]["under_conditions"]
    assert "another training" not in (tmp_path / "dist/report.html").read_text()
    methods = report["tables"]["fer+"]["methods"]
    del methods["bovw + global SVM"]  # fifty words alone do no better than chance
    assert len(methods) == 9
    for cell in methods.values():
        assert cell["plain"]["validation"] > 0.65
    aucs = [r["figures"]["AUC against all"] for r in report["comparison"]["rivals"].values()]
    assert max(aucs) > 0.6  # on four actors, some rivals do no better than chance
    assert "FairFace" in read_bundle(path).description.terms
    assert "actors 1, 2, 3, 4;" in read_bundle(path).description.provenance[-1]
    assert json_lines(mien("analyze", "--bundle", path, story).stdout)[-1]["faces"][0]["anxiety"]

    capsys.readouterr()
    workstation("eval", "--data", data, "--bundle", path, "--parts", "crops camera face anxiety")
    figures = json.loads(capsys.readouterr().out)
    alerts = figures["alerts, RAVDESS reels, by actor"]["normal"]["alert during the fear"]
    alerted, reels = map(int, re.search(r"(\d+) of (\d+)", alerts).groups())
    assert reels == 5
    assert alerted >= 1  # these reels have only two clips of fear, barely enough for an alert
    assert figures["anxiety, RAVDESS clips, by actor"]["AUC against all"] > 0.75


def test_distillation_that_would_take_days_is_refused_at_once(workstation, data, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    recipe = 'extends = "default"\nravdess.use = false'
    logged = workstation("train", "--data", data, recipe=recipe, status=1)
    assert "days without one; set distillation.use = false" in logged
    assert "epoch" not in logged


def test_a_fine_tune_starts_from_the_shipped_network(workstation, data, tmp_path):
    recipe = """extends = "fer2013"
        ravdess.use = false
        features.parts = ["vgg"]
        networks.vgg = { learning_rate = 1e-4, phases = [{ kind = "dense", epochs = 1 }] }"""
    workstation("train", "--data", data, recipe=recipe)
    record = records_in(tmp_path / "trained")["mine"]
    assert record.networks["vgg"].history.accuracies[0] > 0.5
    assert "RAVDESS" not in record.terms


def test_an_outside_resnet_by_the_docs(workstation, data, sorted_faces, tmp_path, story):
    docs = (ROOT / "docs/recipes.md").read_text()
    recipe = re.search(r"## Your own network.*?```toml\n(.*?)```", docs, re.DOTALL)[1]
    torch.manual_seed(0)
    torch.save(torchvision.models.resnet18(num_classes=3).state_dict(), tmp_path / "resnet18.pth")
    sorted_faces({"Bored": ("neutral", 30), "delighted": ("happiness", 30), "cross": ("anger", 30)})
    workstation("train", "--data", data, recipe=recipe.replace("224", "64"))
    workstation("export")
    path = tmp_path / "dist/mine.mien"
    bundle = read_bundle(path)
    assert "FER" not in bundle.description.terms
    assert "RAVDESS" in bundle.description.terms
    # To random weights every stranger looks tense, so mien would put off learning a baseline.
    run = mien("analyze", "--bundle", path, "--baseline", "0-10", story)
    (face,) = json_lines(run.stdout)[-1]["faces"]
    assert [*face["expression"]["scores"]] == ["bored", "delighted", "cross"]
    assert face["anxiety"]["score"] is not None


def test_two_processes_train_a_bundle_without_alerts(
    workstation, sorted_faces, tmp_path, story, small_teacher
):
    (tmp_path / "mine.toml").write_text(WITHOUT_ALERTS + small_teacher)
    options = [f"--{name}={tmp_path / name}" for name in ("trained", "cache")]
    options += [f"--recipe={tmp_path / 'mine.toml'}", f"--data={sorted_faces(TWO)}"]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    run = subprocess.run(
        [*launch, "-m", "mien_export", "train", *options], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("vgg: epoch 7 of 7") == 1
    assert run.stderr.count("vgg: epoch 1 of 1") == 1
    workstation("export")
    assert "<b>$x$" not in (tmp_path / "dist/report.html").read_text()
    run = mien("run", "--bundle", tmp_path / "dist/mine.mien", "--source", story, "--fast")
    assert (run.returncode, run.stdout) == (0, "")
    assert "raises no alerts" in run.stderr


def test_an_interrupted_training_leaves_the_earlier_one(
    workstation, sorted_faces, tmp_path, monkeypatch
):
    faces = sorted_faces(TWO)
    recipe = WITHOUT_ALERTS.replace('parts = ["vgg"]', 'parts = ["bovw"]')
    workstation("train", "--data", faces, recipe=recipe)
    before = contents(tmp_path / "trained")

    def interrupt_while_writing(_):
        if any((tmp_path / "trained").glob(".bank*")):
            raise KeyboardInterrupt

    with monkeypatch.context() as patches:
        patches.setattr("os.fsync", interrupt_while_writing)
        workstation("train", "--data", faces, recipe="seed = 1\n" + recipe, status=130)
    assert contents(tmp_path / "trained") == before
    workstation("train", "--data", faces)
    after = contents(tmp_path / "trained")
    assert len(after) == len(before)
    assert after != before


@pytest.mark.parametrize(
    ("network", "words"),
    [
        ('model = "no.such:thing"\nweights = "mine.toml"', "network mine: cannot be built"),
        ('model = "torchvision.models:resnet18"\nweights = "lost.pth"', "lost.pth: no such file"),
        ('model = "torchvision.models:resnet18"\nweights = "mine.toml"', "holds no weights"),
    ],
)
def test_a_wrong_network_is_named_before_any_is_trained(workstation, sorted_faces, network, words):
    recipe = "seed = 7\n" + WITHOUT_ALERTS.replace('parts = ["vgg"]', 'parts = ["vgg", "mine"]')
    recipe += f'[networks.mine]\narchitecture = "own"\ninput = {{}}\nterms = "MIT"\n{network}'
    logged = workstation("train", "--data", sorted_faces(TWO), recipe=recipe, status=1)
    assert words in logged
    assert "epoch" not in logged


def test_make_passes_a_folders_name_on_as_text(tmp_path):
    odd = tmp_path / 'it\'s $(HOME) `pwd` "here"'
    run = subprocess.run(["make", "train", f"DATA={odd}"], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode != 0
    assert f"mien: {odd}: no such folder" in run.stderr
