import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mien_export.datasets.faces import Faces
from mien_export.networks.build import build_network
from mien_export.networks.stored import to_arrays
from mien_export.packing.prune import channel_masks, cut_channels
from mien_export.recipes.network import NetworkRecipe, Phase, Plateau
from mien_export.training.networks import augment, dsd
from mien_export.training.networks.muon import orthogonalize
from mien_export.training.networks.objectives import LabelObjective
from mien_export.training.networks.rates import rate_share
from mien_export.training.networks.sparsity import apply_masks, scan_layers
from mien_export.training.networks.task import Task

SMALL = {"architecture": "vgg", "blocks": [[16]] * 4, "embedding": 32}
RESNET = {"architecture": "timm", "model": "resnet10t", "stages": 2}
KERNEL = "body.conv2_1.weight"


def recipe_of(*phases, **layout):
    phases = [Phase(kind=kind, epochs=2, sparsity=sparsity) for kind, sparsity in phases]
    training = {"batch_size": 16, "optimizer": "muon", "learning_rate": 0.04}
    return NetworkRecipe(name="a", phases=phases, **training, **(layout or SMALL))


@pytest.fixture(scope="module")
def faces():
    """Noise that is brighter at the top for one label and at the bottom for the other."""
    labels = np.arange(128) % 2
    crops = np.random.default_rng(0).integers(0, 150, (128, 48, 48)).astype(np.uint8)
    crops[labels == 0, :24] += 60
    crops[labels == 1, 24:] += 60
    return Faces.labelled(crops, labels, 2)


def train(recipe, faces, path):
    torch.manual_seed(0)
    network = build_network(recipe, 2)
    task = Task(recipe, LabelObjective(faces, soft=True), validation=faces, seed=0)
    return network, dsd.train_network(network, task, path)


def zero_share(state):
    return float((state[KERNEL] == 0).float().mean())


def size_of(network):
    return sum(parameter.numel() for parameter in network.parameters())


@settings(max_examples=6)
@given(st.integers(0, 1000), st.floats(0.4, 0.9), st.sampled_from([SMALL, RESNET]))
def test_cutting_channels_out_changes_no_output(seed, sparsity, layout):
    torch.manual_seed(seed)
    network = build_network(recipe_of(("dense", 0), **layout), 8)
    crops = torch.randn(3, 1, 48, 48)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            for term in (layer.weight, layer.bias, layer.running_mean):
                torch.nn.init.normal_(term)
    apply_masks(network, channel_masks(network, sparsity, [network(crops).sum()]))
    slim = cut_channels(network)
    assert size_of(slim) < 0.8 * size_of(network)
    torch.testing.assert_close(slim(crops), network(crops), atol=1e-4, rtol=1e-4)


def test_a_sparse_phase_holds_zeros_and_a_dense_one_frees_them(faces, tmp_path):
    phases = [("dense", 0), ("sparse", 0.4), ("dense", 0), ("channels", 0.5)]
    _, sparse = train(recipe_of(*phases[:2]), faces, tmp_path / "sparse.pt")
    network, whole = train(recipe_of(*phases), faces, tmp_path / "whole.pt")
    shares = [zero_share(state) for state in (sparse.final, whole.last_dense, whole.final)]
    assert shares == pytest.approx([0.4, 0, 0.75], abs=0.01)
    assert cut_channels(network).get_parameter(KERNEL).shape == (8, 8, 3, 3)
    assert whole.history.accuracies[-1] > 0.95


def test_the_scan_gives_each_layer_the_most_that_it_bears():
    network = build_network(recipe_of(("dense", 0)), 2)
    before = to_arrays(network.state_dict())
    bears = {KERNEL: 0.45, "body.conv3_1.weight": 0.1, "body.fc.weight": 1}

    def accuracy():
        """Any pruning costs just under half a point, and too much costs just over."""
        for name, most in bears.items():
            zeros = (network.get_parameter(name) == 0).float().mean()
            if zeros > 0:
                return 0.794 if zeros > most else 0.796
        return 0.8

    assert [*scan_layers(network, [*bears], accuracy).sparsities.values()] == [0.4, 0, 0.6]
    np.testing.assert_equal(to_arrays(network.state_dict()), before)


@pytest.mark.parametrize("last", [("sparse", "scan"), ("channels", 0.5)])
def test_a_resumed_run_equals_an_unbroken_one(faces, tmp_path, monkeypatch, last):
    recipe = recipe_of(("dense", 0), last)
    monkeypatch.setattr(dsd, "BATCHES_TO_RANK_CHANNELS", 1)
    _, unbroken = train(recipe, faces, tmp_path / "unbroken.pt")
    seen = []

    def interrupt_in_the_last_epoch(crop, rng):
        seen.append(crop)
        if len(seen) == 3 * len(faces) + 50:
            raise KeyboardInterrupt
        return augment.as_a_camera_might(crop, rng)

    monkeypatch.setitem(augment.AUGMENTATIONS, "camera", interrupt_in_the_last_epoch)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, faces, tmp_path / "broken.pt")
    _, resumed = train(recipe, faces, tmp_path / "broken.pt")
    assert len(seen) == 4 * len(faces) + 50
    torch.testing.assert_close(resumed.final, unbroken.final)


def test_the_rate_falls_after_each_plateau_down_to_its_floor():
    rule = Plateau(factor=0.1, patience=2, lowest_rate=0.002)
    recipe = recipe_of(("dense", 0), plateau=rule, **SMALL)
    shares = [rate_share(recipe, epoch, [0.5] * epoch) for epoch in (3, 4, 7)]
    assert shares == pytest.approx([1, 0.1, 0.05])


def test_muon_evens_out_singular_values():
    matrix = torch.diag(torch.tensor([1.0, 0.3, 0.05])) @ torch.eye(3, 20)
    assert torch.linalg.svdvals(orthogonalize(matrix)).tolist() == pytest.approx([1] * 3, abs=0.35)
