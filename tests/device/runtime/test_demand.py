"""Only the frames that somebody reads are analysed, and the alerts stay the same."""

import threading
from dataclasses import replace

import pytest

from mien.analysis.pipeline import Pipeline
from mien.analysis.rules.judge import RuleJudge
from mien.capture.feed import FileFeed
from mien.capture.source import SAMPLE_CLIP
from mien.common.commands import CommandQueue
from mien.mqtt.config import MqttConfig
from mien.mqtt.inbox import Inbox
from mien.mqtt.outbox import Outboxes
from mien.mqtt.publisher import Publisher
from mien.runtime.config import Config
from mien.runtime.loop import Controls, Loop
from mien.runtime.marks import Marks
from mien.runtime.muting import Gates
from mien.runtime.reporters import Reported, reporters
from mien.runtime.sink import Sink
from mien.runtime.stored import open_stored
from support import write_video


class Viewer(Sink):
    """Wants every frame from `from_s` until `until_s`, as a page does while it is open."""

    def __init__(self, from_s=0.0, until_s=0.0):
        self.times = []
        self.events = []
        self._from_s = from_s
        self._until_s = until_s

    def wants_every_frame(self):
        now_s = self.times[-1] if self.times else 0.0
        return self._from_s <= now_s < self._until_s

    def on_frame(self, frame, result):
        self.times.append(frame.t)

    def on_events(self, events):
        self.events += events


def play(clip, viewer, bundle, folder, more_sinks=()):
    pipeline = Pipeline(bundle)
    stored = open_stored(folder, Config(), pipeline)
    marks = Marks(stored.corrections, stored.outboxes.alerts)
    controls = Controls(CommandQueue(), stored.pause, stored.adjustments, marks, threading.Event())
    feed = FileFeed(clip, fast=True)
    Loop(feed, pipeline, RuleJudge([], ()), [viewer, *more_sinks], controls).run()
    return viewer


def test_frames_between_ticks_are_analysed_only_while_they_are_wanted(face, bundle, tmp_path):
    clip = write_video(tmp_path / "three.mp4", [face] * 90, fps=30)
    viewer = play(clip, Viewer(from_s=1, until_s=2), bundle, tmp_path)
    seconds = [int(t + 1e-6) for t in viewer.times]
    assert [seconds.count(second) for second in range(3)] == [4, 30, 4]


def test_alerts_are_the_same_whether_or_not_anybody_watches(bundle, tmp_path):
    unwatched = play(SAMPLE_CLIP, Viewer(), bundle, tmp_path)
    watched = play(SAMPLE_CLIP, Viewer(until_s=99), bundle, tmp_path)
    assert len(watched.times) == pytest.approx(3 * len(unwatched.times), abs=2)
    assert [event.event for event in unwatched.events] == ["start", "end"]
    for sparse, full in zip(unwatched.events, watched.events, strict=True):
        assert replace(sparse, id=full.id) == full


@pytest.mark.parametrize(
    ("config", "frames"),
    [
        (MqttConfig(), 4),
        (MqttConfig(state_interval_s=0.25), 4),
        (MqttConfig(state_interval_s=0.1), 30),
        (MqttConfig(state_interval_s=0.1, state=False), 4),
    ],
)
def test_only_a_short_state_interval_asks_for_every_frame(config, frames, face, bundle, tmp_path):
    clip = write_video(tmp_path / "second.mp4", [face] * 30, fps=30)
    outboxes = Outboxes.of(tmp_path, for_broker=True)
    inbox = Inbox(CommandQueue())
    publisher = Publisher("hall", outboxes, inbox, announcement=None, wake=lambda: None)
    gates = Gates.shut_while(lambda: None)
    reported = Reported(Pipeline(bundle), RuleJudge([], ()), gates, judged_today=lambda: None)
    sinks = reporters(publisher, config, reported)
    viewer = play(clip, Viewer(), bundle, tmp_path, sinks)
    assert len(viewer.times) == frames
