"""Export must not pass a training off as one on other faces."""

import shutil

import pytest

RECIPE = """extends = "default"
data = { kind = "folder", path = "faces" }
ravdess.use = false
bovw = { words = [30, 20], step_px = 4 }
features.parts = ["bovw"]
budget.min_score_overlap = 0.5
"""


@pytest.fixture
def faces(workstation, sorted_faces):
    folder = sorted_faces({"glad": ("happiness", 30), "plain": ("neutral", 30)})
    workstation("train", recipe=RECIPE)
    return folder


def test_a_recipe_for_another_folder_does_not_borrow_the_training(workstation, faces, tmp_path):
    elsewhere = RECIPE.replace('"faces"', '"others"')
    (tmp_path / "other.toml").write_text(elsewhere)
    refusal = workstation("export", f"--recipe={tmp_path / 'other.toml'}", status=1)
    assert "holds no training of the recipe other" in refusal
    assert "data.path has changed" in workstation("export", recipe=elsewhere)


def test_accuracy_is_not_measured_on_a_folder_that_has_changed(workstation, faces):
    workstation("export", "--data", faces)
    shutil.copy(faces / "glad/1.png", faces / "glad/new.png")
    assert "the faces have changed" in workstation("export", "--data", faces, status=1)
