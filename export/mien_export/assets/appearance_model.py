"""Makes mien's face/appearance.npz: how to lay a face flat, and what varies within one person.

Run as `python -m mien_export.assets.appearance_model DATA_FOLDER`, in about two minutes. It learns
from RAVDESS and from FairFace's odd-numbered photos, in made-up rooms. No bundle depends on it.
"""

import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from mien.analysis.face.appearance import HALVES, NODES, edges_of
from mien.analysis.face.learnt import APPEARANCE_PATH
from mien.analysis.face.mesh import Mesh
from mien.analysis.face.track import Tracker
from mien.capture.files import read_frames
from mien.common.arrays import Arrays, Floats, Pixels
from mien_export.assets.actors import training_clips
from mien_export.datasets.fairface import read_fairface, with_border
from mien_export.datasets.ravdess import Clip
from mien_export.datasets.rooms import Room, random_room

FRAMES_AN_ACTOR = 300
ROOMS_A_PHOTO = 3
# A photo is shrunk to the size that the rooms are made for.
PHOTO_PX = 220
# The flat face's width at three heights, in shares of the average mesh's width and height. It
# narrows toward the chin, to leave out the background.
FLAT_HEIGHTS = (-0.03, 0.55, 0.95)
FLAT_WIDTHS = (0.85, 0.85, 0.55)
# Of the thin-plate spline, on a face of height 1. With less, the nodes follow the mesh's jitter.
SMOOTHING = 0.5
# The variation that is played down: an actor's, a photo's between rooms, and that between photos.
# The last holds whatever sets one camera apart from another.
ACTOR_WEIGHT = 0.6
ROOM_WEIGHT = 0.4
BETWEEN_PHOTOS_WEIGHT = 0.3
NUISANCE_DIRECTIONS = 112


def _mesh_in(picture: Pixels, tracker: Tracker) -> Mesh | None:
    tracker.reset()
    return next(iter(tracker.step(picture, 0.0).values()), None)


def _node_weights(pictures: Iterable[Pixels], tracker: Tracker) -> Floats:
    """(NODES², mesh points): each node of a grid on the average face, as a blend of the points."""
    meshes = filter(None, (_mesh_in(picture, tracker) for picture in pictures))
    average = np.mean([mesh.points[:, :2] for mesh in meshes], axis=0)
    average -= average.min(axis=0)
    average /= average[:, 1].max()
    heights = np.linspace(FLAT_HEIGHTS[0], FLAT_HEIGHTS[-1], NODES)
    across, ys = np.meshgrid(np.linspace(-0.5, 0.5, NODES), heights)
    xs = average[:, 0].max() * (0.5 + across * np.interp(ys, FLAT_HEIGHTS, FLAT_WIDTHS))
    nodes = np.column_stack([xs.ravel(), ys.ravel()])
    spline = RBFInterpolator(average, np.eye(len(average)), smoothing=SMOOTHING)
    return np.asarray(spline(nodes), np.float32)


def _actors_frames(clips: list[Clip], rng: np.random.Generator) -> Iterator[list[Pixels]]:
    for actor in sorted({clip.actor for clip in clips}):
        paths = [clip.path for clip in clips if clip.actor == actor]
        frames = [frame.pixels_bgr for path in paths for frame in read_frames(path)]
        yield [frames[index] for index in rng.permutation(len(frames))[:FRAMES_AN_ACTOR]]


def _training_photos(data: Path) -> Iterator[Pixels]:
    paths = sorted(photo.path for photo in read_fairface(data) if photo.is_for_training)
    for path in paths:
        framed = with_border(path)
        small = cv2.resize(framed, (PHOTO_PX, PHOTO_PX), interpolation=cv2.INTER_AREA)
        yield np.asarray(small, np.uint8)


def _edges_by_person(
    people: Iterable[list[Pixels]], node_weights: Floats, rng: np.random.Generator
) -> list[Floats]:
    """For each person, (pictures, HALVES, length). Every third picture is left as it is."""
    tracker = Tracker(max_faces=1)
    by_person = []
    for pictures in people:
        edges = []
        for index, picture in enumerate(pictures):
            room = random_room(rng) if index % 3 else Room()
            filmed = room.film(picture, rng)
            mesh = _mesh_in(filmed, tracker)
            if mesh:
                edges.append(edges_of(filmed, mesh, node_weights))
        if len(edges) > 1:
            by_person.append(np.array(edges))
    return by_person


def _covariance_within(people: list[Floats]) -> Floats:
    deviations = np.concatenate([rows - rows.mean(axis=0) for rows in people])
    return np.asarray(deviations.T @ deviations / (len(deviations) - len(people)))


def _nuisance(actors: list[Floats], photos: list[Floats]) -> Floats:
    """Rows N such that x - NᵀNx varies no more in their directions than in the next largest."""
    covariance = (
        ACTOR_WEIGHT * _covariance_within(actors)
        + ROOM_WEIGHT * _covariance_within(photos)
        + BETWEEN_PHOTOS_WEIGHT * np.cov(np.concatenate(photos).T)
    )
    _, variances, directions = np.linalg.svd(covariance, hermitian=True)
    kept_shares = np.sqrt(variances[NUISANCE_DIRECTIONS] / variances[:NUISANCE_DIRECTIONS])
    return np.asarray(np.sqrt(1 - kept_shares)[:, None] * directions[:NUISANCE_DIRECTIONS])


def fit_whitening(actors: list[Floats], photos: list[Floats]) -> Arrays:
    """Both hold one (pictures, HALVES, length) array for each person."""
    means = [np.concatenate(people).mean(axis=0) for people in (actors, photos)]
    nuisance = [
        _nuisance([edges[:, half] for edges in actors], [edges[:, half] for edges in photos])
        for half in range(HALVES)
    ]
    return {"mean": np.mean(means, axis=0), "nuisance": np.array(nuisance, np.float16)}


def fit_appearance(
    at_rest: Iterable[Pixels],
    filmed: Iterable[list[Pixels]],
    photos: Iterable[Pixels],
    rng: np.random.Generator,
) -> bytes:
    """The file's content. `filmed` has several pictures of each person, and `photos` has one."""
    node_weights = _node_weights(at_rest, Tracker(max_faces=1))
    actors = _edges_by_person(filmed, node_weights, rng)
    in_rooms = _edges_by_person(([photo] * ROOMS_A_PHOTO for photo in photos), node_weights, rng)
    model = {"node_weights": node_weights, **fit_whitening(actors, in_rooms)}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **model)
    return buffer.getvalue()


def _built_in_model(data: Path) -> bytes:
    rng = np.random.default_rng(0)
    clips = training_clips(data / "ravdess")
    neutral_clips = [clip for clip in clips if clip.emotion == "neutral"]
    at_rest = (next(read_frames(clip.path)).pixels_bgr for clip in neutral_clips)
    return fit_appearance(at_rest, _actors_frames(clips, rng), _training_photos(data), rng)


if __name__ == "__main__":
    APPEARANCE_PATH.write_bytes(_built_in_model(Path(sys.argv[1])))
