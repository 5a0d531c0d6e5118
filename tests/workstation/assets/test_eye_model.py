"""The shipped eye network beside its teacher, on people whom it never saw."""

import numpy as np
import pytest

from mien.analysis.face.eyes import MARGIN, EyeReader, eye_regions
from mien.analysis.face.measure import FaceMeasurer
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.capture.files import read_frames
from mien_export.assets.eye_model.teacher import Teacher
from support import data_folder

SHUT_MM = 3


def taught_mm(teach, picture, mesh, placement):
    left, right = (teach(picture, eye)[1] * eye.side / MARGIN for eye in eye_regions(mesh))
    return 1000 * (left + right * [1, -1, 1]) / 2 / placement.px_per_m


@pytest.fixture(scope="module")
def lengths_mm():
    """The network's and the teacher's, each (frames, 3), on four talkers and an actress."""
    clips = sorted(data_folder().glob("clips/*.mpg"))
    clips += sorted(data_folder().glob("ravdess/**/*-18.mp4"))[::6]
    measure, read_eyes, teach = FaceMeasurer(CropFormat()), EyeReader(), Teacher()
    rows = []
    for clip in clips:
        tracker = Tracker(max_faces=1)
        for frame in read_frames(clip):
            for mesh in tracker.step(frame.pixels_bgr, frame.t).values():
                face = (frame.pixels_bgr, mesh, measure(frame.pixels_bgr, mesh).placement)
                rows.append([1000 * np.array(read_eyes(*face)), taught_mm(teach, *face)])
    return np.array(rows).transpose(1, 0, 2)


def test_opening_and_gaze_follow_the_teachers(lengths_mm):
    learnt, taught = lengths_mm
    assert (np.abs(learnt - taught).mean(axis=0) < 0.4).all()
    correlations = [np.corrcoef(pair)[0, 1] for pair in zip(learnt.T, taught.T, strict=True)]
    assert min(correlations) > 0.8


def test_shut_eyes_are_shut_and_open_ones_open(lengths_mm):
    learnt, taught = lengths_mm[:, :, 0]
    assert np.count_nonzero(taught < SHUT_MM - 1) >= 5
    assert learnt[taught < SHUT_MM - 1].max() < SHUT_MM + 1
    assert learnt[taught > 2 * SHUT_MM].min() > SHUT_MM + 1
