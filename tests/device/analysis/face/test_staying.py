"""A person keeps their track and stays a person. Strangers are in tests/system/test_rooms_*.py."""

import numpy as np
import pytest

from mien.analysis.face.liveness import STILL_AGAIN_S, STILL_S
from watching import Watcher, noisy, pasted, scaled, tracks_in, wall


def keep_still(watcher, picture, duration_s):
    """The last face of so long, at a frame a second and with a sensor's noise."""
    rng = np.random.default_rng(0)
    frames = [noisy(picture, 2, rng) for _ in range(3)]
    (found,) = watcher.watch((frames[n % 3] for n in range(int(duration_s))), every_s=1.0)[-1]
    return found


@pytest.mark.parametrize(("away_s", "track"), [(2, 1), (50, 1), (70, 2)])
def test_someone_who_is_back_in_time_keeps_their_track_in_another_place(sample, away_s, track):
    watcher = Watcher(remember_s=60)
    watcher.watch(sample[:4])
    watcher.watch_nobody(sample[0], away_s)
    elsewhere = [pasted(scaled(picture, 0.7), wall(picture), 190, 0) for picture in sample[8:12]]
    assert tracks_in(watcher.watch(elsewhere)) == {track}


@pytest.mark.parametrize(("away_s", "left", "track"), [(8, 100, 1), (8, 300, 2), (70, 100, 2)])
def test_a_face_that_is_too_small_to_read_is_known_by_its_place(face, away_s, left, track):
    tiny = scaled(face, 0.22)
    watcher = Watcher()
    ((found,), *_) = watcher.watch([pasted(tiny, wall(face), 100, 100)] * 3)
    assert found.unreadable == "too_small"
    watcher.watch_nobody(face, away_s)
    assert tracks_in(watcher.watch([pasted(tiny, wall(face), left, 100)] * 5)) == {track}


def test_a_small_face_does_not_get_the_track_of_someone_who_was_read_there(face):
    watcher = Watcher()
    ((found,), *_) = watcher.watch([pasted(scaled(face, 0.34), wall(face), 100, 100)] * 3)
    assert found.unreadable is None
    watcher.watch_nobody(face, 8)
    assert tracks_in(watcher.watch([pasted(scaled(face, 0.22), wall(face), 138, 122)] * 6)) == {2}


def test_each_track_stays_with_its_place_when_two_faces_keep_changing_order(face):
    pair = [pasted(scaled(face[:, 160:480], s), wall(face[:, :320]), 0, 0) for s in (0.9, 0.95)]
    seen = Watcher().watch([np.hstack(pair), np.hstack(pair[::-1])] * 4)
    assert {tuple(found.track for found in faces) for faces in seen} == {(1, 2), (2, 1)}
    assert len({(found.track, found.box[0] > 320) for faces in seen for found in faces}) == 2


def test_a_sleeper_stays_a_person_also_after_being_hidden(sample):
    watcher = Watcher()
    watcher.watch(sample[:24])
    assert keep_still(watcher, sample[24], STILL_AGAIN_S + 5).unreadable is None
    watcher.watch_nobody(sample[24], 10)
    found = keep_still(watcher, sample[24], STILL_S + 3)
    assert (found.track, found.unreadable, found.settled) == (1, None, True)


def test_a_portrait_that_something_passes_before_does_not_come_alive(face):
    watcher = Watcher()
    assert keep_still(watcher, face, STILL_S + 2).unreadable == "still_image"
    post = np.full((360, 24, 3), 70, np.uint8)
    watcher.watch(pasted(post, face, left, 0) for left in range(230, 400, 15))
    assert keep_still(watcher, face, STILL_AGAIN_S + 2).unreadable == "still_image"
