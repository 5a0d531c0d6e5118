import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.imaging.crop import View
from mien.common.arrays import unit_length
from mien_export.datasets import conditions
from mien_export.evaluation.spoilt_crops import HEAD, under_each_condition
from mien_export.networks.build import load_network
from mien_export.packing.compress import all_decisions
from mien_export.packing.embeddings import features_of
from mien_export.recipes.network import Phase
from mien_export.training.networks import dsd
from mien_export.training.networks.augment import as_a_room_might
from mien_export.training.networks.distillation import DistillationObjective, ask_teachers
from mien_export.training.networks.pool import make_pool
from mien_export.training.networks.task import Task

NO_PHOTOS = np.zeros((0, 48, 48), np.uint8)
SHAPES = st.sampled_from([(16, 16), (48, 48), (64, 64, 3)])


@given(st.integers(0, 10_000), SHAPES)
def test_a_room_gives_a_picture_of_the_same_shape_and_leaves_the_crop_alone(seed, shape):
    rng = np.random.default_rng(seed)
    crop = rng.integers(0, 256, shape, np.uint8)
    before = crop.copy()
    seen = as_a_room_might(crop, rng)
    assert seen.shape == shape
    assert seen.min() >= 0
    assert seen.max() <= 255
    assert np.array_equal(crop, before)


@pytest.mark.parametrize(("standardize_by", "stays"), [("face", True), ("crop", False)])
def test_a_bright_wall_changes_the_face_only_if_the_whole_crop_counts(fer, standardize_by, stays):
    view = View(standardize_by=standardize_by)
    crop = fer.train.crops[0].astype(np.float32)
    backlit = conditions.before_a_wall(crop / 4, 255, HEAD)
    middle = np.s_[16:32, 16:32]
    assert np.allclose(view(backlit)[middle], view(crop)[middle], atol=0.01) == stays


@given(st.integers(0, 1000), SHAPES)
def test_a_blends_labels_are_mixed_as_its_pixels_are(seed, shape):
    greys = np.array([0, 100, 250])
    faces = np.array([np.full(shape, grey, np.uint8) for grey in greys])
    labels = np.eye(3, dtype=np.float32)
    pool = make_pool(faces, labels, blends_a_face=4, class_balance=0, seed=seed)
    crops = pool.crops(np.arange(len(pool)))
    assert np.array_equal(crops[:3], faces)
    mean_greys = crops.reshape(len(pool), -1).mean(axis=1)
    assert mean_greys == pytest.approx(pool.blended(labels) @ greys, abs=0.51)


@pytest.mark.parametrize(("class_balance", "rare_share"), [(0, 0.1), (0.5, 0.25), (1, 0.5)])
def test_rare_classes_are_blended_more_often(class_balance, rare_share):
    labels = np.eye(2, dtype=np.float32)[[1] * 10 + [0] * 90]
    pool = make_pool(np.zeros((100, 16, 16), np.uint8), labels, 50, class_balance, seed=0)
    assert pool.blended(labels)[100:, 1].mean() == pytest.approx(rare_share, abs=0.02)


def test_a_student_learns_to_give_its_clean_embedding_under_backlight(
    recipe, trained, fer, tmp_path
):
    weights = trained.weights["vgg"].final
    teacher = load_network(recipe.networks["vgg"], weights)
    settings = recipe.distillation.model_copy(update={"blends_a_face": 1})
    targets = ask_teachers([teacher], fer.train, NO_PHOTOS, settings, seed=0)
    assert targets.scores.sum(axis=1) == pytest.approx(1, abs=1e-3)

    briefly = {"phases": [Phase(kind="channels", epochs=1, sparsity=0.3)], "batch_size": 64}
    student_recipe = recipe.students["vgg"].model_copy(update=briefly)
    student = load_network(student_recipe, weights)
    faces = dict(under_each_condition(fer.validation))

    def mean_shift():
        clean = unit_length(student.embed_crops(faces["clean"].crops))
        backlit = unit_length(student.embed_crops(faces["backlight"].crops))
        return np.linalg.norm(clean - backlit, axis=1).mean()

    before = mean_shift()
    objective = DistillationObjective(targets, student, settings)
    task = Task(student_recipe, objective, fer.validation, seed=0)
    result = dsd.train_network(student, task, tmp_path / "student.pt")
    assert mean_shift() < 0.9 * before
    assert result.history.accuracies[-1] > 0.65


def test_the_built_in_bundle_reads_spoilt_faces_as_it_reads_clean_ones(bundle, fer, cache):
    faces = fer.train.select(np.arange(300))
    labels = {}
    for condition, spoilt in under_each_condition(faces):
        features = features_of(bundle.features, spoilt.crops, cache)
        labels[condition] = all_decisions(bundle.classifier.model, features).argmax(axis=1)
    for condition, found in labels.items():
        assert np.mean(found == labels["clean"]) > 0.85, condition
