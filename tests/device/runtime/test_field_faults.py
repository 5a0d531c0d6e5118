"""Faults seen in the field that no other test file provokes. docs/faults.md lists them all."""

import shutil

import cv2
import numpy as np

from mien.analysis.bundle import DEFAULT_BUNDLE
from support import json_lines, mien


def test_a_bundle_and_a_config_load_from_any_folder(tmp_path, story):
    (folder := tmp_path / "modèle 模型").mkdir()
    shutil.copy(DEFAULT_BUNDLE, folder / "à 一.mien")
    shutil.copy(story, folder / "vidéo 二.mp4")
    (folder / "ré glage.toml").write_bytes('bundle = "à 一.mien"\nsource = "vidéo 二.mp4"'.encode())
    run = mien("run", "--config", folder / "ré glage.toml", "--fast")
    assert [event["event"] for event in json_lines(run.stdout)] == ["start", "end"]


def test_history_follows_the_track_when_two_faces_keep_changing_places_in_the_list(pipeline, face):
    def sized(scale):
        matrix = cv2.getRotationMatrix2D((320, 180), 0, scale)
        return cv2.warpAffine(face, matrix, (640, 360), borderMode=cv2.BORDER_REPLICATE)[:, 160:480]

    pair = [sized(0.85), sized(0.95)]
    results = [pipeline.step(np.hstack(pair[:: (-1) ** n]), n / 4).faces for n in range(8)]
    assert {tuple(found.track for found in faces) for faces in results} == {(1, 2), (2, 1)}
    assert len({(found.track, found.box[0] > 320) for faces in results for found in faces}) == 2
