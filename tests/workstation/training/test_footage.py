"""Recording faces once, and letting everyday photos act."""

import numpy as np
import pytest

from mien.analysis.anxiety.grid import FEATURES, STATES, sample_of
from mien.analysis.judging import Judge
from mien.common.arrays import unit_length
from mien_export.datasets.fairface import read_fairface
from mien_export.datasets.ravdess import HELD_OUT_ACTORS, read_ravdess
from mien_export.training.footage.acted import observe_clips
from mien_export.training.footage.everyday import observe_photos
from mien_export.training.footage.everyday_acting import everyday_performances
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


def test_everyday_faces_act_and_stay_themselves(recorder, bundle, data):
    clips = [clip for clip in read_ravdess(data / "ravdess") if clip.actor == 1]
    photos = [photo for photo in read_fairface(data_folder()) if photo.is_for_training][:30]
    faces = observe_photos(photos, bundle.features, recorder)
    faces = [face for face in faces if face.observation.obstruction is None]
    observed = observe_clips(clips, bundle.features, recorder)
    performances = everyday_performances(observed, faces, bundle.classifier, seed=0)
    calm = [acted for acted in performances if acted.clip.expression == "neutral"]
    afraid = [acted for acted in performances if acted.expression == "fear"]

    def samples_of(acted):
        return np.array([sample_of(seen) for _, seen in acted.observations])

    def mean_features(some):
        return np.mean([samples_of(acted)[:, FEATURES].mean(axis=0) for acted in some], axis=0)

    cosines = [
        unit_length(samples_of(acted)[:, FEATURES].mean(axis=0)) @ face.observation.features
        for face, acted in zip(faces, calm, strict=True)
    ]
    assert np.median(cosines) > 0.85
    speech = [samples_of(acted)[:, STATES].std(axis=0).mean() for acted in calm]
    assert max(speech) > 4 * min(speech)
    unsmiling = [acted for acted in calm if acted.expression == "neutral"]
    assert len(afraid) == len(unsmiling)
    assert np.linalg.norm(mean_features(afraid) - mean_features(unsmiling)) > 0.1
