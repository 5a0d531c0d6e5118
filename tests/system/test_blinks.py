"""Blinks at known frames, cut from real people's own blinks into their talk."""

import numpy as np
import pytest

from mien.capture.files import read_frames
from studies import study, table
from support import data_folder
from videos import encode

FPS = 30
FIRST_BLINK = 30
BLINK_EVERY = 33
LENGTHS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 12]
# For each clip, frames of talk with open eyes and one with shut eyes, model-labelled.
CLIPS = {"bbaf2n.mpg": (range(0, 40), 43), "brbk7n.mpg": (range(30, 75), 22)}


def talk_and_shut_eyes(name):
    talk, shut = CLIPS[name]
    pictures = [frame.pixels_bgr for frame in read_frames(data_folder() / "clips" / name)]
    there_and_back = [*talk, *reversed(talk)]
    count = FIRST_BLINK + BLINK_EVERY * len(LENGTHS)
    return [pictures[index] for index in np.resize(there_and_back, count)], pictures[shut]


def blinks_in(bundle, pictures, folder):
    study(bundle, [encode(folder / "talk.mp4", pictures, fps=FPS)], folder)
    (signs,) = folder.glob("*/signs.csv")
    (person,) = table(folder / "people.csv")
    return [row for row in table(signs) if row["sign"] == "blink"], person


@pytest.mark.parametrize("name", CLIPS)
def test_each_blink_is_found_with_its_start_and_length(bundle, tmp_path, name):
    pictures, shut = talk_and_shut_eyes(name)
    starts = [FIRST_BLINK + BLINK_EVERY * number for number in range(len(LENGTHS))]
    for start, length in zip(starts, LENGTHS, strict=True):
        pictures[start : start + length] = [shut] * length

    blinks, person = blinks_in(bundle, pictures, tmp_path)

    assert [FPS * float(blink["start_s"]) for blink in blinks] == pytest.approx(starts, abs=1.1)
    assert [FPS * float(blink["duration_s"]) for blink in blinks] == pytest.approx(LENGTHS, abs=2)
    assert float(person["blink_per_min"]) == pytest.approx(50, abs=2)
    assert float(person["gaze_aversion_per_min"]) == 0


@pytest.mark.parametrize("name", CLIPS)
def test_talking_alone_gives_none(bundle, tmp_path, name):
    pictures, _ = talk_and_shut_eyes(name)

    blinks, person = blinks_in(bundle, pictures[:120], tmp_path)

    assert blinks == []
    assert float(person["blink_per_min"]) == float(person["lip_press_per_min"]) == 0
