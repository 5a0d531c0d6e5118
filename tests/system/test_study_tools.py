"""A study's results in the tools that researchers use: pandas, Parquet and ELAN."""

import runpy
import shutil
from urllib.parse import unquote

import cv2
import pandas
import pytest
from pympi import Eaf

import mien
from support import ROOT, data_folder
from videos import Reading, encode

EXAMPLE = ROOT / "examples/paired_comparison.py"
# Each of these people blinks in the second after this time, and not in the one before.
BLINKS_FROM_S = {"bbaf2n": 1.5, "brbk7n": 0.7, "lbax4n": 1.0}


@pytest.fixture
def interviews(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "interviews").mkdir()
    rows = ["Recording;Participant;Condition;Start;End"]
    for number, (name, split_s) in enumerate(BLINKS_FROM_S.items()):
        shutil.copy(data_folder() / f"clips/{name}.mpg", "interviews")
        rows += [f"{name};00{number};neutral;;{split_s}", f"{name};00{number};stress;{split_s};"]
    (tmp_path / "spans.csv").write_text("\n".join(rows))


@pytest.mark.usefixtures("interviews")
def test_the_worked_example_gives_a_paired_comparison_and_its_plot(capsys):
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


@pytest.mark.usefixtures("interviews")
def test_python_parquet_and_csv_give_the_same_frames():
    video = "interviews/bbaf2n.mpg"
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
    pictures = [frame.pixels_bgr for frame in Reading(data_folder() / "clips/bbaf2n.mpg").frames]
    blinking = encode(tmp_path / "a & b.mp4", pictures, fps=25)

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
        assert (folder / unquote(media["RELATIVE_MEDIA_URL"])).samefile(video)
