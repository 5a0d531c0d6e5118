"""Marking the built-in clip's alert. tests/system/test_teaching.py has real actors."""

import errno
import json
import os
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.analysis.anxiety.corrector import Correction, Corrector
from mien.analysis.anxiety.grid import FEATURES, STATES
from mien.analysis.anxiety.stretch import MAX_WINDOWS, RaisedWindow, Stretch
from mien.analysis.anxiety.windows import WINDOW_SAMPLES, Window
from mien.analysis.bundle import read_bundle
from mien.analysis.face.learnt import built_in_files
from mien.analysis.pipeline import Pipeline
from mien.common.errors import MienError
from mien.learning import corrections as corrections_module
from mien.learning import kept_alerts
from mien.learning.correction_files import CorrectionFolder
from mien.learning.corrections import Corrections
from support import with_other_features


@pytest.fixture(scope="module")
def frames(bundle, sample):
    pipeline = Pipeline(bundle)
    return [pipeline.observe(picture, index / 4) for index, picture in enumerate(sample)]


class Run:
    """What a device does with its corrections, from one start to the next."""

    def __init__(self, folder, bundle, frames, keep_days=30):
        self.pipeline = Pipeline(bundle)
        self.corrections = Corrections(folder, self.pipeline, keep_days)
        self._frames = frames

    def events(self):
        self.corrections.keep(self.pipeline.judge.close())
        for result in self.pipeline.judge.replay(self._frames):
            self.corrections.keep(result.events)  # which also keeps up
            yield from result.events

    def alerts(self):
        return [event.id for event in self.events() if event.event == "start"]


@pytest.fixture
def restart(tmp_path, bundle, frames):
    return lambda bundle=bundle, **options: Run(tmp_path, bundle, frames, **options)


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_wrong_alert_stays_quiet_at_once_and_after_a_restart_until_it_is_undone(restart):
    run = restart()
    (alert,) = run.alerts()
    assert run.corrections.mark(alert, "wrong") == []
    assert run.alerts() == []

    run = restart()
    (row,) = run.corrections.listed()
    assert (row.alert_id, row.verdict, row.is_used) == (alert, "wrong", True)
    assert run.alerts() == []
    run.corrections.undo(alert)
    assert run.corrections.listed() == []
    assert len(run.alerts()) == len(restart().alerts()) == 1


def test_a_right_alert_still_comes_and_a_verdict_can_be_changed(restart, tmp_path):
    run = restart()
    (alert,) = run.alerts()
    run.corrections.mark(alert, "wrong")
    run.corrections.mark(alert, "right")
    assert CorrectionFolder(tmp_path).verdicts() == {alert: "right"}
    assert len(run.alerts()) == 1


def test_an_open_alert_that_is_wrong_ends_and_does_not_begin_again(restart):
    run = restart()
    events = run.events()
    start = next(events)
    (end,) = run.corrections.mark(start.id, "wrong")
    assert (end.id, end.event, end.cause) == (start.id, "end", "restarted")
    assert list(events) == []
    assert run.alerts() == []


def test_an_alert_that_is_marked_at_once_learns_the_rest_of_its_scene_and_no_more(
    restart, tmp_path
):
    def windows_kept():
        (path,) = files_in(tmp_path)
        return len(json.loads(path.read_text())["windows"])

    run = restart()
    events = run.events()
    start = next(events)
    run.corrections.mark(start.id, "wrong")
    at_first = windows_kept()
    list(events)
    assert windows_kept() > at_first
    assert run.pipeline.judge.stretch_of(start.id) is None


def test_an_alert_can_be_marked_after_a_crash_in_its_middle(restart):
    start = next(restart().events())
    run = restart()
    assert run.corrections.markable() == {start.id}
    run.corrections.mark(start.id, "wrong")
    assert run.alerts() == []


def test_without_a_history_only_what_is_marked_reaches_the_disk(restart, tmp_path):
    run = restart(keep_days=0)
    (alert,) = run.alerts()
    assert files_in(tmp_path) == []
    run.corrections.mark(alert, "wrong")
    assert restart(keep_days=0).alerts() == []
    run.corrections.undo(alert)
    assert files_in(tmp_path) == []
    assert run.corrections.markable() == {alert}


def test_files_are_small_and_private_and_erasing_leaves_none(restart, tmp_path):
    run = restart()
    run.corrections.mark(*run.alerts(), "wrong")
    (path,) = files_in(tmp_path)
    assert path.stat().st_size < 40_000
    assert path.stat().st_mode & 0o077 == 0
    run.corrections.erase()
    assert list(tmp_path.iterdir()) == []
    assert (run.corrections.listed(), run.corrections.markable()) == ([], set())
    assert len(run.alerts()) == 1


def test_unmarked_alerts_go_by_age_and_number_and_marked_ones_stay(restart, tmp_path, monkeypatch):
    monkeypatch.setattr(kept_alerts, "MAX_ON_DISK", 2)
    run = restart(keep_days=1)
    (marked,) = run.alerts()
    run.corrections.mark(marked, "right")
    later = [alert for _ in range(3) for alert in run.alerts()]
    run.corrections.drop_old()
    assert run.corrections.markable() == {marked, *later[1:]}
    for path in files_in(tmp_path):
        os.utime(path, (0, time.time() - 25 * 3600))
    run.corrections.drop_old()
    assert run.corrections.markable() == restart().corrections.markable() == {marked}


def test_a_full_disk_loses_no_alert_and_says_that_it_cannot_mark(restart, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    run = restart()
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", refuse)
        (alert,) = run.alerts()
        assert "No space left" in run.corrections.fault
        with pytest.raises(MienError, match=r"No space left.*try again"):
            run.corrections.mark(alert, "wrong")
        assert run.corrections.listed() == []
    run.corrections.drop_old()
    assert run.corrections.fault is None
    assert restart().corrections.markable() == {alert}


def test_other_networks_go_by_the_states_alone_and_say_so(restart, tmp_path, caplog):
    run = restart()
    run.corrections.mark(*run.alerts(), "wrong")
    (path,) = files_in(tmp_path)
    stored = json.loads(path.read_text())
    for window in stored["windows"]:
        window["features"] = [1.0] * 7
    stored["origin"]["features"] = "other"
    path.write_text(json.dumps(stored))

    run = restart()
    assert [(row.is_used, row.is_carried_over) for row in run.corrections.listed()] == [(True,) * 2]
    assert "other networks" in caplog.text
    assert run.alerts() == []


def test_a_change_of_bundle_is_noticed_and_going_back_loses_nothing(restart, tmp_path, bundle):
    run = restart()
    run.corrections.mark(*run.alerts(), "wrong")
    before = run.corrections.listed()

    retrained = read_bundle(with_other_features(tmp_path / "other.mien"))
    assert restart(retrained).corrections.listed()[0].is_carried_over
    files = built_in_files()
    for changed in ({"reference": files.reference + b" "}, {"eyes": files.eyes + b"\0"}):
        run = restart(replace(bundle, face_files=replace(files, **changed)))
        assert not run.corrections.listed()[0].is_used
        assert len(run.alerts()) == 1
    assert restart().corrections.listed() == before


@pytest.mark.parametrize("keep_days", [0, 30])
def test_a_damaged_correction_is_listed_unused_and_can_be_undone(restart, tmp_path, keep_days):
    run = restart()
    (alert,) = run.alerts()
    run.corrections.mark(alert, "wrong")
    files_in(tmp_path)[0].write_text('{"format": 1, "win')
    run = restart(keep_days=keep_days)
    assert [row.is_used for row in run.corrections.listed()] == [False]
    run.corrections.undo(alert)
    assert CorrectionFolder(tmp_path).verdicts() == {}


def test_bad_requests_name_the_remedy(restart, monkeypatch):
    monkeypatch.setattr(corrections_module, "MAX_MARKED_ALERTS", 1)
    run = restart()
    first, second = run.alerts() + run.alerts()
    with pytest.raises(MienError, match=r"wrong: no alert with that id.*mien history"):
        run.corrections.mark("../outbox", "wrong")
    with pytest.raises(MienError, match="undo: no alert with that id is marked"):
        run.corrections.undo(first)
    run.corrections.mark(first, "right")
    with pytest.raises(MienError, match="undo one first"):
        run.corrections.mark(second, "right")


def window_at(place):
    """A face that has moved this far along one feature, from a baseline at 0."""
    sample = np.zeros(FEATURES.start + 48)
    sample[FEATURES.start] = place
    return Window(0.0, np.tile(sample, (WINDOW_SAMPLES, 1)))


def raised_at(place, score=0.9):
    mean = window_at(place).mean
    return RaisedWindow(mean[STATES], mean[FEATURES], mean[STATES], abs(place), score)


def test_a_correction_is_local_and_leaves_a_stronger_face_its_surplus():
    corrector = Corrector([Correction("wrong", [raised_at(1)])])
    assert corrector.corrected(0.9, window_at(1)) < 0.3
    assert corrector.corrected(0.9, window_at(1.8)) == pytest.approx(0.9, abs=1e-3)
    assert corrector.corrected(0.999, window_at(1)) > 0.9


def test_a_right_alert_shields_the_faces_that_are_nearer_to_it():
    wrong = Correction("wrong", [raised_at(1)])
    both = Corrector([wrong, Correction("right", [raised_at(1.2)])])
    assert Corrector([wrong]).corrected(0.9, window_at(1.15)) < 0.35
    assert both.corrected(0.9, window_at(1.15)) == 0.9
    assert both.corrected(0.9, window_at(1)) < 0.3


SCORES = st.floats(0, 1)
PLACES = st.floats(-2, 2)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(["wrong", "right"]), PLACES, SCORES), min_size=1),
    PLACES,
    SCORES,
)
def test_no_correction_raises_a_score_or_makes_it_no_number(marks, place, score):
    corrector = Corrector([Correction(verdict, [raised_at(*rest)]) for verdict, *rest in marks])
    assert min(score, 0.25) <= corrector.corrected(score, window_at(place)) <= score + 1e-9


def test_a_long_alert_keeps_only_what_is_new_and_so_much_of_that():
    stretch = Stretch()
    for _ in range(100):
        stretch.add(raised_at(1)._replace(state_shifts=np.full(10, 0.1)))
    assert len(stretch.windows) == 1
    for power in range(100):
        stretch.add(raised_at(1.5**power))
    assert len(stretch.windows) == MAX_WINDOWS
