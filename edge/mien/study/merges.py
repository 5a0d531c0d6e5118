"""Newcomers who turned out to be somebody known. A study gives both one track, from the start."""

from collections.abc import Iterable

from mien.analysis.records.result_json import Measured


class Merges:
    def __init__(self) -> None:
        self._known_as: dict[int, int] = {}

    def __bool__(self) -> bool:
        return bool(self._known_as)

    def add(self, merged: Iterable[tuple[int, int]]) -> None:
        """Each pair is a newcomer's track, and then the known person's."""
        self._known_as.update(merged)

    def track_of(self, track: int) -> int:
        while track in self._known_as:
            track = self._known_as[track]
        return track

    def all_tracks_of(self, track: int) -> set[int]:
        return {track} | {other for other in self._known_as if self.track_of(other) == track}

    def renumber(self, measured: Measured) -> None:
        """In place. Two faces of one frame never get the same track."""
        in_view = {face["track"] for face in measured["faces"]}
        for face in measured["faces"]:
            known = self.track_of(face["track"])
            if known not in in_view:
                face["track"] = known
                in_view.add(known)
