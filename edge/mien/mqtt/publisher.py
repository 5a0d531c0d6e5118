"""A device's side of the link: it sends the outbox's events and the newest of every other topic.

paho is handed one event and one summary at a time, so order holds and nothing piles up there.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo

from mien.common.clock import utc_now
from mien.common.limits import MAX_WAITING_COMMANDS
from mien.common.text import to_json
from mien.mqtt.connection import is_confirmed, pump_until
from mien.mqtt.event_sender import EventSender
from mien.mqtt.home_assistant import Announcement, withdrawal
from mien.mqtt.inbox import Inbox, Outcome
from mien.mqtt.link import CLOSE_WITHIN_S
from mien.mqtt.outbox import Outboxes
from mien.mqtt.payloads import Reply
from mien.mqtt.topics import OFFLINE, ONLINE, Topic, discovery_topic, topic

# Older than this, a result no longer says what the camera sees.
STATE_FRESH_S = 2.0
_HEARD_WITH_QOS: dict[Topic, int] = {"cmd": 1, "status": 0, "health": 0}


class _Posted(NamedTuple):
    text: str
    at_s: float


class _Newest:
    """The newest payload of each topic, posted by the loop's thread and taken by the link's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._posted: dict[Topic, _Posted] = {}
        self._unsent: set[Topic] = set()

    def post(self, name: Topic, text: str) -> None:
        with self._lock:
            self._posted[name] = _Posted(text, time.monotonic())
            self._unsent.add(name)

    def has(self, name: Topic) -> bool:
        return name in self._posted

    def mark_all_unsent(self) -> None:
        with self._lock:
            self._unsent = set(self._posted)

    def take(self, name: Topic, fresh_s: float = math.inf) -> str | None:
        with self._lock:
            if name not in self._unsent:
                return None
            self._unsent.remove(name)
            posted = self._posted[name]
        return posted.text if time.monotonic() - posted.at_s <= fresh_s else None


class Publisher:
    """A LinkUser. `post` and `finish` are for the loop's thread, and never wait.

    With an `announcement`, the device shows in Home Assistant.
    """

    def __init__(
        self,
        device: str,
        outboxes: Outboxes,
        inbox: Inbox,
        *,
        announcement: Announcement | None,
        wake: Callable[[], None],
    ) -> None:
        self.device = device
        self.outboxes = outboxes
        self.inbox = inbox
        self.finished = threading.Event()
        self.wake = wake
        self._announcement = announcement
        self._replies: deque[Reply] = deque(maxlen=MAX_WAITING_COMMANDS)
        self._newest = _Newest()
        self._events: EventSender
        self._summary_in_flight: MQTTMessageInfo | None = None
        self._is_announced = False
        self._is_finishing = False

    def post(self, name: Topic, payload: Mapping[str, object]) -> None:
        """Send it in place of any on that topic that still waits."""
        self._newest.post(name, to_json(payload))
        self.wake()

    def finish(self) -> None:
        """Nothing more will come. `finished` is set once the broker has it all."""
        self._is_finishing = True
        self.wake()

    def prepare(self, client: Client) -> None:
        client.will_set(topic(self.device, "status"), OFFLINE, qos=1, retain=True)
        client.on_message = self._on_message
        self._events = EventSender(client, self.device, self.outboxes)
        self._summary_in_flight = None
        self._is_announced = False

    def greet(self, client: Client) -> None:
        # First, so that whoever sees `online` may send a command.
        client.subscribe(list(self._heard_with_qos().items()))
        if self._announcement:
            self._send_announcement(client, self._announcement)

    def work(self, client: Client) -> None:
        is_finishing = self._is_finishing  # read first: all that was posted before it is seen below
        if not self._is_announced:
            if self._announcement and not self._newest.has("home"):
                return
            self._announce(client)
        self._events.work()
        self._send_summary(client)
        if not client.want_write():  # a stalled broker gets the newest later, not a backlog
            self._send(client, "home", retain=True)
            self._send(client, "controls", retain=True)
            self._send(client, "state", retain=False, fresh_s=STATE_FRESH_S)
            self._send(client, "health", retain=True)
            self._send_replies(client)
        if is_finishing and not (self.outboxes.waiting or self._summary_in_flight):
            self.finished.set()

    def leave(self, client: Client) -> None:
        # A socket that is closed with an echo unread is reset, and the broker then sends the will.
        unsubscribed = threading.Event()
        client.on_unsubscribe = lambda *_: unsubscribed.set()
        client.unsubscribe(list(self._heard_with_qos()))
        pump_until(client, unsubscribed.is_set, CLOSE_WITHIN_S / 4)
        message = client.publish(topic(self.device, "status"), OFFLINE, qos=1, retain=True)
        pump_until(client, lambda: is_confirmed(message), CLOSE_WITHIN_S / 2)

    def _announce(self, client: Client) -> None:
        self._is_announced = True
        self._newest.mark_all_unsent()
        # Before `online`, or Home Assistant would show what an earlier run left there.
        self._send(client, "home", retain=True)
        self._send(client, "controls", retain=True)
        client.publish(topic(self.device, "status"), ONLINE, qos=1, retain=True)

    def _heard_with_qos(self) -> dict[str, int]:
        heard = {topic(self.device, name): qos for name, qos in _HEARD_WITH_QOS.items()}
        # For what an earlier run has left in Home Assistant.
        if self._announcement:
            return heard | {discovery_topic(self.device): 0}
        return heard | {topic(self.device, "home"): 0}

    def _send_announcement(self, client: Client, announcement: Announcement) -> None:
        client.publish(discovery_topic(self.device), to_json(announcement), qos=1, retain=True)

    def _withdraw_entities(self, client: Client, earlier: bytes) -> None:
        """Those that an earlier run announced, and this one does not."""
        if self._announcement and (removal := withdrawal(earlier, self._announcement)):
            self._send_announcement(client, removal)
            self._send_announcement(client, self._announcement)

    def _withdraw_device(self, client: Client) -> None:
        """Or Home Assistant would go on showing an earlier run's last `home` as the present."""
        for full_topic in (discovery_topic(self.device), topic(self.device, "home")):
            client.publish(full_topic, b"", qos=1, retain=True)

    def _reply(self, outcome: Outcome) -> None:
        self._replies.append(Reply(device=self.device, time=utc_now(), **outcome._asdict()))
        self.wake()

    def _send_replies(self, client: Client) -> None:
        while self._replies:
            client.publish(topic(self.device, "reply"), to_json(self._replies.popleft().as_dict()))

    def _send_summary(self, client: Client) -> None:
        if self._summary_in_flight and not is_confirmed(self._summary_in_flight):
            return
        self._summary_in_flight = None
        if summary := self._newest.take("summary"):
            full_topic = topic(self.device, "summary")
            self._summary_in_flight = client.publish(full_topic, summary, qos=1, retain=True)

    def _send(
        self, client: Client, name: Topic, *, retain: bool, fresh_s: float = math.inf
    ) -> None:
        if text := self._newest.take(name, fresh_s):
            client.publish(topic(self.device, name), text, retain=retain)

    def _on_message(self, client: Client, _user: object, message: MQTTMessage) -> None:
        payload = bytes(message.payload)
        if message.topic == topic(self.device, "cmd"):
            self.inbox.hear_command(payload, self._reply, retained=message.retain)
        elif message.topic == topic(self.device, "health"):
            self.inbox.hear_health(payload, retained=message.retain)
        elif message.retain:
            self._clear_what_an_earlier_run_left(client, message.topic, payload)
        elif message.topic == topic(self.device, "status") and payload == OFFLINE:
            # The late will of a broken connection, or a namesake that left.
            self._is_announced = False

    def _clear_what_an_earlier_run_left(
        self, client: Client, full_topic: str, payload: bytes
    ) -> None:
        if full_topic == discovery_topic(self.device):
            self._withdraw_entities(client, payload)
        elif full_topic == topic(self.device, "home"):
            self._withdraw_device(client)
