import pytest

from scripted_page import ScriptedDevice


@pytest.fixture
def device(bundle, tmp_path, monkeypatch):
    for name in ("JOURNAL_STREAM", "NOTIFY_SOCKET"):
        monkeypatch.delenv(name, raising=False)
    return ScriptedDevice(bundle, tmp_path)
