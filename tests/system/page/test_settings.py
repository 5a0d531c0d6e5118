import pytest
from playwright.sync_api import expect

from browsing import DESKTOP, PHONE, after_more_answers, press, turn_to
from mien.common.commands import parse_command
from support import wait_until


def test_each_control_sets_the_device_and_follows_it(open_page, device, scene):
    page = open_page(device.url, PHONE)
    turn_to(page, "Settings")
    page.get_by_role("radio", name="High").check()
    wait_until(lambda: device.controls.sensitivity == "high")
    device.commands.ask(parse_command("sensitivity low"))
    expect(page.get_by_role("radio", name="Low")).to_be_checked()

    page.get_by_label("From").fill("21:30")
    after_more_answers(page)
    press(page, "Set")
    expect(page.locator("#quiet-state")).to_have_text("21:30-07:00")
    page.get_by_label("Until").fill("21:30")
    press(page, "Set")
    expect(page.locator("#toast.failed")).to_contain_text("quiet_hours")
    assert device.controls.quiet_hours == "21:30-07:00"
    press(page, "Turn off")
    expect(page.locator("#quiet-state")).to_have_text("off")

    press(page, "Snooze")
    press(page, "1 hour")
    expect(page.locator("#hints")).to_contain_text("No alert is sent until")
    assert device.controls.snooze_min == 60
    obeyed_before = len(device.obeyed)
    press(page, "Snoozed")
    page.keyboard.press("Escape")
    press(page, "Snoozed")
    press(page, "End the snooze")
    expect(page.locator("#snooze")).to_have_text("Snooze")
    assert device.obeyed[obeyed_before:] == ["snooze off"]


def drag(page, start, end, *, by_touch):
    """From one place to another, in shares of the picture."""
    expect(page.locator("#sketch")).to_be_in_viewport(ratio=0.99)
    box = page.locator("#picture").bounding_box()
    first, last = (
        {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
        for x, y in (start, end)
    )
    if by_touch:
        screen = page.context.new_cdp_session(page)
        for kind, points in (("touchStart", [first]), ("touchMove", [last]), ("touchEnd", [])):
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    else:
        page.mouse.move(**first)
        page.mouse.down()
        page.mouse.move(**last)
        page.mouse.up()


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["mouse", "finger"])
def test_a_zone_is_drawn_from_any_corner_and_ends_at_the_edge(open_page, device, scene, screen):
    by_touch = screen is PHONE
    scene.size = (360, 640)
    page = open_page(device.url, screen)
    turn_to(page, "Settings")
    after_more_answers(page)
    press(page, "Draw a zone")
    drag(page, (0.5, 0.5), (0.5, 0.5), by_touch=by_touch)
    drag(page, (0.7, 0.4), (1.1, 0.1), by_touch=by_touch)
    expect(page.locator("#zones .zone")).to_have_count(1)
    (first,) = device.controls.ignore
    assert first == pytest.approx((0.7, 0.1, 0.3, 0.3), abs=0.01)
    shown, picture = (page.locator(part).bounding_box() for part in ("#zones .zone", "#picture"))
    assert (shown["x"] - picture["x"]) / picture["width"] == pytest.approx(0.7, abs=0.01)

    press(page, "Draw a zone")
    drag(page, (0.1, 0.6), (0.3, 0.9), by_touch=by_touch)
    expect(page.locator("#zones .zone")).to_have_count(2)
    page.get_by_role("button", name="Remove").first.dblclick()
    expect(page.locator("#zones .zone")).to_have_count(1)
    after_more_answers(page)
    (second,) = device.controls.ignore
    assert second == pytest.approx((0.1, 0.6, 0.2, 0.3), abs=0.01)
