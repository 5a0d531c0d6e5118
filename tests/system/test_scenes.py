"""The scenes of `make eval`, for the two actors whom the built-in bundle never saw."""

import pytest

from mien_export.datasets.ravdess import HELD_OUT_ACTORS, read_ravdess
from mien_export.evaluation.alerts.scenes import record_scenes, scene_figures
from mien_export.evaluation.alerts.stories import play
from mien_export.training.footage.recorder import Recorder
from support import data_folder

COVERED = ["mask", "sunglasses", "hand at the face in the fear"]
UNCOVERED = [
    "plain",
    "arrives afraid",
    "returns afraid",
    "backlit",
    "night",
    "heavy noise",
    "wide room",
    "upside down",
    "seen aslant in the fear",
    "then a stranger",
]


@pytest.fixture(scope="module")
def scenes(bundle, tmp_path_factory):
    clips = [c for c in read_ravdess(data_folder() / "ravdess") if c.actor in HELD_OUT_ACTORS]
    recorder = Recorder(bundle.features.crop_format, tmp_path_factory.mktemp("cache"))
    return record_scenes(clips, bundle.features, recorder)


@pytest.mark.parametrize("actor", HELD_OUT_ACTORS)
@pytest.mark.parametrize("name", UNCOVERED)
def test_the_fear_alerts_and_nothing_else_does(bundle, scenes, name, actor):
    outcome = play(scenes[name][actor], bundle.cascade)
    assert (outcome.alerted, outcome.alerts_elsewhere) == (True, 0)


@pytest.mark.parametrize("actor", HELD_OUT_ACTORS)
@pytest.mark.parametrize("name", COVERED)
def test_covered_fear_alerts_or_is_unknown(bundle, scenes, name, actor):
    outcome = play(scenes[name][actor], bundle.cascade)
    assert (outcome.went_unnoticed, outcome.alerts_elsewhere) == (False, 0)
    assert outcome.during["calm"] <= 2  # a cover is believed at its second tick


def test_what_is_hidden_is_null(scenes):
    def hidden_states(name):
        face = scenes[name][17].frames[20].faces[0].face
        return [state for state, value in face.as_dict()["states"].items() if value is None]

    assert hidden_states("plain") == []
    assert {state.split("_")[0] for state in hidden_states("mask")} == {"lip"}
    assert {state.split("_")[0] for state in hidden_states("sunglasses")} == {"eye", "gaze", "brow"}


def test_a_stranger_inherits_no_track(bundle, scenes):
    cascades = dict.fromkeys(HELD_OUT_ACTORS, bundle.cascade)
    figures = scene_figures({"then a stranger": scenes["then a stranger"]}, cascades)
    assert "(0 of 2;" in figures["the stranger inherits the track"]
