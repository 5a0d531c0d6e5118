from dataclasses import replace
from typing import get_args

import cv2
import pytest

from mien.analysis.records.result_json import Code
from mien.analysis.records.results import Result
from mien.analysis.room import Doubt
from mien.web.hints import HINTS_BY_CODE, REMEDIES, advice, hints
from scripted_page import person, unreadable


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda picture: cv2.resize(picture, None, fx=0.2, fy=0.2), "Too far"),
        (lambda picture: picture // 20, "Too dark"),
        (lambda picture: picture[:, 265:].copy(), "cut off"),
        (lambda picture: picture[:, :100].copy(), "No face"),
        (lambda picture: picture, "Watching"),
    ],
)
def test_hints_say_what_to_change(pipeline, face, change, words):
    picture = change(face)
    (hint,) = hints(picture, pipeline.step(picture, 0))
    assert words in hint


def test_a_mask_is_named_also_with_a_bundle_that_judges_nobody(pipeline, face):
    result = pipeline.step(face, 0)
    (seen,) = result.faces
    masked = replace(seen, anxiety=None, quality=replace(seen.quality, mouth_hidden=True))
    assert advice(face, replace(result, faces=(masked,))) == [HINTS_BY_CODE["mouth_hidden"]]


def test_every_reason_why_a_face_cannot_be_read_has_a_hint():
    assert HINTS_BY_CODE.keys() == set(get_args(Code))
    assert REMEDIES.keys() == set(get_args(Doubt))


def test_advice_names_each_change_once_and_nothing_harmless(face):
    faces = (unreadable(1), person(2, "calibrating"), unreadable(3), unreadable(4, "still_image"))
    assert advice(face, Result(0.0, (640, 360), faces)) == [HINTS_BY_CODE["turned_away"]]


def test_among_several_faces_a_hint_says_whose_it_is(face):
    faces = (unreadable(3), person(2), unreadable(1))
    (hint,) = hints(face, Result(0.0, (640, 360), faces))
    assert hint.startswith("Faces 1, 3 · Turned away")
