"""Plans where in the frame the detector looks, and when.

One view of a whole frame misses faces that are small, that fill it, or that are not upright.
Other views find those: tiles, a wider view, and turned views. There are too many to search at
once in video, so each waits until something in it has changed.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from mien.analysis.imaging.region import QUARTER_TURN_RAD, Region
from mien.analysis.imaging.stillness import ChangeMap, Zone, zone_of
from mien.analysis.records.observation import GRID_S, tick_number
from mien.common.arrays import Pixels

# The detector finds the smallest readable face in a tile of this size.
FINEST_TILE_PX = 640
# In the frame's longer sides. The detector misses a face that fills its view, and some only show
# in the widest.
WIDER_SIDE = 2
WIDEST_SIDE = 4
TILE_LEVELS_APART = 2.5
# Tiles overlap by the size of a face that the next larger view finds.
TILE_STEP = 0.84
# A tile nearly as large as the frame would add nothing.
LARGEST_TILE_SHARE = 0.83
# Only tiles that are at least this share of the frame's longer side are also searched turned.
SMALLEST_TURNED_SHARE = 1 / 3

# How long the whole, upright view waits after a search. The first two apply if it has changed.
FACE_EXPECTED_WAIT_S = GRID_S
AMONG_FACES_WAIT_S = 1.0
UNCHANGED_WAIT_S = 3.0
# Other views wait so many times as long.
OTHER_SIZE_WAIT_FACTOR = 2
TURNED_WAIT_FACTOR = 8
# At most so many views at a time, besides the whole upright one; among faces, at every other tick.
OTHER_VIEWS = 2
AMONG_FACES_EVERY_TICKS = 2


@dataclass(eq=False)
class SearchView:
    """`changed_at_s` is when it first changed after its last search."""

    region: Region
    zone: Zone
    changed_at_s: float
    searched_at_s: float = -math.inf

    def due_at_s(self, wait_s: float, wait_factor: int) -> float:
        for_a_change = max(self.changed_at_s, self.searched_at_s + wait_factor * wait_s)
        if self.searched_at_s == -math.inf:
            return for_a_change
        return min(for_a_change, self.searched_at_s + wait_factor * UNCHANGED_WAIT_S)

    def mark_searched(self, t: float) -> None:
        self.searched_at_s = t
        self.changed_at_s = math.inf


class SearchPlan:
    """The views of frames of one `size`, as (width, height), from the time `t` on."""

    def __init__(self, size: tuple[int, int], t: float) -> None:
        def views(regions: Iterable[Region]) -> list[SearchView]:
            return [SearchView(region, zone_of(region, size), changed_at_s=t) for region in regions]

        width_px, height_px = size
        whole = Region((width_px - 1) / 2, (height_px - 1) / 2, max(size))
        wider = replace(whole, side=WIDER_SIDE * whole.side)
        widest = replace(whole, side=WIDEST_SIDE * whole.side)
        tiles = list(_tiles(width_px, height_px))
        large_tiles = [tile for tile in tiles if tile.side >= SMALLEST_TURNED_SHARE * whole.side]
        self.size = size
        self.whole, self.wider, self.widest = views([whole, wider, widest])
        self.tiles = views(tiles)
        self.whole_turned = views(_turned([whole]))
        self.wider_turned = views(_turned([wider]))
        self.tiles_turned = views(_turned(large_tiles))
        self._closer_or_turned = self.tiles + self.whole_turned + self.tiles_turned
        self._changes = ChangeMap()
        self._usual_turns = 0

    def expect_angle_of(self, face: Region) -> None:
        """Where one face is turned, the camera may be, and then the next face will be too."""
        self._usual_turns = face.quarter_turns

    def unsearched_at_usual_angle(self) -> list[SearchView]:
        """An upright view shows some faces of a group that is turned, and these show the rest."""
        return [
            view
            for view in self.whole_turned + self.tiles_turned
            if view.region.quarter_turns == self._usual_turns and view.searched_at_s == -math.inf
        ]

    def due(
        self, frame: Pixels, t: float, excluded: list[Zone], *, face_expected: bool
    ) -> list[SearchView]:
        """The views to search at this tick. A change in an `excluded` zone does not count."""
        if not face_expected and tick_number(t) % AMONG_FACES_EVERY_TICKS:
            return []
        others = list(self._closer_or_turned)
        if face_expected:  # a face that fills the frame has no other beside it
            others.insert(0, self.wider)
        self._note_changes(frame, t, excluded)
        wait_s = FACE_EXPECTED_WAIT_S if face_expected else AMONG_FACES_WAIT_S
        urgency = {view: self._urgency(view, t, wait_s) for view in [self.whole, *others]}
        others.sort(key=urgency.__getitem__, reverse=True)
        return [view for view in [self.whole, *others[:OTHER_VIEWS]] if urgency[view] > 0]

    def _note_changes(self, frame: Pixels, t: float, excluded: list[Zone]) -> None:
        if not self._changes.update(frame, excluded):
            return
        for view in [self.whole, self.wider, *self._closer_or_turned]:
            if view.changed_at_s > t and self._changes.touch(view.zone):
                view.changed_at_s = t

    def _urgency(self, view: SearchView, t: float, wait_s: float) -> float:
        """Above 0 from the tick in which a view is due. It rises slower in views that wait long."""
        wait_factor = self._wait_factor(view)
        ticks_overdue = tick_number(t) - tick_number(view.due_at_s(wait_s, wait_factor))
        return (ticks_overdue + 1) / wait_factor

    def _wait_factor(self, view: SearchView) -> int:
        if view.region.quarter_turns not in (0, self._usual_turns):
            return TURNED_WAIT_FACTOR
        return 1 if view.region.side == self.whole.region.side else OTHER_SIZE_WAIT_FACTOR


def _turned(regions: list[Region]) -> list[Region]:
    return [
        Region(region.x, region.y, region.side, quarter_turns * QUARTER_TURN_RAD)
        for region in regions
        for quarter_turns in (2, 1, 3)
    ]


def _tiles(width_px: int, height_px: int) -> Iterator[Region]:
    """Levels of overlapping squares, the largest first."""
    sides = [float(FINEST_TILE_PX)]
    while sides[-1] <= LARGEST_TILE_SHARE * max(width_px, height_px):
        sides.append(TILE_LEVELS_APART * sides[-1])
    for side in reversed(sides[:-1]):
        for y in _tile_centres(height_px, side):
            for x in _tile_centres(width_px, side):
                yield Region(x, y, side)


def _tile_centres(extent_px: int, side: float) -> list[float]:
    if extent_px <= side:
        return [extent_px / 2]
    steps = math.ceil((extent_px - side) / (TILE_STEP * side))
    return [side / 2 + (extent_px - side) * step / steps for step in range(steps + 1)]
