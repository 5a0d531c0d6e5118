from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from browsing import NOT_MEASURED, PHONE, painted, photograph, press, turn_to
from mien.history.records import Activity, Alert

BERLIN = ZoneInfo("Europe/Berlin")
# The clocks go back that night, so it has 25 hours.
SUNDAY = datetime(2026, 10, 25, tzinfo=BERLIN)
MONDAY = SUNDAY + timedelta(days=1)
SIGNS = {"brows raised": 0.25, "eyes wide": 0.75}


def alert_at(when, **changes):
    fields = {"score": 0.9, "reason": "eyes wide", "duration_s": 42.0, "cause": "calmed"}
    return Alert(when.isoformat(), when.timestamp(), 1, signs=SIGNS, **fields | changes)


def live_through(history, start, hours, **minute):
    for index in range(60 * hours):
        history.add_moment(Activity(start.timestamp() + 60 * index, **minute))


@pytest.fixture
def page(open_page, device, scene):
    history = device.history
    live_through(history, SUNDAY, 7, cause="too_dark", cause_s=60)
    present = {"watched_s": 60, "present_s": 60}
    live_through(history, SUNDAY.replace(hour=9), 3, **present, cause="turned_away", cause_s=60)
    calm = {"judged_s": 60, "score": 0.0, "expression": "neutral"}
    live_through(history, SUNDAY.replace(hour=23), 1, **present, **calm)
    history.put_alert(alert_at(SUNDAY - timedelta(minutes=1), reason="on Saturday"))
    history.put_alert(alert_at(SUNDAY.replace(hour=23, minute=59), muted=True))
    history.put_alert(alert_at(MONDAY, reason="<i>on Monday", duration_s=None, cause="restarted"))
    rule_event = Alert("r", SUNDAY.timestamp(), 1, "eyes_shut", duration_s=12.0, cause="ended")
    history.put_alert(rule_event)
    history.save_everything()
    page = open_page(device.url, PHONE, timezone_id=BERLIN.key, now=MONDAY.replace(hour=12))
    turn_to(page, "History")
    return page


def test_a_day_holds_its_own_alerts_and_says_what_spoilt_it(page):
    alerts = page.locator("#past-alerts > li")
    expect(alerts.locator(".reason")).to_have_text(["<i>on Monday"])
    expect(alerts).to_contain_text("its end is not known")
    expect(page.locator("#total-present")).to_have_text(NOT_MEASURED)
    expect(page.get_by_role("button", name="Later")).to_be_disabled()

    press(page, "Earlier")
    expect(page.locator("#period-name")).to_have_text("Yesterday")
    expect(page.locator("#totals dd")).to_have_text(["1", "4.0 h", "25%", "neutral"])
    expect(page.locator("#history-advice")).to_contain_text("Turned away: put the camera")
    expect(alerts).to_contain_text("Yesterday, 23:59 · calmed after 42 s · muted")
    expect(page.locator("#rule-events li")).to_contain_text("held for 12 s")
    # The dark night is "cannot tell" too. A score of 0 shows, and the hours not watched do not.
    unknown, judged = (painted(page, "presence-chart", tone) for tone in ("unknown", "judged"))
    assert unknown / judged == pytest.approx(10, rel=0.3)
    assert 0 < painted(page, "score-chart", "judged") <= judged
    assert painted(page, "score-chart", "alert") > 0
    photograph(page, "day")
    alerts.locator("summary").click()
    expect(alerts.locator(".bar")).to_have_text(["eyes wide75%", "brows raised25%"])

    press(page, "Earlier")
    press(page, "Earlier")
    expect(page.locator("#period-name")).to_contain_text("23 Oct")
    expect(page.locator("#totals dd")).to_have_text([NOT_MEASURED] * 4)


def test_a_week_opens_its_days_and_a_day_its_hours(page):
    page.get_by_label("Week").check()
    expect(page.locator("#total-alerts")).to_have_text("3")
    plot = page.locator("#presence-chart .u-over")

    def tap_at(share):
        plot.tap(position={"x": share * plot.bounding_box()["width"], "y": 10})

    tap_at((5 * 24 + 11) / (7 * 24 + 1))
    press(page, "Open day")
    expect(page.locator("#period-name")).to_have_text("Yesterday")
    tap_at(11.6 / 25)
    expect(page.locator("#readout")).to_contain_text("15 min in view, 0% judged, turned away")
    press(page, "Open hour")
    expect(page.locator("#period-name")).to_have_text("Yesterday, 10:00 to 11:00")
    page.go_back()
    page.reload()
    expect(page.locator("#period-name")).to_have_text("Yesterday")


def test_a_long_list_comes_in_parts_and_erasing_asks_first(page, device):
    for minute in range(1, 15):
        device.history.put_alert(alert_at(MONDAY.replace(minute=minute)))
    page.reload()
    expect(page.locator("#past-alerts > li")).to_have_count(10)
    press(page, "Show more")
    expect(page.locator("#past-alerts > li")).to_have_count(15)
    dialog = page.get_by_role("dialog")
    press(page, "Erase history")
    press(dialog, "Cancel")
    press(page, "Erase history")
    press(dialog, "Erase")
    expect(page.locator("#past-alerts > li")).to_have_count(0)
    assert device.obeyed == ["erase"]


def test_a_history_that_is_turned_off_says_so(open_page, device):
    device.history = None
    with device.serving():
        page = open_page(device.url)
        turn_to(page, "History")
        expect(page.locator("#no-history")).to_contain_text("history.enabled")
        expect(page.locator("#totals")).to_be_hidden()
        expect(page.locator("#erase")).to_be_visible()  # corrections are kept all the same
