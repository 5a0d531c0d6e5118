"""The paper's networks at a sixteenth of their width, from files laid out like MatConvNet's."""

import json

import numpy as np
import pytest
import torch
from scipy.io import savemat
from scipy.signal import correlate

from mien.analysis.bundle import read_bundle
from mien.analysis.expression.bank import WholeBank
from mien.common.errors import MienError
from mien_export.networks.build import build_network
from mien_export.networks.vgg import ResponseNorm
from mien_export.packing.prune import channel_masks, why_not_prunable
from mien_export.packing.trained import read_trained
from mien_export.recipes.recipe import read_recipe

# (name, kernel's side, outputs at full width)
VGG_F = [("conv1", 11, 64), ("conv2", 5, 256), *((f"conv{i}", 3, 256) for i in (3, 4, 5))]
VGG_F += [("fc6", 6, 4096), ("fc7", 1, 4096), ("fc8", 1, 1000)]
VGG_FACE = [
    (f"conv{block}_{index + 1}", 3, min(32 << block, 512))
    for block, count in enumerate((2, 2, 3, 3, 3), start=1)
    for index in range(count)
]
VGG_FACE += [("fc6", 7, 4096), ("fc7", 1, 4096), ("fc8", 1, 2622)]


def cells(*items):
    row = np.empty((1, len(items)), object)
    for index, item in enumerate(items):
        row[0, index] = item
    return row


def write_mat(path, convolutions):
    rng = np.random.default_rng(0)
    layers = []
    kernels = {}
    channels = 3
    for name, side, outputs in convolutions:
        shape = (side, side, channels, outputs // 16)
        channels = shape[-1]
        gain = (2 / np.prod(shape[:3])) ** 0.5
        if not layers:  # it reads grey levels, whose deviation is about this
            gain /= 60
        kernels[name] = (gain * rng.normal(size=shape)).astype(np.float32)
        weights = cells(kernels[name], np.full((channels, 1), 0.01, np.float32))
        layers += [
            {"name": name, "type": "conv", "weights": weights},
            {"name": "relu", "type": "relu"},
        ]
        if name in ("conv1", "conv2"):
            layers.append({"name": f"norm{name[-1]}", "type": "lrn", "param": [5, 1, 2e-5, 0.75]})
    savemat(
        path, {"layers": cells(*layers), "meta": {"normalization": {"imageSize": [224, 224, 3]}}}
    )
    return kernels


@pytest.fixture
def shrunk(tmp_path):
    """The paper's recipe, narrow and short, and VGG-f's kernels."""
    kernels = write_mat(tmp_path / "f.mat", VGG_F)
    write_mat(tmp_path / "face.mat", VGG_FACE)
    phases = """batch_size = 16
        phases = [{kind = "dense", epochs = 1}, {kind = "sparse", epochs = 1, sparsity = %s}]"""
    text = f"""extends = "paper"
        data.kind = "folder"
        ravdess.use = false
        bovw = {{ words = [40, 30, 20, 10], step_px = 4 }}
        budget = {{ min_mean_cosine = 0.95, min_score_overlap = 0.5 }}
        [networks.vgg13]\nwidth = 0.0625\n{phases % 0.1}
        [networks.vgg_f]\nwidth = 0.0625\nweights = "f.mat"\n{phases % '"scan"'}
        [networks.vgg_face]\nwidth = 0.0625\nweights = "face.mat"\n{phases % 0.6}
        [networks.vgg_face_frozen]\nwidth = 0.0625\nweights = "face.mat"
        """
    (tmp_path / "mine.toml").write_text(text)
    return read_recipe(str(tmp_path / "mine.toml"))[1], kernels


def test_the_recipe_has_the_papers_schedules():
    networks = read_recipe("paper")[1].fused_networks
    assert [sum(phase.epochs for phase in n.phases) for n in networks] == [0, 400, 600, 200]


def test_a_loaded_layer_computes_what_matconvnet_would(shrunk):
    recipe, kernels = shrunk
    body = build_network(recipe.networks["vgg_f"], 2, pretrained=True).body
    picture = np.random.default_rng(0).normal(size=(19, 23, 3)).astype(np.float32)
    wanted = correlate(picture, kernels["conv1"][..., 2], "valid")[::4, ::4, 0] + 0.01
    found = body.conv1(torch.from_numpy(picture).permute(2, 0, 1)[None])[0, 2]
    assert found.detach().numpy() == pytest.approx(wanted, abs=1e-5)
    assert body.norm1.kappa_alpha_beta.tolist() == pytest.approx([1, 2e-5, 0.75])


def test_response_normalization_is_torchs():
    maps = 50 * torch.rand(1, 8, 3, 3)
    wanted = torch.nn.functional.local_response_norm(maps, 5, alpha=5e-4, beta=0.75, k=2)
    torch.testing.assert_close(ResponseNorm()(maps), wanted)


def test_vgg_f_is_pruned_where_no_response_normalization_mixes_its_channels():
    recipe = read_recipe("paper")[1].networks["vgg_f"].model_copy(update={"width": 0.125})
    network = build_network(recipe, classes=2)

    masks = channel_masks(network, 0.5, [network(network.example()).sum()])

    thinned = {name.split(".")[1] for name in masks if "bias" in name}
    assert thinned == {"conv3", "conv4", "conv5", "fc6"}
    assert why_not_prunable(network) is None


def test_the_other_networks_file_is_refused(shrunk, tmp_path):
    swapped = shrunk[0].networks["vgg_f"].model_copy(update={"weights": tmp_path / "face.mat"})
    with pytest.raises(MienError, match=r"face\.mat: has no layer conv1"):
        build_network(swapped, 2, pretrained=True)


def test_the_papers_recipe_gives_a_bundle(shrunk, workstation, sorted_faces, tmp_path):
    workstation("train", "--data", sorted_faces({"a": ("happiness", 20), "b": ("neutral", 20)}))
    workstation("export")
    weights = read_trained(shrunk[0], "mine", tmp_path / "trained").weights
    tuned = weights["vgg_face"].final
    frozen = weights["vgg_face_frozen"].final
    moved = {name for name in frozen if not np.array_equal(tuned[name], frozen[name])}
    assert {name.split(".")[1] for name in moved if "body" in name} == {"fc6", "fc7"}
    bundle = read_bundle(tmp_path / "dist/mine.mien")
    assert len(bundle.features.parts) == 5
    assert isinstance(bundle.classifier.model.bank, WholeBank)
    assert len(bundle.classifier.model.bank.labels) == 2 * 34
    scan = json.loads((tmp_path / "dist/report.json").read_text())["histories"]["vgg_f"]["scan"]
    assert [name.split(".")[1] for name in scan["accuracies"]][:2] == ["conv3", "conv4"]
