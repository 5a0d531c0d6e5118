"""Networks that come as ONNX and TFLite files."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from mien.analysis.bundle import read_bundle
from mien.analysis.face.model_files import MESH
from mien.analysis.imaging.crop import View
from mien.common.arrays import unit_length
from mien.common.errors import MienError
from mien_export.networks.build import build_network
from mien_export.networks.tflite_file import read_tflite
from mien_export.packing.prune import why_not_prunable
from mien_export.packing.quantize import to_int8, to_tflite
from mien_export.recipes.network import NetworkRecipe
from support import json_lines, mien

VIEW = View(size_px=32, colour="rgb", mean=[0.5] * 3, std=[0.5] * 3)
CROPS = np.random.default_rng(0).integers(256, size=(8, 32, 32, 3), dtype=np.uint8)
TWO = {"glad": ("happiness", 40), "plain": ("neutral", 40)}
RECIPE = """extends = "default"
data.kind = "folder"
ravdess.use = false
features.parts = ["mine"]
budget.min_score_overlap = 0.5
[networks.mine]
input = { size_px = 32, colour = "rgb", mean = [0.5, 0.5, 0.5], std = [0.5, 0.5, 0.5] }
terms = "MIT"
"""


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    layers = [nn.Conv2d(3, 32, 3, 2), nn.BatchNorm2d(32), nn.ReLU(), nn.Conv2d(32, 32, 3, 4)]
    layers += [nn.ReLU(), nn.Flatten(), nn.Linear(32 * 4 * 4, 40), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(40, 2), nn.Softmax(1)).eval()


@pytest.fixture(scope="module")
def embeddings(model):
    batch = torch.from_numpy(np.array([*map(VIEW, CROPS)])).permute(0, 3, 1, 2)
    return model[:-2](batch).detach().numpy()


@pytest.fixture(scope="module")
def files(model, tmp_path_factory):
    """As PyTorch's own exporters write them: channels first, and ONNX's weights in a side file."""
    import litert_torch

    folder = tmp_path_factory.mktemp("networks")
    example = (torch.zeros(1, 3, 32, 32),)
    torch.onnx.export(model, example, folder / "net.onnx", verbose=False)
    litert_torch.convert(model, example).export(str(folder / "net.tflite"))
    return folder


def recipe_for(path, **changes):
    keys = {"architecture": path.suffix[1:], "weights": path, "input": VIEW, "terms": "MIT"}
    return NetworkRecipe(name="mine", **keys | changes)


def lowest_cosine(part, embeddings):
    found = np.array([*map(part.start(), CROPS)])
    return (unit_length(found) * unit_length(embeddings)).sum(axis=1).min()


def train_and_export(workstation, faces, path, more=""):
    network = f'architecture = "{path.suffix[1:]}"\nweights = "{path}"\n{more}'
    workstation("train", "--data", faces, recipe=RECIPE + network)
    workstation("export")


def report_in(tmp_path):
    return json.loads((tmp_path / "dist/report.json").read_text())


def test_an_onnx_network_is_pruned_and_runs(workstation, sorted_faces, files, tmp_path, story):
    phases = 'phases = [{ kind = "channels", epochs = 1, sparsity = 0.5 }]'
    train_and_export(workstation, sorted_faces(TWO), files / "net.onnx", phases)

    treatment = report_in(tmp_path)["treatments"]["mine"]
    assert treatment["embedding"].startswith("40 numbers, from ")
    assert treatment["pruning"]["is_taken"]
    assert treatment["int8"] == {"is_taken": True, "note": ""}
    run = mien("run", "--bundle", tmp_path / "dist/mine.mien", "--source", story, "--fast")
    assert run.returncode == 0, run.stderr


def test_a_tflite_network_runs(workstation, sorted_faces, files, tmp_path, story):
    train_and_export(workstation, sorted_faces(TWO), files / "net.tflite")

    report = report_in(tmp_path)
    assert [step["name"] for step in report["steps"]] == ["as given", "int8", "PQ"]
    assert report["treatments"]["mine"]["int8"]["is_taken"]
    assert "a TFLite file cannot be pruned" in (tmp_path / "dist/report.html").read_text()
    run = mien("analyze", "--bundle", tmp_path / "dist/mine.mien", story)
    (face,) = json_lines(run.stdout)[-1]["faces"]
    assert [*face["expression"]["scores"]] == ["glad", "plain"]

    stricter = (tmp_path / "mine.toml").read_text().replace("MIT", "non-commercial")
    assert "not those that were trained with" in workstation("export", recipe=stricter, status=1)


def test_a_network_that_int8_would_spoil_stays_in_float(
    workstation, sorted_faces, files, embeddings, tmp_path
):
    network = f'architecture = "tflite"\nweights = "{files}/net.tflite"'
    strict = "budget.min_mean_cosine = 0.999999\n" + RECIPE + network
    workstation("train", "--data", sorted_faces(TWO), recipe=strict)
    workstation("export")

    report = report_in(tmp_path)
    assert [step["name"] for step in report["steps"]] == ["as given", "PQ"]
    assert "int8 would leave a cosine of 0.99" in report["treatments"]["mine"]["int8"]["note"]
    (part,) = read_bundle(tmp_path / "dist/mine.mien").features.parts
    assert lowest_cosine(part, embeddings) > 0.999999


def edited(source, target, edit):
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(source))
    edit(model, model.subgraphs[0])
    target.write_bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    return target


def with_uint8_input(model, graph):
    """As TensorFlow's converter makes it: a QUANTIZE from uint8 to int8 comes first."""
    first = graph.tensors[graph.inputs[0]]
    shifted = [first.quantization.zeroPoint[0] + 128]
    scales = schema.QuantizationParametersT(scale=first.quantization.scale, zeroPoint=shifted)
    pixels = schema.TensorT(first.shape, schema.TensorType.UINT8, name=b"in", quantization=scales)
    graph.tensors.append(pixels)
    model.operatorCodes.append(schema.OperatorCodeT(builtinCode=schema.BuiltinOperator.QUANTIZE))
    inputs = [len(graph.tensors) - 1]
    graph.operators.insert(0, schema.OperatorT(len(model.operatorCodes) - 1, inputs, graph.inputs))
    graph.inputs = inputs


@pytest.fixture
def uint8_file(files, tmp_path):
    in_int8 = to_int8(read_tflite(recipe_for(files / "net.tflite")).part, CROPS)
    return edited(in_int8.tflite, tmp_path / "uint8.tflite", with_uint8_input)


def test_a_quantized_network_with_uint8_input_is_kept(uint8_file, embeddings):
    graph = flatbuffer_utils.read_model(uint8_file).subgraphs[0]
    embedding = graph.tensors[graph.outputs[0]].name.decode()
    given = read_tflite(recipe_for(uint8_file, embedding_tensor=embedding))
    assert given.is_quantized
    assert lowest_cosine(given.part, embeddings) > 0.999


def test_a_scaling_that_a_quantized_input_was_not_made_for_is_refused(uint8_file):
    raw_pixels = VIEW.model_copy(update={"mean": [0] * 3, "std": [1 / 255] * 3})
    with pytest.raises(MienError, match=r"takes values from -0.996 to 1, .* give 0 to 255"):
        read_tflite(recipe_for(uint8_file, input=raw_pixels))


def test_an_old_file_with_float16_weights_can_be_put_into_int8(face):
    mesh_model = MESH.path
    view = VIEW.model_copy(update={"size_px": 192})
    with pytest.raises(MienError, match=r"several outputs \(conv2d_21, conv2d_31\)"):
        read_tflite(recipe_for(mesh_model, input=view))
    part = read_tflite(recipe_for(mesh_model, input=view, embedding_tensor="conv2d_21")).part
    in_int8 = to_int8(part, face[None])
    assert len(in_int8.tflite) < mesh_model.stat().st_size
    assert unit_length(in_int8.start()(face)) @ unit_length(part.start()(face)) > 0.999


def test_a_custom_tflite_operator_is_named(files, tmp_path):
    def make_custom(model, graph):
        code = model.operatorCodes[graph.operators[1].opcodeIndex]
        code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.CUSTOM
        code.customCode = b"FlexErf"

    path = edited((files / "net.tflite").read_bytes(), tmp_path / "flex.tflite", make_custom)
    with pytest.raises(MienError, match="unsupported operator FlexErf"):
        read_tflite(recipe_for(path))


def write_onnx(path, nodes, shape, **weights):
    graph = helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(values, name) for name, values in weights.items()],
    )
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("acme", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def test_an_onnx_network_as_keras_exports_it_keeps_its_embedding(tmp_path):
    """It has its channels last, any batch size, and MatMul, whose weights lie transposed."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(32 * 32 * 3, 20)).astype(np.float32)
    nodes = [
        helper.make_node("Reshape", ["x", "row"], ["flat"]),
        helper.make_node("MatMul", ["flat", "hidden"], ["dense/0.out"]),
        helper.make_node("MatMul", ["dense/0.out", "last"], ["y"]),
    ]
    weights = {"row": np.array([-1, len(hidden)]), "hidden": hidden, "last": hidden[:20, :2].copy()}
    path = write_onnx(tmp_path / "keras.onnx", nodes, ["batch", 32, 32, 3], **weights)

    network = build_network(recipe_for(path), classes=2)

    wanted = np.array([VIEW(crop).ravel() for crop in CROPS]) @ hidden
    assert network.embedding_tensor == "dense/0.out"
    assert why_not_prunable(network) == "it has no channels that can be cut"
    assert lowest_cosine(to_tflite("mine", network), wanted) > 0.9999


def test_pruning_that_a_network_cannot_take_is_refused_at_once(workstation, tmp_path):
    """The number of channels is written into a Reshape, as in ShuffleNet."""
    nodes = [
        helper.make_node("Conv", ["x", "first"], ["wide"]),
        helper.make_node("Reshape", ["wide", "groups"], ["grouped"]),
        helper.make_node("Transpose", ["grouped"], ["shuffled"], perm=[0, 2, 1, 3, 4]),
        helper.make_node("Reshape", ["shuffled", "channels"], ["mixed"]),
        helper.make_node("Conv", ["mixed", "second"], ["y"]),
    ]
    weights = {
        "first": np.ones((32, 3, 1, 1), np.float32),
        "groups": np.array([1, 2, 16, 32, 32]),
        "channels": np.array([1, 32, 32, 32]),
        "second": np.ones((2, 32, 1, 1), np.float32),
    }
    write_onnx(tmp_path / "net.onnx", nodes, [1, 3, 32, 32], **weights)
    network = 'architecture = "onnx"\nweights = "net.onnx"\n'
    phases = 'phases = [{ kind = "channels", epochs = 1, sparsity = 0.5 }]'
    refusal = workstation("train", recipe=RECIPE + network + phases, status=1)
    assert "its channels cannot be cut" in refusal


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (helper.make_node("Warp", ["x"], ["y"], domain="acme"), "unsupported operator acme.Warp"),
        (helper.make_node("NonZero", ["x"], ["y"]), "unsupported operator NonZero"),
        (helper.make_node("Frobnicate", ["x"], ["y"]), "unsupported operator Frobnicate"),
        (helper.make_node("DynamicQuantizeLinear", ["x"], ["y", "s", "z"]), "quantized already"),
    ],
)
def test_an_unsupported_onnx_operator_is_named(tmp_path, node, words):
    path = write_onnx(tmp_path / "odd.onnx", [node], [1, 3, 32, 32])
    with pytest.raises(MienError, match=words):
        build_network(recipe_for(path), classes=2)


@pytest.mark.parametrize("kind", ["onnx", "tflite"])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("size_px = 32", "size_px = 48", "has the shape 1×3×32×32, but networks.mine.input gives"),
        ("net.", "lost.", "no such file"),
        ("terms", 'embedding_tensor = "pool"\nterms', "has no such tensor; its last are"),
        (", mean = [0.5, 0.5, 0.5], std = [0.5, 0.5, 0.5]", "", "give input.mean and input.std"),
        ("architecture = ", 'model = "x"\narchitecture = "own" # ', "write architecture = "),
    ],
)
def test_a_mistake_is_named_before_the_data_is_read(workstation, files, kind, old, new, words):
    recipe = RECIPE + f'architecture = "{kind}"\nweights = "{files}/net.{kind}"'
    assert words in workstation("train", recipe=recipe.replace(old, new), status=1)


@pytest.mark.parametrize("name", ["net.onnx", "net.tflite"])
@pytest.mark.parametrize("kept_share", [0, 0.001, 0.5])
def test_a_file_that_was_cut_short_is_refused(workstation, files, tmp_path, name, kept_share):
    content = (files / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept_share * len(content))])
    recipe = RECIPE + f'architecture = "{Path(name).suffix[1:]}"\nweights = "{name}"'
    assert workstation("train", recipe=recipe, status=1).startswith(f"{tmp_path / name}: ")


def test_weights_in_a_side_file_count_as_the_networks(files, tmp_path):
    (tmp_path / "net.onnx").write_bytes((files / "net.onnx").read_bytes())
    recipe = recipe_for(tmp_path / "net.onnx")
    with pytest.raises(MienError, match=r"net\.onnx\.data: no such file"):
        build_network(recipe, classes=2)
    (tmp_path / "net.onnx.data").write_bytes((files / "net.onnx.data").read_bytes()[::-1])
    assert recipe.identity() != recipe_for(files / "net.onnx").identity()
