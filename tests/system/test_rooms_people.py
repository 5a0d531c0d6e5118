"""Telling real people apart, in poor light too. No trained part saw any of them."""

from functools import cache

import numpy as np
import pytest

from mien.capture.files import read_frames
from mien_export.datasets.rooms import Room
from support import data_folder
from watching import Watcher, pasted, scaled, tracks_in, wall

ROOMS = {
    "studio": Room(),
    "backlit": Room(exposure=0.2, backlit=True),
    "night": Room(grey=True, blur_px=1, exposure=0.5, haze_level=15, noise_level=8),
}
NEUTRAL = "01-01"
STRONG_FEAR = "06-02"
STRONG_HAPPINESS = "03-02"
IN_EVERY_ROOM = pytest.mark.parametrize("room", ROOMS)
FOR_BOTH_ACTORS = pytest.mark.parametrize("actor", [17, 18])


@cache
def acting(actor, emotion, room="studio"):
    """Two takes, of about four seconds each."""
    paths = sorted(data_folder().glob(f"ravdess/**/02-01-{emotion}-*-{actor}.mp4"))[:2]
    rng = np.random.default_rng(0)
    return [
        ROOMS[room].film(frame.pixels_bgr, rng) for path in paths for frame in read_frames(path)
    ]


@cache
def volunteer(name):
    """One of PEDFE's, who all sit in the same seat. Some look well down."""
    frames = read_frames(data_folder() / "pedfe" / f"{name}.mp4")
    return [scaled(frame.pixels_bgr, 0.5) for frame in frames if frame.index % 7 == 0][:12]


@IN_EVERY_ROOM
@FOR_BOTH_ACTORS
def test_grimaces_and_cuts_do_not_split_a_person_or_keep_them_unjudged(actor, room):
    takes = [acting(actor, emotion, room) for emotion in (NEUTRAL, STRONG_FEAR, STRONG_HAPPINESS)]
    seen = Watcher().watch(picture for take in takes for picture in take)
    assert tracks_in(seen) == {1}
    after_two_seconds = seen[8:]
    judged = [found for faces in after_two_seconds for found in faces if found.settled]
    assert len(judged) >= len(after_two_seconds) - 2


@IN_EVERY_ROOM
@FOR_BOTH_ACTORS
def test_after_a_stranger_has_sat_there_each_gets_their_own_track_back(actor, room):
    other = 35 - actor
    watcher = Watcher()
    assert tracks_in(watcher.watch(acting(actor, NEUTRAL, room))) == {1}
    assert tracks_in(watcher.watch(acting(other, NEUTRAL, room))) == {2}
    watcher.watch_nobody(acting(actor, NEUTRAL)[0], 120)
    assert tracks_in(watcher.watch(acting(actor, STRONG_FEAR, room))[-8:]) == {1}


@pytest.mark.parametrize("empty_s", [0, 2, 20])
def test_nobody_inherits_a_track_in_the_same_seat(empty_s):
    watcher = Watcher()
    tracks = []
    for name in ["12_fg_1", "16_pg_1", "20_pg_1", "22_fs_1", "40_fg_1", "54_pg_1"]:
        tracks.append(tracks_in(watcher.watch(volunteer(name))))
        watcher.watch_nobody(volunteer(name)[0], empty_s)
    assert all(tracks)
    assert len(set.union(*tracks)) == sum(map(len, tracks))


def test_two_people_who_cross_keep_their_tracks():
    def both(step):
        behind, in_front = (acting(actor, NEUTRAL)[step % 24][:, 110:290] for actor in (17, 18))
        room = wall(np.empty((224, 660, 3), np.uint8))
        return pasted(in_front, pasted(behind, room, 20 * step, 0), 480 - 20 * step, 0)

    seen = Watcher().watch(both(step) for step in range(25))
    before, after = (
        [found.track for found in sorted(faces, key=lambda found: found.box[0])]
        for faces in (seen[0], seen[-1])
    )
    assert len(before) == 2
    assert after == before[::-1]
