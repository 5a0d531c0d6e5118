"""The results folder tells of the recordings as they are now, and loses nothing."""

import hashlib
import itertools
import os
import shutil
import stat

import cv2
import numpy as np
import pytest

from mien.common.errors import MienError
from studies import study, table
from support import write_video


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def photos(face, tmp_path):
    paths = [tmp_path / "a.png", tmp_path / "b.png"]
    for path in paths:
        cv2.imwrite(str(path), face[::4, ::4])
    return paths


@pytest.fixture
def analyse(bundle, out):
    """Returns the names of the files that had to be analysed."""

    def analyse(*paths, **options):
        to_do, _ = study(bundle, paths, out, cropped=True, **options)
        return [os.path.basename(path) for path in to_do]

    return analyse


def listed(out):
    return [os.path.basename(row["source"]) for row in table(out / "recordings.csv")]


def test_recordings_given_in_separate_runs_add_up(analyse, photos, out):
    a, b = photos

    assert (analyse(a), analyse(b), analyse(a, b, a)) == (["a.png"], ["b.png"], [])
    assert listed(out) == ["a.png", "b.png"]


def test_a_users_own_table_is_not_written_over(analyse, photos, out):
    out.mkdir()
    (out / "people.csv").write_text("name,age")

    with pytest.raises(MienError, match=r"would write over .*people\.csv"):
        analyse(*photos)
    assert [file.read_text() for file in out.iterdir()] == ["name,age"]


def test_a_renamed_recording_is_listed_once(analyse, photos, out):
    a, b = photos
    analyse(a, b)

    analyse(a, b.rename(b.with_name("c.png")))

    assert listed(out) == ["a.png", "c.png"]
    assert len(table(out / "people.csv")) == 2


def test_the_result_of_a_missing_recording_is_set_aside_until_it_is_back(
    analyse, photos, out, caplog
):
    a, b = photos
    analyse(a, b)
    content = b.read_bytes()

    b.unlink()
    analyse(a)
    assert listed(out) == ["a.png"]
    assert len(list(out.glob("outdated/b-*/frames.csv"))) == 1
    assert "1 result left out of the tables" in caplog.text

    b.write_bytes(content)
    assert analyse(a, b) == []
    assert listed(out) == ["a.png", "b.png"]
    assert not (out / "outdated").exists()


def test_a_recording_that_now_fails_loses_its_row_and_keeps_the_users_notes(analyse, photos, out):
    a, b = photos
    analyse(a, b)
    (result,) = out.glob("b-*")
    (result / "notes.txt").write_text("was tired")

    b.write_bytes(b.read_bytes()[:200])
    analyse(a, b)
    assert listed(out) == ["a.png"]

    cv2.imwrite(str(b), cv2.imread(str(a))[:, ::-1])
    assert analyse(a, b) == ["b.png"]
    assert listed(out) == ["a.png", "b.png"]
    assert (result / "notes.txt").read_text() == "was tired"


def test_a_change_in_the_middle_of_a_file_is_seen_whatever_its_date(analyse, tmp_path):
    path = tmp_path / "large.bmp"
    picture = np.zeros((1000, 1000, 3), np.uint8)
    cv2.imwrite(str(path), picture)
    before = path.stat()
    analyse(path)

    picture[500] = 255
    cv2.imwrite(str(path), picture)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert analyse(path) == ["large.bmp"]


def test_a_study_copied_whole_is_still_done(bundle, photos, tmp_path):
    first = tmp_path / "first"
    first.mkdir()
    study(bundle, [shutil.copy(photos[0], first)], first / "results", cropped=True)
    second = shutil.copytree(first, tmp_path / "second")
    shutil.rmtree(first)

    to_do, _ = study(bundle, [second / "a.png"], second / "results", cropped=True)

    assert (to_do, listed(second / "results")) == ([], ["a.png"])


def two_folders_with_one_short_hash():
    seen = {}
    for number in itertools.count():
        digits = hashlib.sha256(f"../{number}/a.png".encode()).hexdigest()[:6]
        if digits in seen:
            break
        seen[digits] = str(number)
    return seen[digits], str(number)


def test_namesakes_whose_hashes_begin_alike_get_a_folder_each(analyse, photos, tmp_path, out):
    namesakes = []
    for name in two_folders_with_one_short_hash():
        (tmp_path / name).mkdir()
        namesakes.append(shutil.copy(photos[0], tmp_path / name))

    analyse(*namesakes)

    assert sorted(len(row["folder"]) for row in table(out / "recordings.csv")) == [8, 14]
    assert analyse(*reversed(namesakes)) == []


def test_a_result_that_a_power_cut_left_empty_is_made_again(analyse, photos, out):
    analyse(*photos)
    (frames,) = out.glob("b-*/frames.csv")
    frames.write_bytes(b"")

    assert analyse(*photos) == ["b.png"]
    assert len(table(frames)) == 1


def test_asking_for_annotated_copies_later_makes_them(analyse, photos, out):
    analyse(photos[0])

    assert analyse(photos[0], with_video=True) == ["a.png"]
    assert analyse(photos[0], with_video=True) == []
    assert len(list(out.glob("*/annotated.jpg"))) == 1


def test_only_the_owner_can_read_the_results(analyse, photos, out):
    umask = os.umask(0o022)
    try:
        analyse(*photos, with_video=True)
    finally:
        os.umask(umask)

    assert {stat.S_IMODE(path.stat().st_mode) for path in [out, *out.rglob("*")]} == {0o600, 0o700}


def test_other_settings_need_another_folder(analyse, photos):
    analyse(photos[0])

    with pytest.raises(MienError, match="face unset, not left"):
        analyse(photos[1], face="left")


def test_two_recordings_that_were_given_by_one_name_can_be_told_apart(
    bundle, sample, tmp_path, monkeypatch
):
    out = tmp_path / "results"
    for day in ("monday", "tuesday"):
        (tmp_path / day).mkdir()
        monkeypatch.chdir(tmp_path / day)
        write_video("talk.mp4", sample[:2])
        study(bundle, ["talk.mp4"], out)

    folders = [recording["folder"] for recording in table(out / "recordings.csv")]
    assert len(set(folders)) == 2
    assert [person["folder"] for person in table(out / "people.csv")] == folders
