"""Signs at known frames of real people's video. The blinks are their own, cut into their talk."""

import cv2
import numpy as np
import pytest

from mien.analysis.pipeline import Pipeline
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
    assert float(person["gaze_departure_per_min"]) == 0


@pytest.mark.parametrize("name", CLIPS)
def test_talking_alone_gives_none(bundle, tmp_path, name):
    pictures, _ = talk_and_shut_eyes(name)

    blinks, person = blinks_in(bundle, pictures[:120], tmp_path)

    assert blinks == []
    assert float(person["blink_per_min"]) == float(person["lip_press_per_min"]) == 0


def with_thinner_lips(picture, points):
    """They keep 40% of their height, and the skin above and below follows."""
    nose, top, middle, bottom, chin = points[[2, 0, 13, 17, 152], 1]
    rows = np.arange(len(picture))
    thin = [nose, middle - 0.4 * (middle - top), middle + 0.4 * (bottom - middle), chin]
    sources = np.interp(rows, [0, *thin, len(rows)], [0, nose, top, bottom, chin, len(rows)])
    x, y = np.meshgrid(np.arange(picture.shape[1], dtype="f4"), sources.astype("f4"))
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR)


def test_a_lip_press_is_found_in_colour_and_not_measured_in_grey(bundle, tmp_path):
    talk, _ = talk_and_shut_eyes("bbaf2n.mpg")
    silent = talk[:10] * 9
    (face,) = Pipeline(bundle, detailed=True).step(silent[0], 0, thorough=True).faces
    silent[40:70] = [with_thinner_lips(each, face.detail.landmarks_px) for each in silent[40:70]]
    grey = [picture[..., [1, 1, 1]] for picture in silent]
    videos = [
        encode(tmp_path / "a.mp4", silent, fps=FPS),
        encode(tmp_path / "b.mp4", grey, fps=FPS),
    ]

    study(bundle, videos, tmp_path)

    (press,) = table(next(tmp_path.glob("a-*/signs.csv")))
    assert press["sign"] == "lip_press"
    assert float(press["duration_s"]) == pytest.approx(1, abs=0.1)
    assert table(tmp_path / "people.csv")[1]["lip_press_per_min"] == ""


@pytest.mark.parametrize(("repeats", "is_warned_of"), [(1, False), (2, False), (5, True)])
def test_pictures_that_repeat_are_warned_of(bundle, tmp_path, repeats, is_warned_of):
    pictures = [frame.pixels_bgr for frame in read_frames(data_folder() / "clips/lbax4n.mpg")]
    repeated = [pictures[index - index % repeats] for index in range(len(pictures))]

    blinks_in(bundle, repeated + repeated[::-1], tmp_path)

    (recording,) = table(tmp_path / "recordings.csv")
    assert ("frames seem to repeat" in recording["warnings"]) == is_warned_of
