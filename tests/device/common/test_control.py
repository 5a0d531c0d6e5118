import itertools
import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.common.control import COMMANDS, CommandQueue


def last_switch(commands):
    return [command for command in commands if command != "recalibrate"][-1:]


@given(st.lists(st.sampled_from([*COMMANDS]), max_size=40))
def test_no_flood_of_commands_loses_the_last_pause_or_resume(sent):
    queue = CommandQueue()
    for command in sent:
        queue.put(command)
    a_second_a_call = types.SimpleNamespace(monotonic=itertools.count().__next__)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mien.common.control.time", a_second_a_call)
        taken = list(iter(queue.take, None))
    assert last_switch(taken) == last_switch(sent)
    assert len(taken) <= 3
