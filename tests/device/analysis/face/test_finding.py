"""Finding faces that are small, turned or many, and nothing that is no face."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.analysis.face.detect import Detector
from mien.analysis.face.locate import FaceLocator, Scene
from mien.analysis.face.search import SearchPlan
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.inference import Model
from mien.analysis.imaging.region import Region
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP
from watching import WALL_LEVEL, Watcher, noisy, pasted, scaled, tracks_in, turned, wall

ROOM = np.full((1080, 1920, 3), WALL_LEVEL, np.uint8)


@pytest.fixture(scope="module")
def small_head(face):
    """With a face 60 px wide."""
    ((found,),) = Watcher().watch([face])
    return scaled(face[:, 160:480], 60 / found.box[2])


@pytest.fixture
def searches(monkeypatch):
    """Each view that the detector is given."""
    views = []
    search = Detector.__call__

    def counted(detector, frame, view, *rest):
        views.append(view)
        return search(detector, frame, view, *rest)

    monkeypatch.setattr(Detector, "__call__", counted)
    return views


@pytest.mark.parametrize(("left", "top"), [(0, 0), (560, 330), (1700, 850)])
def test_a_small_face_in_a_large_frame_is_found_within_a_second(small_head, left, top):
    watcher = Watcher()
    watcher.watch([ROOM] * 20)
    seen = watcher.watch([pasted(small_head, ROOM, left, top)] * 5)
    (found,) = seen[-1]
    assert found.box[2] == pytest.approx(60, abs=5)
    assert found.unreadable is None


def test_a_group_of_25_is_found_whole_and_each_keeps_a_track(small_head):
    group = ROOM
    for row, column in np.ndindex(5, 5):
        group = pasted(small_head, group, 100 + 370 * column, 210 * row)
    seen = Watcher(max_faces=25).watch([group] * 3)
    assert [len(faces) for faces in seen] == [25, 25, 25]
    assert len(tracks_in(seen)) == 25
    assert len(Watcher(max_faces=25).watch([ROOM] * 3 + [group] * 8)[-1]) == 25


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_turned_face_is_measured_as_an_upright_one_is(sample, quarter_turns):
    upright = Watcher().watch(sample[:6])
    watcher = Watcher()
    seen = watcher.watch(turned(picture, quarter_turns) for picture in sample[:6])
    for (expected,), (found,) in zip(upright, seen, strict=True):
        roll_deg = math.remainder(found.head.roll - expected.head.roll - 90 * quarter_turns, 360)
        assert roll_deg == pytest.approx(0, abs=1.5)
        assert found.steady_head[:3] == pytest.approx(expected.steady_head[:3], abs=2)
        assert found.steady_head[3:] == pytest.approx(expected.steady_head[3:], abs=0.02)
    # The first frames' states depend on how the detector happened to frame the face.
    assert seen[-1][0].states == pytest.approx(upright[-1][0].states, abs=0.05)


def test_someone_who_lies_down_beside_another_is_found(face):
    sitting = pasted(face[:, 160:480], wall(face), 0, 0)
    both = pasted(turned(face[20:340, 160:480], 1), sitting, 320, 20)
    watcher = Watcher()
    watcher.watch([sitting] * 40)
    rolls_deg = sorted(found.head.roll for found in watcher.watch([both] * 12)[-1])
    assert rolls_deg == pytest.approx([0, 90], abs=8)


def test_a_mirrored_view_gives_the_same_place_and_tilt(face):
    tilted = Region(320, 180, 400, angle_rad=-0.3).cut(face, 400)
    plain, *_ = Detector()(tilted, Region(200, 200, 800))
    mirrored, *_ = Detector()(tilted, Region(200, 200, 800, mirrored=True))
    assert mirrored.region.mismatch(plain.region) < 0.1
    assert mirrored.region.angle_rad == pytest.approx(0.3, abs=0.1)


def test_a_black_picture_is_not_searched_and_a_very_dark_face_is_still_found(face, monkeypatch):
    assert Detector()(face // 12, Region(320, 180, 640))
    monkeypatch.setattr(Model, "on_picture", lambda *_, **__: pytest.fail("a model has run"))
    assert Tracker(max_faces=1).step(np.zeros_like(face), 0, thorough=True) == {}


def test_a_face_in_one_frame_is_nobody_and_in_two_is_somebody(face):
    watcher = Watcher()
    assert tracks_in(watcher.watch([wall(face)] * 4 + [face] + [wall(face)] * 4)) == set()
    assert tracks_in(watcher.watch([face] * 2)) == {1}


def test_a_face_on_a_forehead_is_no_second_person(face):
    large = scaled(face[:, 160:480], 2.2)
    ((found,),) = Watcher().watch([large])
    left, top, width, _ = found.box
    tattoo = scaled(face[70:290, 230:410], 0.4)
    assert Tracker(max_faces=4).step(pasted(tattoo, wall(large), left, top), 0)
    tattooed = pasted(tattoo, large, left + (width - tattoo.shape[1]) // 2, top - 10)
    assert [len(faces) for faces in Watcher().watch([tattooed] * 4)] == [1, 1, 1, 1]


def side_by_side(*pictures):
    return np.hstack([picture[:, 160:480] for picture in pictures])


@pytest.mark.parametrize(("left", "right"), [(72, 0), (72, 12), (72, 48), (84, 0)])
def test_the_gap_between_two_heads_is_no_third_person(sample, left, right, searches):
    """In each of these, a turned view shows the detector a face there, and the mesh agrees."""
    pair = side_by_side(sample[left], sample[right])
    seen = Watcher().watch([pair] * 8)
    assert {view.quarter_turns for view in searches} == {0, 1, 2, 3}
    assert [len(faces) for faces in seen] == [2] * 8


@pytest.mark.parametrize(("left", "right", "quarter_turns"), [(72, 0, 1), (84, 0, 1), (60, 48, 3)])
def test_a_pair_in_a_sideways_photo_is_two_faces_the_right_way_up(
    sample, left, right, quarter_turns
):
    photo = turned(side_by_side(sample[left], sample[right]), quarter_turns)
    meshes = Tracker(max_faces=4).step(photo, 0, thorough=True).values()
    assert [mesh.region.quarter_turns for mesh in meshes] == [quarter_turns] * 2


def test_the_gap_between_two_heads_does_not_crowd_a_room_for_two(sample):
    watcher = Watcher(max_faces=2)
    watcher.watch([side_by_side(sample[72], sample[0])] * 8)
    assert not watcher.observer.is_crowded


@pytest.mark.parametrize("jump_px", [-150, 130, 140])
@pytest.mark.parametrize("has_company", [False, True])
def test_a_face_that_jumps_leaves_no_mesh_behind(face, jump_px, has_company):
    head = face[:, 160:480]
    room = np.full((360, 960, 3), 250, np.uint8)
    if has_company:
        room = pasted(head, room, 0, 0)
    left = 400 if jump_px > 0 else 560
    pictures = [pasted(head, room, left, 0)] * 3 + [pasted(head, room, left + jump_px, 0)]
    tracker = Tracker(max_faces=4, doubtful=True)
    counts = [len(tracker.step(picture, tick / 4)) for tick, picture in enumerate(pictures)]
    assert counts == [1 + has_company] * 4


def test_a_face_is_no_evidence_for_a_mesh_beside_it(sample):
    pair = side_by_side(sample[72], sample[0])
    locator = FaceLocator(doubtful=True)
    heads = [mesh.region for mesh in Tracker(max_faces=2).step(pair, 0).values()]
    in_the_gap = locator.fit_mesh(pair, Region(370, 220, 260, math.radians(20)))
    whole = Region(320, 180, 640)
    assert locator.check(Scene(pair), in_the_gap, whole)
    assert locator.check(Scene(pair, heads), in_the_gap, whole) is None


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_all_of_a_group_is_found_in_a_turned_photo(sample, quarter_turns):
    rows = [side_by_side(*sample[first : first + 45 : 15]) for first in (0, 60)]
    photo = turned(scaled(np.vstack(rows), 0.6), quarter_turns)
    meshes = Tracker(max_faces=8).step(photo, 0, thorough=True).values()
    assert [mesh.region.quarter_turns for mesh in meshes] == [quarter_turns] * 6


def test_an_unchanged_empty_scene_is_left_alone_and_a_newcomer_is_found(face, searches):
    rng = np.random.default_rng(0)
    empty = [noisy(wall(face), 4, rng) for _ in range(4)]
    watcher = Watcher()
    watcher.watch(empty * 3)
    searches.clear()
    assert tracks_in(watcher.watch(empty * 12)) == set()
    assert len(searches) <= 12 / 2  # in twelve seconds
    assert tracks_in(watcher.watch([pasted(scaled(face, 0.5), wall(face), 0, 0)] * 2)) == {1}


def test_ticks_are_the_same_whether_or_not_the_frames_between_are_seen(face):
    """The clip has 12 frames a second. Its face arrives between two ticks."""
    pictures = [wall(face)] * 7 + [frame.pixels_bgr for frame in read_frames(SAMPLE_CLIP)][:53]
    fast = Watcher().watch(pictures, every_s=1 / 12)[::3]
    slow = Watcher().watch(pictures[::3])
    assert [len(faces) for faces in fast] == [len(faces) for faces in slow] == [0] * 4 + [1] * 16
    for (one,), (other,) in zip(fast[4:], slow[4:], strict=True):
        assert one.states == pytest.approx(other.states, abs=0.1)


def test_no_face_stays_where_it_was_when_the_frame_changes_its_shape(face):
    tall = pasted(face[:, 160:480], np.full((640, 360, 3), WALL_LEVEL, np.uint8), 20, 250)
    seen = Watcher().watch([face] * 3 + [tall] * 3)
    assert [[found.track for found in faces] for faces in seen] == [[1]] * 6


@given(size=st.tuples(st.integers(50, 5000), st.integers(50, 5000)), data=st.data())
def test_every_readable_face_lies_whole_in_a_view_that_can_find_it(size, data):
    """The detector finds faces from a twentieth to half of its view."""
    face_px = data.draw(st.integers(40, min(size)))
    x, y = (data.draw(st.floats(face_px / 2, extent - face_px / 2)) for extent in size)
    plan = SearchPlan(size, 0.0)
    views = [view.region for view in [plan.whole, plan.wider, *plan.tiles]]
    assert any(
        max(abs(x - view.x), abs(y - view.y)) <= (view.side - face_px) / 2 + 1
        and 2 <= view.side / face_px <= 20
        for view in views
    )
