"""Joining the tracks of one person, and never those of two."""

import numpy as np
import pytest

from mien.analysis.face.appearance import HALVES, Appearance
from mien.analysis.face.reidentify import Gallery
from mien.analysis.records.events import Event
from mien.study.doubles import Doubles
from mien.study.measures.findings import episodes_of
from mien.study.merges import Merges

SEAT = [100, 100, 80, 80]
OTHER_SEAT = [400, 100, 80, 80]


def gallery(person):
    """Of somebody who looks like nobody else."""
    made = Gallery()
    made.add(Appearance(np.tile(np.eye(8)[person], (HALVES, 1)), np.zeros(12)))
    return made


def joined(story, people):
    """`story` has how many ticks each group of boxes lasts; `people` says who each track is."""
    doubles = Doubles()
    frames = [boxes for ticks, boxes in story for _ in range(ticks)]
    for tick, boxes in enumerate(frames):
        faces = [{"track": track, "box": box} for track, box in boxes.items()]
        doubles.see({"t": tick / 4, "faces": faces})
    merges = Merges()
    doubles.join(merges, lambda track: gallery(people[track - 1]))
    return [merges.track_of(track) for track in range(1, len(people) + 1)]


@pytest.mark.parametrize(
    ("story", "people", "tracks"),
    [
        ([(40, {1: SEAT}), (40, {2: OTHER_SEAT})], [0, 0], [1, 1]),
        ([(40, {1: SEAT}), (40, {2: SEAT}), (40, {3: SEAT})], [0, 1, 0], [1, 2, 1]),
        ([(40, {1: SEAT, 2: OTHER_SEAT})], [0, 0], [1, 2]),
        ([(40, {1: SEAT}), (40, {2: SEAT, 3: OTHER_SEAT})], [0, 0, 0], [1, 1, 3]),
        ([(40, {1: SEAT}), (3, {2: SEAT}), (40, {1: SEAT})], [0, 1], [1, 1]),
        ([(40, {1: SEAT}), (12, {2: SEAT}), (40, {1: SEAT})], [0, 1], [1, 2]),
        ([(40, {1: SEAT}), (3, {2: OTHER_SEAT}), (40, {1: SEAT})], [0, 1], [1, 2]),
        ([(40, {1: SEAT}), (3, {2: SEAT}), (40, {1: SEAT}), (40, {2: SEAT})], [0, 1], [1, 2]),
    ],
    ids=[
        "alike, after a cut",
        "a stranger between",
        "twins",
        "a twin comes with the cut",
        "a flicker",
        "a reverse shot",
        "a glimpse of somebody elsewhere",
        "a glimpse of somebody who comes again",
    ],
)
def test_who_is_one_person(story, people, tracks):
    assert joined(story, people) == tracks


def test_an_alert_under_both_tracks_is_one_episode():
    ends = [
        Event("a", "end", 1, t=20.0, score=0.7, reason="", duration_s=10.0, cause="left"),
        Event("b", "end", 1, t=30.0, score=0.9, reason="", duration_s=15.0, cause="calmed"),
        Event("c", "end", 2, t=18.0, score=0.8, reason="", duration_s=6.0, cause="calmed"),
    ]
    own, others = episodes_of(ends)
    assert (own.start_s, own.end_s, own.duration_s) == (10, 30, 20)
    assert (own.peak_score, own.cause, others.track) == (0.9, "calmed", 2)
