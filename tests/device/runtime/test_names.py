import re
from pathlib import Path

import pytest

from mien.common.errors import MienError
from mien.runtime.names import client_id, default_device_name, parse_device_name


@pytest.mark.parametrize("name", ["", "a/b", "a+", "#", "..", "$SYS", "a b", "a\n", "x" * 65])
def test_a_name_that_means_something_in_a_topic_is_refused(name):
    with pytest.raises(MienError):
        parse_device_name(name)


def test_the_default_name_is_valid_and_steady(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "Zoë's pi.local")
    assert re.fullmatch(r"Zo--s-pi-[0-9a-f]{6}", parse_device_name(default_device_name()))
    assert default_device_name() == default_device_name()


def test_two_boards_on_defaults_differ_in_name_and_in_client_id(monkeypatch):
    seen = []
    for machine_id in ("1", "2"):
        monkeypatch.setattr("mien.runtime.names._machine_id", lambda known=machine_id: known)
        seen += [default_device_name(), client_id("hall", Path("/var/lib/mien"))]
    assert len(set(seen)) == 4
    assert client_id("hall", Path("/var/lib/mien")) == seen[-1]
