"""What a study says of recordings with alerts, gaps, absences and several people."""

import json
import re
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from jsonschema import validate
from PIL import Image

from mien.analysis.choice import Place
from mien.common.errors import MienError
from mien.mqtt.schemas import schemas
from mien.study.baseline import MeasuredBaseline, parse_baseline
from mien.study.jobs import Notice
from studies import study, table, two_seats
from support import ROOT, SAMPLE_FEAR_S, json_lines, mien
from videos import Reading, encode, zero

FPS = 4
# The sample's alert is open by then.
MID_ALERT_S = 21


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def film(tmp_path):
    def film(pictures, times_s=None, name="talk.mp4"):
        return encode(tmp_path / name, pictures, times_s, fps=FPS)

    return film


def numbers(row, *names):
    return [float(row[name]) for name in names]


def lines_in(out):
    (path,) = out.glob("*/frames.jsonl")
    return json_lines(path.read_text())


def test_a_study_gets_whole_results_and_a_second_run_does_only_the_rest(
    story, sample, film, tmp_path, out
):
    shutil.copy(story, tmp_path / "a.mp4")
    command = ["analyze", ".", "--out", "results", "--fps", 1, "--video"]
    assert mien(*command, cwd=tmp_path).returncode == 0
    (first,) = out.glob("a-*")
    film([np.full_like(sample[0], 128)] * 8 + sample[:16], name="b.mp4")

    second_run = mien(*command, cwd=tmp_path)

    assert (second_run.returncode, second_run.stderr) == (0, "mien: 1 to analyse, 1 already done\n")
    anxious, brief = table(out / "recordings.csv")
    assert numbers(anxious, "alerts", "usable_s", "people") == [1, len(sample) / FPS, 1]
    assert numbers(brief, "duration_s", "gap_s") == [6, 0]
    assert numbers(brief, "usable_s", "empty_s") == pytest.approx([4, 2], abs=0.5)

    (episode,) = table(out / "episodes.csv")
    start_s, end_s = numbers(episode, "start_s", "end_s")
    assert SAMPLE_FEAR_S[0] < start_s < SAMPLE_FEAR_S[1] < end_s
    assert episode["reason"] in (first / "summary.html").read_text()
    assert json.loads((first / "record.json").read_text())["settings"]["fps"] == 1

    lines = json_lines((first / "frames.jsonl").read_text())
    rows = table(first / "frames.csv")
    assert [line["t"] for line in lines] == list(range(33))
    assert [float(row["t"]) for row in rows] == list(range(33))
    validate(lines[20], schemas()["analyze"])
    (face,) = lines[20]["faces"]
    assert float(rows[20]["score_fear"]) == face["expression"]["scores"]["fear"]
    assert float(rows[20]["anxiety_personal"]) == face["anxiety"]["personal"]
    assert float(rows[20]["quality_brightness"]) == face["quality"]["brightness"]

    drawn = [frame.pixels_bgr for frame in Reading(first / "annotated.mp4").frames]
    assert len(drawn) == len(sample)
    assert not has_a_red_box(drawn[2 * FPS])
    assert has_a_red_box(drawn[MID_ALERT_S * FPS])


def has_a_red_box(picture_bgr):
    return ((picture_bgr[..., 2] > 170) & (picture_bgr[..., 1] < 70)).sum() > 500


def test_a_gap_is_neither_usable_time_nor_alert_time(bundle, sample, film, out):
    times_s = np.arange(100) / FPS
    times_s[times_s >= MID_ALERT_S] += 600

    _, outputs = study(bundle, [film(sample[:100], times_s)], out, with_video=True)

    (recording,) = table(out / "recordings.csv")
    assert numbers(recording, "duration_s", "gap_s", "people") == [25, 600, 1]
    assert "from 0:21 to 10:21" in recording["warnings"]
    assert "from 0:21 to 10:21" in outputs[0].text
    episode = table(out / "episodes.csv")[0]
    assert float(episode["end_s"]) == pytest.approx(MID_ALERT_S, abs=0.3)
    assert episode["cause"] == "camera_lost"
    (annotated,) = out.glob("*/annotated.mp4")
    assert Reading(annotated).times_s == sorted([*times_s, MID_ALERT_S])  # one card for the gap


def test_an_episode_ends_when_the_person_leaves(bundle, sample, film, out):
    empty_room = [np.full_like(sample[0], 128)] * (17 * FPS)

    study(bundle, [film(sample[: MID_ALERT_S * FPS] + empty_room)], out)

    (episode,) = table(out / "episodes.csv")
    assert episode["cause"] == "left"
    assert float(episode["end_s"]) == pytest.approx(MID_ALERT_S, abs=0.3)


def test_an_episode_ends_when_the_person_leaves_just_before_the_recording_does(
    bundle, sample, film, out
):
    empty_room = [np.full_like(sample[0], 128)] * (8 * FPS)

    study(bundle, [film(sample[: MID_ALERT_S * FPS] + empty_room)], out)

    (episode,) = table(out / "episodes.csv")
    assert float(episode["end_s"]) == pytest.approx(MID_ALERT_S, abs=0.3)


def test_a_video_that_changes_shape_keeps_its_one_person(bundle, sample, film, tmp_path, out):
    wide = film(sample[:12], name="wide.ts")
    tall = film([picture[:, 184:456] for picture in sample[12:24]], name="tall.ts")
    turned = tmp_path / "turned.ts"
    turned.write_bytes(wide.read_bytes() + tall.read_bytes())

    study(bundle, [turned], out, with_video=True)

    assert [line["size"] for line in lines_in(out)] == [[640, 360]] * 12 + [[272, 360]] * 12
    (person,) = table(out / "people.csv")
    assert float(person["usable_s"]) > 5


def test_two_people_are_summed_up_apart(bundle, sample, film, out):
    calm = sample[:28]
    afraid = [picture[:, ::-1] for picture in sample[60:88]]

    study(bundle, [film(two_seats(calm, afraid))], out)

    left, right = sorted(table(out / "people.csv"), key=lambda person: float(person["x"]))
    assert float(left["share_neutral"]) > 0.8
    assert float(right["share_neutral"]) < float(left["share_neutral"]) - 0.3
    (page,) = out.glob("*/summary.html")
    assert f"Track {left['track']}, on the left" in page.read_text()
    assert f"Track {right['track']}, on the right" in page.read_text()


def test_a_participant_is_followed_through_a_long_break_and_nobody_stands_in(
    bundle, sample, film, out
):
    before = two_seats(sample[:16], sample[:16])
    back = two_seats([np.roll(picture, 70, axis=1) for picture in sample[16:32]], sample[16:32])
    # A frame a second is enough for the interviewer to stay in view.
    away_times_s = np.arange(4, 44)
    times_s = [*(np.arange(16) / FPS), *away_times_s, *(44 + np.arange(16) / FPS)]
    away = [two_seats([None], [sample[index % 32]])[0] for index in range(len(away_times_s))]

    _, outputs = study(bundle, [film(before + away + back, times_s)], out, face="left")

    seen_s = [line["t"] for line in lines_in(out) if line["faces"]]
    assert [t for t in seen_s if 4 <= t < 44] == []
    assert (seen_s[0], seen_s[-1]) == (pytest.approx(0, abs=0.5), times_s[-1])
    assert {face["box"][0] < 320 for line in lines_in(out) for face in line["faces"]} == {True}
    assert not any(isinstance(output, Notice) for output in outputs)


def in_dappled_light(pictures, count):
    """It hides who they are in so many pictures, and fades in the 8 that follow."""
    spots = np.random.default_rng(0).normal(0, 25, (18, 32))
    light = cv2.resize(spots, (640, 360), interpolation=cv2.INTER_CUBIC)[..., None]
    shares = np.clip((count + 8 - np.arange(len(pictures))) / 8, 0, 1)
    lit = [picture + share * light for picture, share in zip(pictures, shares, strict=True)]
    return list(np.clip(lit, 0, 255).astype(np.uint8))


def test_someone_who_is_recognised_late_is_one_person_with_one_alert(bundle, sample, film, out):
    fear = sample[60:88] + sample[87:59:-1]
    empty_room = [np.full_like(sample[0], 128)] * 8
    video = film(sample[:28] + empty_room + in_dappled_light(fear, 24) + sample[92:])
    as_they_come = json_lines(mien("analyze", video).stdout)
    assert {face["track"] for line in as_they_come for face in line["faces"]} == {1, 2}

    study(bundle, [video], out)

    (person,) = table(out / "people.csv")
    (episode,) = table(out / "episodes.csv")
    assert (episode["track"], episode["cause"]) == (person["track"], "calmed")
    tracks = [[face["track"] for face in line["faces"]] for line in lines_in(out)]
    assert tracks == [[1] * len(line["faces"]) for line in as_they_come]


def test_the_only_person_is_not_passed_off_as_the_one_on_the_other_side(bundle, sample, film, out):
    video = film(two_seats([None] * 4, sample[:4]))

    _, (notice, _) = study(bundle, [video], out / "left", face="left")
    _, (_,) = study(bundle, [video], out / "right", face="right")

    assert "That person is on the right" in notice.text


def test_faces_past_the_limit_are_not_left_out_without_a_word(sample, film, tmp_path):
    (tmp_path / "mien.toml").write_text("[analysis]\nmax_faces = 1")
    video = film(two_seats(sample[:2], sample[:2]))

    run = mien("analyze", video, "--config", tmp_path / "mien.toml")

    assert (run.returncode, "more faces at once" in run.stderr) == (0, True)


def test_a_portrait_is_in_no_total_though_it_passed_for_a_person_at_first(bundle, face, film, out):
    study(bundle, [film([face] * 15, times_s=range(15))], out)

    (recording,) = table(out / "recordings.csv")
    assert numbers(recording, "people", "usable_s", "empty_s") == [0, 0, 15]
    assert recording["share_neutral"] == ""


def test_listing_few_frames_of_a_cropped_video_makes_no_gaps(bundle, sample, film, out):
    video = film([picture[60:300, 200:440] for picture in sample[:16]])

    study(bundle, [video], out, cropped=True, fps=0.5)

    (recording,) = table(out / "recordings.csv")
    assert numbers(recording, "duration_s", "gap_s") == [4, 0]
    assert [line["t"] for line in lines_in(out)] == [0, 2]


def test_a_chosen_face_of_a_damaged_video_gets_its_lines_before_the_fault(sample, film):
    video = zero(film(sample[:20], name="talk.mkv"), 0.6)

    run = mien("analyze", video, "--face", "left")

    assert 8 < len(json_lines(run.stdout)) < 16
    assert (run.returncode, "cut off or damaged" in run.stderr) == (1, True)


def test_each_page_of_a_tiff_is_analysed_as_a_photo(bundle, face, tmp_path, out):
    page = Image.fromarray(face[..., ::-1])
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])

    study(bundle, [tmp_path / "a.tif"], out, face="largest", with_video=True)

    first, second = (line["faces"][0] for line in lines_in(out))
    assert (first.pop("track"), second.pop("track")) == (1, 2)
    assert first == second
    assert sorted(path.name for path in out.glob("*/*.jpg")) == ["annotated-2.jpg", "annotated.jpg"]


def test_a_face_is_chosen_anew_on_each_page_of_a_tiff(bundle, sample, tmp_path, out):
    # The larger face gets the first track, and changes sides.
    small = cv2.resize(sample[0], None, fx=0.7, fy=0.7)
    small = cv2.copyMakeBorder(small, 54, 54, 96, 96, cv2.BORDER_REPLICATE)
    pictures = two_seats([sample[0], small], [small, sample[0]])
    first, second = (Image.fromarray(picture[..., ::-1]) for picture in pictures)
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])

    study(bundle, [tmp_path / "a.tif"], out, face="left")

    first_page, second_page = lines_in(out)
    for page in (first_page, second_page):
        (face,) = page["faces"]
        assert face["box"][0] < 320


def scores_against(baseline, bundle, video, out):
    _, outputs = study(bundle, [video], out, face="largest", baseline=parse_baseline(baseline))
    if isinstance(outputs[-1], MienError):
        raise outputs[-1]
    return [line["faces"][0]["anxiety"] for line in lines_in(out) if line["faces"]]


def test_fear_is_judged_against_the_chosen_baseline(bundle, sample, film, tmp_path):
    fear = sample[60:88] + sample[87:59:-1]
    video = film(fear + sample[:28])
    film(sample[:28], name="talk rest.mp4")

    def anxiety_at_8_s(baseline, out):
        return scores_against(baseline, bundle, video, tmp_path / out)[8 * FPS]

    against_calm_span = anxiety_at_8_s("0:14-0:21", "span")
    against_calm_file = anxiety_at_8_s("{folder}/{name} rest.mp4", "file")
    against_fear = anxiety_at_8_s("0-14", "fear")

    assert against_calm_span["status"] == against_calm_file["status"] == "alert"
    assert against_fear["score"] < against_calm_span["score"] - 0.2


@pytest.mark.parametrize(
    ("baseline", "words"),
    [("1-2", "at least 5 s"), ("1-9", "past the end"), ("{name}.avi", "talk.avi")],
)
def test_a_baseline_that_cannot_be_had_is_refused(bundle, sample, film, out, baseline, words):
    with pytest.raises(MienError, match=words):
        scores_against(baseline, bundle, film(sample[:8]), out)


def test_the_interviewers_face_is_never_the_participants_baseline(bundle, sample, film, out):
    video = film(two_seats([None] * 28 + sample[28:44], sample[:44]))

    _, (fault,) = study(bundle, [video], out, face="left", baseline=parse_baseline("0-6.5"))

    assert "does not show the person whom --face left chooses" in str(fault)


def test_whoever_had_the_seat_for_most_of_the_span_is_not_the_baseline():
    box = [100, 100, 80, 80]
    seat = Place()
    seat.add(box)
    baseline = MeasuredBaseline(np.zeros(1), seat, frozenset(range(8)))

    def lines_of_someone_who_comes_at(arrival_s):
        return [{"t": t, "faces": [{"box": box}]} for t in range(arrival_s, 60)]

    assert baseline.is_of(lines_of_someone_who_comes_at(1))
    assert not baseline.is_of(lines_of_someone_who_comes_at(8))


def test_the_python_example_in_the_docs_runs(story, tmp_path):
    page = (ROOT / "docs/python.md").read_text()
    code = re.search(r"```python\n(import cv2.*?)```", page, re.DOTALL)[1]
    shutil.copy(story, tmp_path / "clip.mp4")

    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)

    assert [line.split()[0] for line in run.stdout.splitlines()] == ["start", "end"]
