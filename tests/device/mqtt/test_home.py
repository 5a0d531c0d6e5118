from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.records.results import Anxiety, Expression, Face
from mien.mqtt.home import LEVELS_EVERY_S, PRESENT_FOR_S, RoomWatch


def person(score, label="neutral"):
    return Face(1, (0, 0, 99, 99), Expression({label: 1.0}), anxiety=Anxiety("calm", score))


@given(st.randoms(use_true_random=True))
def test_however_faces_flicker_the_room_changes_slowly(random):
    watch, rooms, length_s = RoomWatch(), [], 300
    for tick in range(length_s * 4):
        people = [person(random.random(), random.choice("ab")) for _ in range(random.randrange(3))]
        watch.diagnose(10 + 5 * random.random(), 50 + 9 * random.random(), tick / 4)
        rooms.append(watch.see("running", people, False, None, tick / 4))
    assert len([*groupby(rooms)]) <= length_s / LEVELS_EVERY_S + 2
    assert all(room.presence for room in rooms[40:])


def test_with_several_people_the_highest_score_and_the_nearest_expression_count():
    room = RoomWatch().see(
        "running", [person(0.1, "happiness"), person(0.9, "fear")], True, None, 0
    )
    assert (room.people, room.score, room.expression, room.anxiety) == (2, 90, "happiness", True)


def test_an_empty_room_has_no_score_and_a_paused_camera_knows_nothing():
    watch = RoomWatch()
    watch.see("running", [person(0.2)], False, None, 0)
    assert watch.see("running", [], False, None, PRESENT_FOR_S - 1).presence
    assert watch.see("running", [], False, None, PRESENT_FOR_S)[:5] == (False, False, 0, None, None)
    watch.see("running", [person(0.2)], False, None, 40)
    assert watch.see("paused", [], False, None, 41)[:6] == (False, None, None, None, None, True)
