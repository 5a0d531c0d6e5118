"""From recordings and a table of spans to conditions.csv, and what lies beside it."""

import json
import shutil

import numpy as np
import pytest

import released
from mien import __version__
from mien.common.errors import MienError
from mien.study.tables.conditions import Condition, doubts_in
from studies import study, table, two_seats
from support import ROOT
from videos import encode

FPS = 4
HEADER = "recording,participant,condition,start,end,face\n"
SPANS = """talk,<b>P1,baseline,0,6
talk,<b>P1,neutral,6,12
talk,<b>P1,stress,0:14,0:22
brief,P2,neutral,0,2
brief,P2,stress,2,
"""


def run(bundle, folder, rows, **settings):
    (folder / "spans.csv").write_text(HEADER + rows)
    videos = sorted(folder.glob("*.mp4"))
    return study(bundle, videos, folder / "results", spans=folder / "spans.csv", **settings)


def conditions(folder):
    rows = table(folder / "results/conditions.csv")
    return {(row["participant"], row["condition"]): row for row in rows}


@pytest.fixture(scope="module")
def finished(bundle, sample, story, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    shutil.copy(story, folder / "talk.mp4")
    encode(folder / "brief.mp4", sample[:12] + [np.full_like(sample[0], 128)] * 12, fps=FPS)
    run(bundle, folder, SPANS)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def test_each_participant_and_condition_has_a_row(finished):
    rows = conditions(finished)

    neutral, stress = rows["<b>P1", "neutral"], rows["<b>P1", "stress"]
    assert len(rows) == 5
    assert (neutral["duration_s"], neutral["alerts"], neutral["flag"]) == ("6.0", "0", "")
    assert (stress["duration_s"], stress["alerts"]) == ("8.0", "1")
    assert float(stress["mean_score"]) > float(neutral["mean_score"]) + 0.3
    assert float(stress["mean_personal"]) > 0.9
    assert (stress["blink_per_min"], stress["self_touch_per_min"]) == ("", "0.0")
    assert rows["P2", "stress"]["flag"] == "little usable face"
    assert rows["P2", "neutral"]["flag"] == "shorter than 5 s"


def test_the_page_names_what_is_flagged_and_leaves_it_out_of_the_means(finished):
    page = " ".join((finished / "results/study.html").read_text().split())

    assert "P2 in stress</a> is left out of the means" in page
    assert "<td>stress<td>1<td>" in page
    assert "<td>neutral → stress<td>1 " in page
    assert "neutral 0:02 to 0:06;" in page
    assert "No baseline span was named for P2." in page
    assert "&lt;b&gt;P1" in page
    assert "<b>" not in page


def test_a_rough_sign_is_never_explained_without_its_caution(finished):
    results = finished / "results"
    pages = [results / "study.html", results / "methods.txt", *results.glob("talk-*/summary.html")]
    meanings = {entry["column"]: entry["meaning"] for entry in table(results / "columns.csv")}

    for sign, words in [("lip_press", "dark skin"), ("gaze_departure", "mostly looks away")]:
        assert all(words in page.read_text() for page in pages)
        assert all(words in meanings[name] for name in ("sign", f"{sign}_per_min", f"{sign}_share"))


def test_the_page_names_recordings_that_its_figures_lack(bundle, folder):
    (folder / "broken.mp4").write_text("no video")

    run(bundle, folder, SPANS.partition("brief")[0])

    page = " ".join((folder / "results/study.html").read_text().split())
    assert f"failed or was stopped: {folder}/broken.mp4." in page
    assert f"no row for them: {folder}/brief.mp4, {folder}/broken.mp4." in page


def test_the_page_names_who_lacks_one_measure(bundle, sample, tmp_path):
    encode(tmp_path / "fast.mp4", sample[:6] * 13, fps=15)
    encode(tmp_path / "slow.mp4", sample[:21], fps=FPS)

    run(bundle, tmp_path, "fast,P1,rest,,\nslow,P2,rest,,\n")

    assert "too little of the time: P2 in rest." in (tmp_path / "results/study.html").read_text()


def test_a_table_of_spans_is_never_written_over(bundle, folder):
    spans = shutil.copy(folder / "spans.csv", folder / "results/conditions.csv")

    with pytest.raises(MienError, match="would write over"):
        study(bundle, folder.glob("*.mp4"), folder / "results", spans=spans)
    assert spans.read_text() == HEADER + SPANS


def test_the_dictionary_has_each_column_of_each_table(finished):
    results = finished / "results"
    entries = table(results / "columns.csv")
    tables = {*results.glob("*.csv"), *results.glob("talk-*/*.csv")} - {results / "columns.csv"}

    assert len(tables) == 6
    for path in tables:
        header = path.read_text("utf-8-sig").splitlines()[0].split(",")
        assert [entry["column"] for entry in entries if entry["table"] == path.name] == header


def test_the_columns_of_the_first_release_come_first_in_their_order(finished):
    for pattern in ("recordings.csv", "episodes.csv", "*/frames.csv"):
        then = list(table(next((released.FOLDER / "results").glob(pattern)))[0])
        now = list(table(next((finished / "results").glob(pattern)))[0])
        assert now[: len(then)] == then


def test_the_methods_and_the_citation_tell_of_this_run(finished, bundle):
    methods = (finished / "results/methods.txt").read_text()

    for words in ("2 videos", __version__, bundle.sha256[:12], np.__version__, "in 1 of 2 cases"):
        assert words in methods
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_other_spans_need_no_new_analysis_and_those_of_one_condition_are_pooled(bundle, folder):
    analysed, _ = run(bundle, folder, SPANS + "talk,<b>P1,Neutral,28,31\n")

    neutral = conditions(folder)["<b>P1", "neutral"]
    assert (analysed, neutral["spans"], neutral["duration_s"]) == ([], "2", "9.0")


def test_a_result_is_not_kept_for_another_baseline(bundle, folder):
    analysed, outputs = run(bundle, folder, SPANS.replace("baseline,0,6", "baseline,0,3"))

    assert analysed == [str(folder / "talk.mp4")]
    assert "want at least 5 s" in str(outputs[0])
    stress = conditions(folder)["<b>P1", "stress"]
    assert (stress["mean_score"], "has no result" in stress["flag"]) == ("", True)


def test_minutes_that_a_spreadsheet_took_for_hours_leave_the_row_empty(bundle, folder):
    _, (fault,) = run(bundle, folder, SPANS.replace("0:22", "0:22:00"))

    assert "row 4" in fault
    assert "minutes for hours" in fault
    assert conditions(folder)["<b>P1", "stress"]["mean_score"] == ""
    assert conditions(folder)["<b>P1", "neutral"]["mean_score"] != ""


def test_a_baseline_past_the_end_leaves_the_rows_that_rest_on_it_empty(bundle, folder):
    _, (fault, *_) = run(bundle, folder, "talk,P1,baseline,0,0:30:00\nbrief,P1,stress,,\n")

    assert "for its baseline, the span ends at 1800 s, past the end of talk.mp4" in str(fault)
    assert conditions(folder)["P1", "stress"]["mean_score"] == ""


def test_conditions_are_never_left_stale_by_a_run_without_spans(bundle, folder):
    with pytest.raises(MienError, match="was made with --spans"):
        study(bundle, [folder / "brief.mp4"], folder / "results")


def test_a_gap_in_a_span_counts_against_it(bundle, sample, tmp_path):
    times_s = np.arange(24) / FPS + 100 * (np.arange(24) >= 12)
    encode(tmp_path / "talk.mp4", sample[:24], times_s, fps=FPS)

    run(bundle, tmp_path, "talk,P1,rest,,\n")

    row = conditions(tmp_path)["P1", "rest"]
    assert (row["duration_s"], row["gap_s"], row["flag"]) == ("6.0", "100.0", "little usable face")


def test_of_two_people_neither_is_guessed_and_both_can_be_participants(bundle, sample, tmp_path):
    afraid = [picture[:, ::-1] for picture in sample[72:84]]
    encode(tmp_path / "pair.mp4", two_seats(sample[:12], afraid), fps=FPS)

    _, (*_, fault) = run(bundle, tmp_path, "pair,Al,talk,,\n")
    assert "to show 2 people; say which" in fault

    run(bundle, tmp_path, "pair,Al,talk,,,left\npair,Bo,talk,,,2\n")
    rows = conditions(tmp_path)
    assert float(rows["Al", "talk"]["share_neutral"]) > 0.8
    assert float(rows["Bo", "talk"]["share_fear"]) > float(rows["Al", "talk"]["share_fear"]) + 0.1
    records = [json.loads(path.read_text()) for path in tmp_path.glob("results/*/record.json")]
    assert {record["face"] for record in records} == {"left", 2}


def test_one_face_is_never_two_participants(bundle, sample, tmp_path):
    encode(tmp_path / "pair.mp4", sample[:24], fps=FPS)

    _, (*_, fault) = run(bundle, tmp_path, "pair,Al,talk,,,left\npair,Bo,talk,,,right\n")

    assert "Al and Bo are given the same face" in fault
    assert [row["usable_s"] for row in conditions(tmp_path).values()] == ["", ""]


def test_no_score_rests_on_a_baseline_that_may_be_the_interviewers(bundle, sample, tmp_path):
    encode(tmp_path / "pair.mp4", two_seats(sample[:24], sample[:24]), fps=FPS)
    encode(tmp_path / "alone.mp4", sample[:24], fps=FPS)

    run(bundle, tmp_path, "pair,Al,baseline,,\nalone,Al,talk,,\n")

    talk = conditions(tmp_path)["Al", "talk"]
    assert talk["mean_score"] == ""
    assert "pair.mp4: seems to show 2 people" in talk["flag"]


def test_spans_that_may_be_in_minutes_are_pointed_out(bundle, sample, tmp_path, caplog):
    times_s = np.arange(25) / FPS + 600 * (np.arange(25) == 24)
    encode(tmp_path / "talk.mp4", sample[:25], times_s, fps=FPS)

    run(bundle, tmp_path, "talk,P1,rest,0,5.5\n")

    words = "its spans end after 5.5 s of its 10:06; if you meant minutes"
    assert words in caplog.text
    assert words in (tmp_path / "results/study.html").read_text()


def test_a_misspelt_name_is_pointed_out():
    rows = [(f"P{number}", name) for number in range(4) for name in ("rest", "stress")]
    rows[-1] = ("P3", "stres")

    doubts = doubts_in([Condition(*row, 1, None, [], [], []) for row in rows])

    assert doubts == ["P3 has no row for stress, unlike most; check the spelling"]
