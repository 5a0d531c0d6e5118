import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.common.control import CommandQueue
from mien.mqtt.inbox import Inbox


@pytest.mark.parametrize("payload", [b"pause", b" Pause\r\n", b'"pause"', b"'PAUSE'"])
def test_a_command_as_people_send_it_is_obeyed(payload):
    commands = CommandQueue()
    Inbox(commands).hear_command(payload, retained=False)
    assert commands.take() == "pause"


@given(st.binary() | st.sampled_from([b"[]", b'{"run": 1}', b"[" * 5000]))
def test_rubbish_is_neither_a_command_nor_a_namesake(payload):
    commands = CommandQueue()
    inbox = Inbox(commands)
    inbox.hear_command(payload, retained=False)
    inbox.hear_health(payload, retained=False)
    assert commands.take() is None
    assert not inbox.name_clash
