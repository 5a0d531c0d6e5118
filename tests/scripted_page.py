"""The live page's real server, with results that a test makes up in place of the loop's."""

import types
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from mien.analysis.records.events import Event
from mien.analysis.records.frames import Reading
from mien.analysis.records.observation import LIP_STATES, STATE_NAMES
from mien.analysis.records.results import Anxiety, Expression, Face, Result
from mien.capture.frame import Frame
from mien.common.commands import CommandQueue
from mien.common.control import DeviceStatus
from mien.learning.lessons import Lessons
from mien.web.cameras import Device
from mien.web.config import ViewConfig
from mien.web.page import page_server


def person(track, status="calm", score=0.1, box=None):
    return Face(
        track=track,
        box=box or (150 * track - 100, 80, 100, 120),
        expression=Expression({"neutral": 0.75, "happiness": 0.25}),
        states=dict.fromkeys(STATE_NAMES, 0.5),
        anxiety=Anxiety(status, score, personal=0.6),
    )


def unreadable(track, code="turned_away"):
    return Face(track, person(track).box, anxiety=Anxiety("unknown", code=code))


def masked(track):
    face = person(track)
    return replace(
        face,
        states=face.states | dict.fromkeys(LIP_STATES),
        anxiety=Anxiety("unknown", code="mouth_hidden"),
    )


def alert_start(track):
    return Event(f"alert-{track}", "start", track, 0.9, "eyes wide", 0.0)


class ScriptedDevice:
    def __init__(self, bundle, folder):
        self.folder = folder
        self.lessons = Lessons(folder / "examples", bundle)
        self.blind_spot = None
        self.commands = CommandQueue()
        self._pipeline = types.SimpleNamespace(readings={})
        self._extractor = bundle.features.start()
        self._crop_shape = bundle.features.crop_format.shape

    @contextmanager
    def serving(self, address=0, **settings):
        device = Device(
            "hall", self._pipeline, self.lessons, self.commands, 0.7, None, lambda: None, None
        )
        config = ViewConfig(address=address, **settings)
        with page_server(config, self.folder, ["hall"]) as page, page.showing(device) as self.state:
            self.announcement = page.announcement
            self.url = page.announcement.split()[5]
            yield self

    def reading_of(self, track):
        """Each track has features of its own."""
        crop = np.random.default_rng(track).integers(0, 256, self._crop_shape, np.uint8)
        return Reading(crop, self._extractor(crop))

    def show(self, *faces, size=(640, 360)):
        readable = [face.track for face in faces if face.expression]
        self._pipeline.readings = {track: self.reading_of(track) for track in readable}
        pixels = np.full((size[1], size[0], 3), 128, np.uint8)
        self.state.on_frame(Frame(pixels, 0, 0.0), Result(0.0, size, faces))
        self.state.on_status(DeviceStatus("running", blind_spot=self.blind_spot))
