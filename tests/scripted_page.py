"""The live page's real server, with results that a test makes up in place of the loop's."""

import types
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from mien.analysis.records.events import Event
from mien.analysis.records.frames import Reading
from mien.analysis.records.observation import LIP_STATES, STATE_NAMES
from mien.analysis.records.results import Anxiety, Expression, Face, Result
from mien.capture.frame import Frame
from mien.common.commands import CommandQueue
from mien.common.control import DeviceStatus
from mien.common.errors import MienError
from mien.history.store import History
from mien.learning.lessons import Lessons
from mien.runtime.adjustments import Adjustments
from mien.runtime.controls_file import Adjustable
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
    """Its history, its settings and its lessons are real. `obeyed` has the text of each command."""

    def __init__(self, bundle, folder, name="hall"):
        folder.mkdir(exist_ok=True)
        self.name = name
        self.folder = folder
        self.lessons = Lessons(folder / "examples", bundle)
        self.history = History(folder, keep_days=30)
        self.blind_spot = None
        self.broker_fault = None
        self.markable = set()
        self.commands = CommandQueue()
        self.obeyed = []
        self._adjustments = Adjustments(folder, Adjustable(), timezone=None)
        self._pipeline = types.SimpleNamespace(
            readings={}, owners=types.SimpleNamespace(recognized={})
        )
        self._extractor = bundle.features.start()
        self._crop_shape = bundle.features.crop_format.shape

    @property
    def controls(self):
        return self._adjustments.state()

    @contextmanager
    def serving(self, address=0, others=(), **settings):
        """`others` are the names of further cameras."""
        config = ViewConfig(address=address, **settings)
        with page_server(config, self.folder, [self.name, *others]) as self.server:
            self.announcement = self.server.announcement
            self.url = self.announcement.split()[5]
            with self.showing_on(self.server):
                yield self

    @contextmanager
    def showing_on(self, server):
        device = Device(
            name=self.name,
            is_file=False,
            pipeline=self._pipeline,
            lessons=self.lessons,
            commands=self.commands,
            history=self.history,
            judged_today=lambda: None,
            broker_fault=lambda: self.broker_fault,
            corrections=types.SimpleNamespace(listed=list, markable=lambda: self.markable),
        )
        with server.showing(device) as self.state:
            yield

    def reading_of(self, track):
        """Each track has features of its own."""
        crop = np.random.default_rng(track).integers(0, 256, self._crop_shape, np.uint8)
        return Reading(crop, self._extractor(crop))

    def show(self, *faces, size=(640, 360), merged=()):
        readable = [face.track for face in faces if face.expression]
        self._pipeline.readings = {track: self.reading_of(track) for track in readable}
        pixels = np.full((size[1], size[0], 3), 128, np.uint8)
        self.state.on_frame(Frame(pixels, 0, 0.0), Result(0.0, size, faces, merged=merged))
        self.state.on_status(DeviceStatus("running", self.blind_spot, controls=self.controls))

    def obey(self):
        if request := self.commands.take():
            self.obeyed.append(str(request.command))
            try:
                request.answer.set_result(self._effect_of(request.command))
            except MienError as error:
                request.answer.set_exception(error)

    def _effect_of(self, command):
        if command.name in ("sensitivity", "snooze", "quiet", "ignore"):
            return self._adjustments.obey(command)
        if command.name == "erase":
            self.history.erase()
            self.state.on_erase()
        self.state.on_command(command)
        return "done"


@pytest.fixture
def device(bundle, tmp_path, monkeypatch):
    for name in ("JOURNAL_STREAM", "NOTIFY_SOCKET"):
        monkeypatch.delenv(name, raising=False)
    return ScriptedDevice(bundle, tmp_path)
