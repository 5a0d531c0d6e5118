import itertools
import types
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from mien.mqtt.inbox import COMMANDS, Inbox


@given(st.lists(st.sampled_from([*COMMANDS]), max_size=40))
def test_no_flood_of_commands_loses_the_last_pause_or_resume(payloads):
    inbox = Inbox()
    for payload in payloads:
        inbox.hear_command(payload, retained=False)
    seconds = types.SimpleNamespace(monotonic=itertools.count().__next__)
    with mock.patch("mien.mqtt.inbox.time", seconds):
        taken = [*iter(inbox.take_command, None)]
    sent = [payload.decode() for payload in payloads]
    switches = [[c for c in commands if c != "recalibrate"][-1:] for commands in (sent, taken)]
    assert switches[0] == switches[1]
    assert len(taken) <= 3


@given(st.binary() | st.sampled_from([b"[]", b'{"run": 1}', b"[" * 5000]))
def test_rubbish_is_neither_a_command_nor_a_namesake(payload):
    inbox = Inbox()
    inbox.hear_command(payload, retained=False)
    inbox.hear_health(payload, retained=False)
    assert (inbox.take_command(), inbox.name_clash) == (None, False)
