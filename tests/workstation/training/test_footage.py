"""Recording faces once, and setting everyday photos in motion."""

import numpy as np
import pytest

from mien.analysis.anxiety.grid import FEATURES, STATES, sample_of
from mien.analysis.judging import Judge
from mien.common.arrays import unit_length
from mien_export.datasets.fairface import read_fairface
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, read_ravdess
from mien_export.training.footage.acted import observe_clips
from mien_export.training.footage.everyday import observe_photos
from mien_export.training.footage.performances import everyday_performances
from mien_export.training.footage.recorder import Recorder
from mien_export.training.footage.sources import Footage
from support import data_folder


@pytest.fixture
def recorder(bundle, cache):
    return Recorder(bundle.features.crop_format, cache)


def test_a_kept_recording_is_judged_as_the_device_judges_its_pictures(recorder, pipeline, sample):
    recorder.video("sample", lambda: sample)
    kept = recorder.video("sample", lambda: pytest.fail("filmed twice"))
    observed = recorder.observe(kept, pipeline.bundle.features)
    replayed = [r.faces[0].anxiety for r in Judge(pipeline.bundle.cascade).replay(observed)]
    live = [pipeline.step(picture, i / 4).faces[0].anxiety for i, picture in enumerate(sample)]
    assert [a.status for a in replayed] == [a.status for a in live]
    assert [a.score for a in replayed] == pytest.approx([a.score for a in live], abs=1e-3)


def test_nothing_that_is_kept_for_measuring_is_trained_on(recipe):
    footage = Footage.find(recipe, data_folder())
    assert not set(footage.actors) & set(HELD_OUT_ACTORS)
    assert {int(photo.path.stem) % 2 for photo in footage.photos} == {1}


def test_everyday_faces_move_and_stay_themselves(recorder, bundle, data):
    clips = [clip for clip in read_ravdess(data / "ravdess") if clip.actor == 1]
    photos = [photo for photo in read_fairface(data_folder()) if photo.is_for_training][:30]
    faces = observe_photos(photos, bundle.features, recorder)
    faces = [face for face in faces if face.observation.obstruction is None]
    observed = observe_clips(clips, bundle.features, recorder)
    moving = everyday_performances(observed, faces, bundle.classifier, seed=0)

    for face, calm in zip(faces, moving, strict=True):
        samples = np.array([sample_of(seen) for _, seen in calm.observations])
        assert calm.expression in ("neutral", "happiness")
        # States are squashed, so a large movement pulls the mean of one toward 0.
        assert np.abs(samples[:, STATES].mean(axis=0) - face.observation.states).mean() < 0.1
        assert unit_length(samples[:, FEATURES].mean(axis=0)) @ face.observation.features > 0.95
        assert samples[:, STATES].std(axis=0).max() > 0.03
