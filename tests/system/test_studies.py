"""A study of real people who take one seat in turn."""

import numpy as np

from mien.capture.files import read_frames
from mien_export.datasets.rooms import Room
from studies import study, table
from support import assert_refused, data_folder, json_lines, mien
from videos import encode

FPS = 4


def clips(actor, pattern):
    paths = sorted((data_folder() / f"ravdess/Actor_{actor}").glob(f"02-01-{pattern}.mp4"))
    return [frame.pixels_bgr for path in paths for frame in read_frames(path)]


def test_a_stranger_in_the_participants_seat_is_left_out_and_named(bundle, tmp_path):
    before = clips(17, "01-01-01-*")
    stranger = clips(18, "01-01-01-*")
    after = clips(17, "03-02-01-*")
    empty = [np.full_like(before[0], 255)] * (3 * FPS)
    pictures = before + empty + stranger + empty + after
    video = encode(tmp_path / "talk.mp4", pictures, fps=FPS)

    study(bundle, [video], tmp_path, face="left")

    (person,) = table(tmp_path / "people.csv")
    participant_s = (len(before) + len(after)) / FPS
    assert participant_s - 2 <= float(person["usable_s"]) <= participant_s
    assert float(person["last_s"]) == len(pictures) / FPS
    (recording,) = table(tmp_path / "recordings.csv")
    assert "leaves out track 2" in recording["warnings"]

    spans = tmp_path / "spans.csv"
    spans.write_text("recording,participant,condition,start,end\ntalk,P1,rest,,")
    _, (notice, *_, fault) = study(bundle, [video], tmp_path / "no face named", spans=spans)
    assert "tracks 1, 2 take one seat in turn" in notice.text
    assert "to show 2 people" in fault


def test_one_person_is_one_after_a_cut_into_another_light_and_expression(bundle, tmp_path):
    night = Room(grey=True, blur_px=1, exposure=0.5, haze_level=15, noise_level=8)
    rng = np.random.default_rng(0)
    after = [night.film(picture, rng) for picture in clips(17, "06-02-*")]
    video = encode(tmp_path / "talk.mp4", clips(17, "01-01-*") + after, fps=FPS)
    as_they_come = json_lines(mien("analyze", video).stdout)
    assert {face["track"] for line in as_they_come for face in line["faces"]} == {1, 2}

    study(bundle, [video], tmp_path)

    (recording,) = table(tmp_path / "recordings.csv")
    assert (recording["people"], recording["warnings"]) == ("1", "")


def test_learn_does_not_guess_which_of_two_in_turn_is_meant(tmp_path):
    pictures = clips(17, "01-01-01-*") + clips(18, "01-01-01-*")
    video = encode(tmp_path / "talk.mp4", pictures, fps=FPS)
    for arguments in (["neutral"], ["--resting", "Ann"]):
        assert_refused(mien("learn", *arguments, video), "several people")
