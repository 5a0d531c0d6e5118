"""Choosing one person of several, from made-up tracks."""

from typing import NamedTuple

import pytest

from mien.analysis.choice import FaceChoice


class Stay(NamedTuple):
    track: int
    frames: range
    x: int
    size: int = 80
    code: str | None = None


PARTICIPANT = Stay(1, range(200), x=200)
INTERVIEWER = Stay(2, range(300), x=500, size=90)
PASSER_BY = Stay(3, range(50, 60), x=100, size=150)
PORTRAIT = Stay(4, range(300), x=0, size=99, code="still_image")


def face_of(stay):
    anxiety = {"status": "unknown" if stay.code else "calm", "code": stay.code}
    return {"track": stay.track, "box": [stay.x, 0, stay.size, stay.size], "anxiety": anxiety}


def choice_among(side, *stays):
    choice = FaceChoice(side)
    for frame in range(400):
        choice.see({"faces": [face_of(stay) for stay in stays if frame in stay.frames]})
    return choice


@pytest.mark.parametrize(
    ("side", "tracks"),
    [("left", {1}), ("right", {2}), ("largest", {2}), (1, {1}), (2, {2}), (3, set())],
)
def test_passers_by_and_portraits_are_not_chosen(side, tracks):
    choice = choice_among(side, PARTICIPANT, INTERVIEWER, PASSER_BY, PORTRAIT)

    assert choice.tracks() == tracks
    assert (choice.most_at_once, choice.passed_over()) == (2, set())


def test_of_two_who_take_a_seat_in_turn_the_longer_is_chosen_and_the_other_is_named():
    stranger = Stay(5, range(220, 300), x=190)

    choice = choice_among("left", PARTICIPANT, INTERVIEWER, stranger)

    assert (choice.tracks(), choice.passed_over()) == ({1}, {5})


def test_someone_who_sat_there_alone_is_not_the_left_one_of_two():
    technician = Stay(5, range(300, 400), x=0)

    choice = choice_among("left", PARTICIPANT, INTERVIEWER, technician)

    assert (choice.tracks(), choice.passed_over()) == ({1}, {5})


def test_an_empty_room_has_nobody_to_choose():
    choice = choice_among("left", PORTRAIT)

    assert (choice.tracks(), choice.passed_over(), choice.most_at_once) == (set(), set(), 0)
