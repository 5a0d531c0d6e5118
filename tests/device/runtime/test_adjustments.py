from contextlib import suppress
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.common.clock import DAY_S
from mien.common.commands import parse_command
from mien.common.control import ControlState
from mien.common.errors import MienError
from mien.runtime.adjustments import Adjustments
from mien.runtime.controls_file import Adjustable


def started(folder, zone="UTC", **configured):
    return Adjustments(folder, Adjustable(**configured), ZoneInfo(zone))


def obey(adjustments, *texts):
    for text in texts:
        adjustments.obey(parse_command(text))
    return adjustments


def test_all_of_them_outlive_a_restart(clock, tmp_path):
    texts = ["sensitivity HIGH", "ignore [[0.5, 0, 0.5, 1]]", "quiet 22-7", "snooze 1 hour"]
    obey(started(tmp_path), *texts)
    assert started(tmp_path).state() == ControlState(
        "high", ((0.5, 0, 0.5, 1),), "22:00-07:00", "2026-01-01T13:00:00.000Z", 60, "snoozed"
    )


def test_a_change_to_the_config_wins_over_an_earlier_command_to_that_key_alone(tmp_path):
    obey(started(tmp_path, quiet_hours="1-2"), "sensitivity high", "quiet off")
    state = started(tmp_path, quiet_hours="1-2", sensitivity="low").state()
    assert (state.sensitivity, state.quiet_hours) == ("low", None)
    assert started(tmp_path, quiet_hours="1-2").state().sensitivity == "normal"


@pytest.mark.parametrize(
    "typed", ["22:00-07:00", "22-7", "22.00 \N{EN DASH} 7.00", "10 PM to 7am", "10:00pm-7:00 am"]
)
def test_quiet_hours_as_people_type_them_follow_the_local_time(clock, tmp_path, typed):
    adjustments = obey(started(tmp_path, "America/New_York"), f"quiet {typed}")
    muted = []
    for _ in range(24):  # from 7 in the morning there
        muted.append(adjustments.muted())
        clock.run_for(3600)
    assert muted == [None] * 15 + ["quiet_hours"] * 9


@pytest.mark.parametrize(
    ("typed", "minutes"),
    [("90", 90), ("15 min", 15), ("1,5h", 90), ("24 Hours", 1440), ("2 days", 2880), ("off", None)],
)
def test_a_snooze_as_people_type_it(tmp_path, typed, minutes):
    assert obey(started(tmp_path), "snooze 5", f"snooze {typed}").state().snooze_min == minutes


@pytest.mark.parametrize("is_restarted", [False, True])
@pytest.mark.parametrize("jump_s", [0, -3 * DAY_S, 3 * DAY_S])
def test_no_wrong_clock_lengthens_a_snooze_or_revives_it(clock, tmp_path, jump_s, is_restarted):
    adjustments = obey(started(tmp_path), "snooze 10")
    clock.wall_s += jump_s
    if is_restarted:
        adjustments = started(tmp_path)
    clock.run_for(599)
    assert adjustments.muted() == ("snoozed" if jump_s <= 0 else None)
    clock.run_for(1)
    adjustments.keep_up()
    assert adjustments.state() == ControlState()
    clock.wall_s -= 9 * DAY_S
    assert started(tmp_path).muted() is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sensitivity", "sensitivity: must be 'low', 'normal' or 'high'"),
        ("snooze", "snooze: want minutes"),
        ("snooze -5", "snooze: want minutes"),
        ("snooze 8 days", "send pause"),
        ("quiet 25:00-07:00", "quiet_hours: want two times"),
        ("quiet 22:00", "quiet_hours: want two times"),
        *[
            (f"quiet {typed}", "morning or evening")
            for typed in ("11-7", "10:30-6:00", "10-7am", "9-11pm", "10pm-7")
        ],
        ("quiet 0-24", "the same time"),
        ("ignore left half", "ignore: want JSON"),
        ("ignore " + "[" * 3000, "ignore: want JSON"),
        ("ignore [0.7, 0, 0.3, 0.4]", r"ignore: want \[\[left"),
        ("ignore [[0, 0, 320, 240]]", "ignore"),
        ("ignore [[0, 0, 1, 1], [0.5, 0.5, 0, 0.3]]", r"ignore\[2\]: covers none"),
        ("ignore [[0, 0, NaN, 1]]", "ignore"),
    ],
)
def test_a_bad_value_names_its_key_and_changes_nothing(tmp_path, text, words):
    adjustments = started(tmp_path)
    with pytest.raises(MienError, match=words):
        obey(adjustments, text)
    assert (adjustments.state(), list(tmp_path.iterdir())) == (ControlState(), [])


@given(
    st.sampled_from(["sensitivity", "snooze", "quiet", "ignore"]),
    st.text() | st.text("0123456789:.,-[] apmh"),
)
def test_any_text_is_refused_or_outlives_a_restart(tmp_path_factory, name, argument):
    folder = tmp_path_factory.mktemp("state")
    adjustments = started(folder)
    with suppress(MienError):
        obey(adjustments, f"{name} {argument}")
    assert started(folder).state() == adjustments.state()


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff", b'{"choices": {"sensitivity": {"value": 7, "in_place_of": "low"}}}'],
)
def test_a_damaged_file_leaves_the_config_in_force(tmp_path, caplog, content):
    (tmp_path / "controls.json").write_bytes(content)
    assert started(tmp_path, sensitivity="low").state() == ControlState("low")
    assert "cannot be read" in caplog.text


def test_a_setting_holds_while_the_disk_refuses_it_and_is_saved_later(tmp_path, monkeypatch):
    monkeypatch.setattr("mien.runtime.saver.RETRY_DISK_EVERY_S", 0)
    adjustments = obey(started(tmp_path / "gone"), "sensitivity low")
    assert adjustments.state().sensitivity == "low"
    assert "a restart would undo it" in adjustments.fault
    (tmp_path / "gone").mkdir()
    adjustments.keep_up()
    assert (adjustments.fault, started(tmp_path / "gone").state().sensitivity) == (None, "low")
