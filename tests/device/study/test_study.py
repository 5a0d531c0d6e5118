import csv
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate

from mien.analysis.choice import FaceChoice
from mien.capture.files import read_frames
from mien.mqtt.schemas import schemas
from mien.study.tables import csv_row
from support import ROOT, SAMPLE_FEAR_S, assert_refused, json_lines, mien, write_video


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [*csv.DictReader(file)]


def test_a_study_gets_whole_results_and_a_rerun_does_only_the_rest(story, sample, tmp_path):
    for person in ("p1", "p2"):
        (tmp_path / person).mkdir()
    shutil.copy(story, tmp_path / "p1/talk.mp4")
    wall = np.full_like(sample[0], 128)
    late = write_video(tmp_path / "p2/talk.mp4", [wall] * 8 + sample[:16])
    whole = late.read_bytes()
    late.write_bytes(whole[: len(whole) // 2])
    command, out = ["analyze", ".", "--out", "out", "--fps", 1, "--video"], tmp_path / "out"
    assert mien(*command, cwd=tmp_path).returncode == 1
    (first,) = (path for path in out.iterdir() if path.is_dir())
    written_ns = (first / "record.json").stat().st_mtime_ns
    late.write_bytes(whole)
    rerun = mien(*command, cwd=tmp_path)
    assert (rerun.returncode, rerun.stderr) == (0, "mien: 1 to analyse, 1 already done\n")
    assert (first / "record.json").stat().st_mtime_ns == written_ns

    anxious, brief = table(out / "recordings.csv")
    assert (anxious["alerts"], float(anxious["usable_s"])) == ("1", len(sample) / 4)
    assert [float(brief[f"{k}_s"]) for k in ("duration", "usable", "unknown", "empty")] == [
        6,
        4,
        0,
        2,
    ]
    (episode,) = table(out / "episodes.csv")
    assert SAMPLE_FEAR_S[0] < float(episode["start_s"]) < SAMPLE_FEAR_S[1] < float(episode["end_s"])
    lines, rows = json_lines((first / "frames.jsonl").read_text()), table(first / "frames.csv")
    assert [float(row["t"]) for row in rows] == [line["t"] for line in lines] == [*range(len(rows))]
    validate(lines[20], schemas()["analyze"])
    assert float(rows[20]["score_fear"]) == lines[20]["faces"][0]["expression"]["scores"]["fear"]
    assert episode["reason"] in (first / "summary.html").read_text()
    drawn = [frame.pixels_bgr for frame in read_frames(first / "annotated.mp4")]
    is_red = [((p[..., 2] > 170) & (p[..., 1] < 70)).sum() > 500 for p in drawn]
    assert (len(drawn), is_red[8], is_red[21 * 4]) == (len(sample), False, True)
    assert json.loads((first / "record.json").read_text())["settings"]["fps"] == 1
    assert_refused(mien(*command, "--face", "left", cwd=tmp_path), "face None, not left")


def test_a_chosen_baseline_judges_fear_that_fills_the_recording(sample, tmp_path):
    fear = sample[60:88] + sample[87:59:-1]
    write_video(tmp_path / "a.mp4", fear + sample[:44])
    write_video(tmp_path / "a rest.mp4", sample[:44])

    def status_at_8_s(*options):
        run = mien("analyze", "a.mp4", *options, cwd=tmp_path)
        return json_lines(run.stdout)[32]["faces"][0]["anxiety"]["status"]

    assert status_at_8_s() == "calibrating"
    assert status_at_8_s("--baseline", "0:15-0:25") == "alert"
    assert status_at_8_s("--baseline", "{name} rest.mp4") == "alert"
    assert_refused(mien("analyze", tmp_path / "a.mp4", "--baseline", "24-90"), "at least 5 s")
    assert_refused(mien("analyze", tmp_path / "a.mp4", "--baseline", "{name}.avi"), "a.avi")


def test_the_interviewer_never_stands_in_for_a_participant_who_is_away(sample, tmp_path):
    cut = [picture[:, 160:480] for picture in sample[:24]]
    away = [np.zeros_like(cut[0])] * 8
    video = write_video(tmp_path / "a.mp4", map(np.hstack, zip(away + cut[8:], cut, strict=True)))
    left, right = (
        json_lines(mien("analyze", video, "--face", s).stdout) for s in ("left", "right")
    )
    assert [line["faces"] for line in left[:8]] == [[]] * 8
    assert {face["box"][0] < 320 for line in left for face in line["faces"]} == {True}
    assert [[face["box"][0] > 320 for face in line["faces"]] for line in right] == [[True]] * 24


@pytest.mark.parametrize(("side", "chosen"), [("left", {1, 4}), ("right", {2}), ("largest", {2})])
def test_a_seat_outlasts_a_lost_track_a_passer_by_and_a_portrait(side, chosen):
    choice, portrait = FaceChoice(side), {"code": "still_image"}
    spans = {
        1: (0, 100, 200, 80),
        2: (0, 300, 500, 90),
        3: (50, 60, 100, 150),
        4: (200, 300, 210, 80),
    }
    for frame in range(300):
        faces = [
            {"track": track, "box": [x, 0, size, size], "anxiety": None}
            for track, (first, last, x, size) in spans.items()
            if first <= frame < last
        ]
        choice.see({"faces": [*faces, {"track": 9, "box": [0, 0, 99, 99], "anxiety": portrait}]})
    assert choice.tracks() == chosen


@given(
    st.text(st.sampled_from('=+-@\t\r\n ",aé\udce9'), min_size=1), st.sampled_from(["source", "x"])
)
def test_text_in_a_cell_stays_text(text, column):
    ((cell, number),) = csv.reader([csv_row([column, "n"], {column: text, "n": -1.5})])
    assert cell.endswith(text.replace("\udce9", "\\udce9"))
    assert (cell[0] in "=+-@\t\r\n ", number) == (False, "-1.5")


def test_a_hostile_name_stays_text_in_the_page(sample, tmp_path):
    write_video(tmp_path / "a.mp4", sample[:3]).rename(
        tmp_path / os.fsdecode(b"<img src=x>\xe9.mp4")
    )
    assert mien("analyze", ".", "--out", ".", "--video", cwd=tmp_path).returncode == 0
    (page,) = tmp_path.glob("*/summary.html")
    assert "&lt;img" in page.read_text()
    assert "<img" not in page.read_text()


def test_the_python_example_in_the_docs_runs(story, tmp_path):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    shutil.copy(story, tmp_path / "clip.mp4")
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert [line.split()[0] for line in run.stdout.splitlines()] == ["start", "end"]
