import itertools
import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.common.commands import COMMAND_NAMES, Command, CommandQueue, parse_command
from mien.common.errors import MienError
from mien.common.limits import MAX_WAITING_COMMANDS

MARKS = ("wrong", "right", "undo")
commands = st.builds(Command, st.sampled_from(COMMAND_NAMES), st.integers(0, 99).map(str))


def drain(queue):
    a_second_a_call = types.SimpleNamespace(monotonic=itertools.count().__next__)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mien.common.commands.time", a_second_a_call)
        return list(iter(queue.take, None))


def last_of_each_setting(sent):
    settings = [command for command in sent if command.name not in MARKS]
    return {command.name.replace("resume", "pause"): command for command in settings}


@given(st.lists(commands, max_size=60))
def test_no_flood_loses_the_last_pause_or_setting_or_leaves_a_sender_unanswered(sent):
    queue = CommandQueue()
    flood = [Command("wrong", f"alert-{number}") for number in range(2 * MAX_WAITING_COMMANDS)]
    answers = [queue.put(command) for command in flood + sent]

    taken = drain(queue)

    assert last_of_each_setting(request.command for request in taken) == last_of_each_setting(sent)
    assert len(taken) <= MAX_WAITING_COMMANDS + len(COMMAND_NAMES)
    assert [answer for answer in answers if not answer.done()] == [each.answer for each in taken]


def test_marks_of_different_alerts_are_all_obeyed_in_their_order():
    sent = [Command("wrong", "a"), Command("wrong", "b"), Command("undo", "a")]
    queue = CommandQueue()
    for command in sent:
        queue.put(command)
    assert [request.command for request in drain(queue)] == sent


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "send one of pause"),
        ("hunter2", "send one of pause"),
        ("erase hunter2", "erase: send this word alone"),
        ("ignore " + "hunter2" * 1000, "at most 4 KB"),
    ],
)
def test_a_bad_command_gets_its_remedy_and_is_not_repeated(text, words):
    with pytest.raises(MienError, match=words) as refusal:
        parse_command(text)
    assert "hunter2" not in str(refusal.value)
