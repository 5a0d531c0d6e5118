"""A study's results in the tools that researchers use: pandas, Parquet and ELAN."""

import runpy

import cv2
import pandas
import pytest
from pympi import Eaf

import mien
from support import ROOT, data_folder
from videos import Reading, encode

EXAMPLE = ROOT / "examples/paired_comparison.py"
# Frames of each person's clip: some with open eyes, and some around a blink. Model-labelled.
PEOPLE = {
    "bbaf2n": (range(0, 25), range(25, 75)),
    "brbk7n": (range(40, 65), range(0, 50)),
    "lbax4n": (range(0, 25), range(10, 60)),
}


def clip(name):
    return data_folder() / f"clips/{name}.mpg"


def film_interviews(folder):
    """Five seconds without a blink, and then six with."""
    (folder / "interviews").mkdir()
    rows = ["Recording;Participant;Condition;Start;End"]
    for number, (name, (steady, blinking)) in enumerate(PEOPLE.items()):
        frames = Reading(clip(name)).frames
        pictures = [frames[index].pixels_bgr for index in [*steady] * 5 + [*blinking] * 3]
        encode(folder / f"interviews/{name}.mp4", pictures, fps=25)
        rows += [f"{name};00{number};neutral;0:00;0:05", f"{name};00{number};stress;0:05;"]
    (folder / "spans.csv").write_text("\n".join(rows))


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_worked_example_gives_a_paired_comparison_and_its_plot(tmp_path, capsys):
    film_interviews(tmp_path)

    found = runpy.run_path(str(EXAMPLE))

    pairs = found["pairs"]
    assert list(pairs.index) == ["000", "001", "002"]
    assert (pairs["neutral"] == 0).all()
    assert (pairs["stress"] > 20).all()
    assert "pvalue" in capsys.readouterr().out
    assert cv2.imread("blinks.png").std() > 0
    code = EXAMPLE.read_text()
    assert len(code.splitlines()) < 15
    assert code.partition("\n\n")[2] in (ROOT / "docs/python.md").read_text()


def test_python_parquet_and_csv_give_the_same_frames():
    video = clip("bbaf2n")
    options = {"landmarks": 68, "features": True}

    frames = mien.analyze(video, **options)
    as_csv = mien.analyze_study(video, "csv", **options)
    as_parquet = mien.analyze_study(video, "parquet", parquet=True, **options)

    (folder,) = as_csv.recordings["folder"]
    assert len(frames) == 75
    assert frames["x_0"].isna().equals(frames["expression"].isna())
    assert frames.equals(as_parquet.frames(folder))
    pandas.testing.assert_frame_equal(frames, as_csv.frames(folder), check_dtype=False, atol=0.006)
    assert list(as_csv.signs["sign"]) == ["blink", "blink"]


def test_names_that_look_like_formulas_come_back_as_they_were_typed(tmp_path):
    video = clip("bbaf2n")
    rows = ["recording,participant,condition,start,end", "bbaf2n,-4,+ve,0,1", "bbaf2n,-4,'t,1,2"]
    (tmp_path / "spans.csv").write_text("\n".join(rows))

    study = mien.analyze_study(video, "results", spans="spans.csv", fps=4)

    assert list(study.conditions["condition"]) == ["+ve", "'t"]
    assert "'-4,'+ve," in (study.folder / "conditions.csv").read_text()


def test_several_files_come_in_order_and_a_bad_one_is_not_passed_over(face, tmp_path):
    paths = [tmp_path / f"{name}.png" for name in "cab"]
    for path in paths:
        cv2.imwrite(str(path), face)

    assert list(mien.analyze(paths, jobs=2)["source"]) == list(map(str, paths))

    paths[1].write_text("no picture")
    with pytest.raises(mien.MienError, match=r"a\.png"):
        mien.analyze(tmp_path)
    study = mien.analyze_study(paths, tmp_path / "results")
    assert (len(study.recordings), len(study.faults), len(study.signs)) == (2, 1, 0)


def test_elan_gets_the_alerts_and_the_blinks_and_finds_the_video(story, tmp_path):
    pictures = [frame.pixels_bgr for frame in Reading(clip("bbaf2n")).frames]
    blinking = encode(tmp_path / "Zoë & Al.mp4", pictures, fps=25)

    study = mien.analyze_study([blinking, story], tmp_path / "results", jobs=1)

    def times_ms(rows):
        return (1000 * rows[["start_s", "end_s"]]).to_numpy().ravel()

    for rows, tier, video in [(study.episodes, "alert", story), (study.signs, "blink", blinking)]:
        rows = rows[rows["source"] == str(video)]
        folder = study.folder / rows["folder"].iloc[0]
        document = Eaf(str(folder / "episodes.eaf"))
        annotations = document.get_annotation_data_for_tier(f"track 1 {tier}")
        found_ms = [time_ms for annotation in annotations for time_ms in annotation[:2]]
        assert found_ms == pytest.approx(times_ms(rows), abs=1)
        (media,) = document.media_descriptors
        # As ELAN's FileUtility reads them: it cuts the scheme off, and decodes nothing.
        assert video.samefile(media["MEDIA_URL"].removeprefix("file://"))
        assert video.samefile(folder / media["RELATIVE_MEDIA_URL"])


def test_a_mistyped_folder_of_examples_is_warned_of(face, caplog):
    cv2.imwrite("face.png", face)

    mien.analyze("face.png", examples="exmaples")

    assert "exmaples: holds no examples" in caplog.text
