import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.common.commands import Command, CommandQueue
from mien.mqtt.inbox import Inbox, Outcome


@pytest.mark.parametrize(
    "payload", [b"pause", b" Pause\r\n", b'"pause"', b"'PAUSE'", b"\xef\xbb\xbfpause"]
)
def test_a_command_as_people_send_it_is_answered_once_it_is_obeyed(payload):
    commands = CommandQueue()
    replies = []
    Inbox(commands).hear_command(payload, replies.append, retained=False)
    request = commands.take()
    assert (request.command, replies) == (Command("pause"), [])
    request.answer.set_result("done")
    assert replies == [Outcome("pause", ok=True, message="done")]


@given(st.binary(min_size=1) | st.sampled_from([b"[]", b'{"run": 1}', b"[" * 5000]))
def test_rubbish_is_neither_a_command_nor_a_namesake(payload):
    commands = CommandQueue()
    inbox = Inbox(commands)
    replies = []
    inbox.hear_command(payload, replies.append, retained=False)
    inbox.hear_health(payload, retained=False)
    assert commands.take() is None
    assert [reply.ok for reply in replies] == [False]
    assert not inbox.name_clash
