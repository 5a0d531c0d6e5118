"""The table of frames, with its wide columns."""

import csv
import io

import numpy as np
import pytest

from mien.study.tables.frames import face_cells
from studies import study, table, two_seats
from support import assert_refused, json_lines, mien
from videos import encode


def points(row, *axes, count=68):
    return np.array([[float(row[f"{axis}_{n}"]) for axis in axes] for n in range(count)])


@pytest.fixture(scope="module")
def results(bundle, sample, tmp_path_factory):
    """The left of two faces, and then an empty room."""
    folder = tmp_path_factory.mktemp("frames")
    pictures = two_seats([*sample[:4], None], [*sample[60:64], None])
    video = encode(folder / "a.mp4", pictures, fps=4)
    study(bundle, [video], folder, face="left", landmarks=68, features=True)
    (result,) = folder.glob("a-*")
    return result


def test_the_68_points_are_the_chosen_faces_in_the_usual_order(results):
    row = table(results / "frames.csv")[3]
    x, y = points(row, "x", "y").T

    left, width = float(row["box_x"]), float(row["box_width"])
    assert (x.min(), x.max()) == pytest.approx((left, left + width), abs=2)
    assert x.max() < 320
    jaw, brows, nostrils = x[1:16], x[17:27], x[31:36]
    eyes = x[[36, 37, 38, 39, 42, 45]]
    for left_to_right in (jaw, brows, nostrils, eyes):
        assert (np.diff(left_to_right) > 0).all()
    brow, lid, lower_lid, nose, upper_lip, lower_lip, chin = y[[19, 37, 41, 30, 51, 57, 8]]
    assert brow < lid < lower_lid < nose < upper_lip < lower_lip < chin == y.max()


def test_the_points_in_space_have_an_adults_size_and_lie_at_the_head(results):
    row = table(results / "frames.csv")[3]
    points_mm = points(row, "X", "Y", "Z")

    head_mm = [1000 * float(row[f"head_{axis}"]) for axis in "xyz"]
    assert 75 < np.linalg.norm(points_mm[45] - points_mm[36]) < 105
    assert np.linalg.norm(points_mm.mean(axis=0) - head_mm) < 40
    assert points_mm[:, 2].argmin() in (29, 30)


def test_a_frame_without_a_face_has_empty_cells_and_is_not_usable(results):
    *_, with_face, without = table(results / "frames.csv")

    assert (with_face["usable"], without["usable"]) == ("TRUE", "FALSE")
    assert float(with_face["feature_0"]) != 0
    assert without["x_0"] == without["Z_67"] == without["feature_0"] == without["gaze_yaw"] == ""


def test_all_that_a_face_has_in_json_has_a_column(results):
    (face,) = json_lines((results / "frames.jsonl").read_text())[3]["faces"]

    assert face_cells(face).keys() <= table(results / "frames.csv")[0].keys()
    live = {"track", "box", "expression", "head", "states", "gesture", "quality", "anxiety"}
    assert face.keys() == live | {"gaze", "lengths"}


def test_the_eyes_are_measured_anew_in_each_frame(sample, tmp_path):
    video = encode(tmp_path / "a.mp4", sample[:8] + sample[40:64], fps=32)

    run = mien("analyze", video, "--csv", "--landmarks", 468)

    rows = [row for row in csv.DictReader(io.StringIO(run.stdout)) if row["track"]]
    assert len({row["eye_open"] for row in rows}) > 0.7 * len(rows) > 10
    assert points(rows[-1], "X", count=468).std() > 10


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--landmarks=68"], "add --csv or --out"),
        (["--landmarks=70", "--csv"], "want 68 or 468"),
        (["--spans=a.csv"], "add --out"),
        (["--scheduler=unused"], "add --out"),
    ],
)
def test_options_that_cannot_work_are_refused(story, options, words):
    assert_refused(mien("analyze", story, *options), words)
