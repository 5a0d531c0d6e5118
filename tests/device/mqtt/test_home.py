from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.records.results import Anxiety, Expression, Face
from mien.analysis.room import PRESENT_FOR_S, worst_status
from mien.mqtt.home import JUDGED_FOR_S, LEVELS_EVERY_S, Room, RoomWatch

BOX = (0, 0, 99, 99)
UNJUDGED = {
    "too small": Face(2, BOX, anxiety=Anxiety("unknown", code="too_small")),
    "just arrived": Face(2, BOX, anxiety=Anxiety("calibrating")),
    "a bundle with no cascade": Face(2, BOX, Expression({"neutral": 1.0})),
}


def person(score, label="neutral"):
    return Face(1, BOX, Expression({label: 1.0}), anxiety=Anxiety("calm", score))


def see(watch, people, now_s, mode="running"):
    return watch.see(mode, people, now_s, alerting=False)


@given(st.randoms(use_true_random=True))
def test_however_faces_flicker_the_room_changes_slowly(random):
    watch = RoomWatch()
    length_s = 300
    rooms = []
    for tick in range(length_s * 4):
        people = [person(random.random(), random.choice("ab")) for _ in range(random.randrange(3))]
        watch.set_diagnostics(None, 10 + 5 * random.random(), 50 + 9 * random.random(), tick / 4)
        rooms.append(see(watch, people, tick / 4))
    # Each period may change its levels, and then lose its score to a moment with nobody judged.
    assert len(list(groupby(rooms))) <= 2 * (length_s / LEVELS_EVERY_S + 4)
    assert all(room.presence for room in rooms[40:])


def test_with_several_people_the_highest_score_and_the_nearest_expression_count():
    people = [person(0.1, "happiness"), person(0.9, "fear")]
    room = RoomWatch().see("running", people, 0, alerting=True)
    assert room == Room(
        anxiety=True, status="alert", presence=True, people=2, score=90, expression="happiness"
    )


def test_somebody_who_looks_away_is_present_but_not_known_to_be_calm():
    watch = RoomWatch()
    assert see(watch, [person(0.2)], 0).anxiety is False
    room = see(watch, [], PRESENT_FOR_S - 1)
    assert (room.presence, room.anxiety, room.score) == (True, None, None)
    room = see(watch, [], PRESENT_FOR_S)
    assert room == Room(anxiety=False, status="nobody", presence=False, people=0)


@pytest.mark.parametrize("mode", ["paused", "no_camera"])
def test_without_pictures_nothing_is_known(mode):
    watch = RoomWatch()
    see(watch, [person(0.2)], 0)
    assert see(watch, [], 1, mode) == Room(status=mode, paused=mode == "paused")


@pytest.mark.parametrize("face", UNJUDGED.values(), ids=UNJUDGED)
def test_somebody_who_cannot_be_judged_never_shows_as_calm(face):
    assert worst_status([face]) in ("unknown", "calibrating")
    assert worst_status([person(0.1), face]) == worst_status([face])

    watch = RoomWatch()
    see(watch, [person(0.1)], 0)
    room = see(watch, [face], 1)
    assert (room.presence, room.anxiety, room.score) == (True, None, None)
    assert see(watch, [person(0.1), face], 2).anxiety is None
    assert see(watch, [person(0.1)], 3).anxiety is None
    room = see(watch, [person(0.1)], 2 + JUDGED_FOR_S)
    assert (room.anxiety, room.score) == (False, 10)


def test_a_raised_score_never_waits_behind_calm():
    watch = RoomWatch()
    assert see(watch, [person(0.1)], 0).status == "calm"
    room = see(watch, [Face(1, BOX, anxiety=Anxiety("elevated", 0.6))], 1)
    assert (room.status, room.score) == ("elevated", 60)
    assert see(watch, [person(0.1)], 2).status == "elevated"


def test_an_open_alert_shows_even_while_its_face_is_hidden():
    room = RoomWatch().see("running", [], 0, alerting=True)
    assert (room.anxiety, room.presence) == (True, True)


def test_one_calm_face_does_not_speak_for_a_muted_alert_whose_face_is_hidden():
    room = RoomWatch().see("running", [person(0.1)], 0, alerting=False, holding_back=True)
    assert (room.anxiety, room.status) == (None, "muted")


def test_one_calm_face_does_not_speak_for_somebody_who_is_not_watched():
    room = RoomWatch().see("running", [person(0.1)], 0, alerting=False, blind_spot="crowded")
    assert (room.anxiety, room.presence) == (None, True)


FACES = [
    person(0.1),
    Face(3, BOX, anxiety=Anxiety("elevated", 0.5)),
    Face(4, BOX, anxiety=Anxiety("alert", 0.9)),
    *UNJUDGED.values(),
]
turns = st.tuples(
    st.sampled_from(["running"] * 6 + ["paused", "no_camera"]),
    st.lists(st.sampled_from(FACES), max_size=2),
    st.sampled_from([None] * 4 + ["dark", "crowded"]),
    st.sampled_from([0.25, 0.25, 4, 20]),
    st.booleans(),
)
ANXIETY_BY_STATUS = {"alert": True, "elevated": False, "calm": False, "nobody": False}


@given(st.lists(turns, max_size=30))
def test_the_status_always_agrees_with_the_sensor_and_names_a_cause(turns):
    watch = RoomWatch()
    now_s = 0
    for mode, people, blind_spot, length_s, is_muted in turns:
        now_s += length_s
        people = people if mode == "running" else []
        has_alert = worst_status(people) == "alert"
        alert = {"alerting": has_alert and not is_muted, "holding_back": has_alert and is_muted}
        room = watch.see(mode, people, now_s, **alert, blind_spot=blind_spot)

        assert room.anxiety is ANXIETY_BY_STATUS.get(room.status)
        assert room.cause or room.status != "cannot_tell"
        assert room.paused == (room.status == "paused")
        if room.anxiety is False:
            assert not blind_spot
            assert all(face in FACES[:2] for face in people)


def test_the_cause_is_the_commonest_and_stays_while_the_face_is_lost():
    watch = RoomWatch()
    dark = Face(2, BOX, anxiety=Anxiety("unknown", code="too_dark"))
    assert see(watch, [UNJUDGED["just arrived"]], 0).status == "calibrating"
    for second, people in enumerate([[dark], [], [], [UNJUDGED["too small"]]] * 4, start=1):
        room = see(watch, people, second)
    assert (room.status, room.cause) == ("cannot_tell", "too_dark")
