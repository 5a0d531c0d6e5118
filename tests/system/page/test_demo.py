import re

from playwright.sync_api import expect

from browsing import PHONE, address_of, painted, photograph, press, turn_to
from support import MIEN, wait_until


def test_the_demo_through_an_alert_a_correction_a_lesson_and_each_command(open_page, start):
    demo = start(*MIEN, "demo")
    desktop = open_page(address_of(demo))
    phone = open_page(address_of(demo), PHONE, color_scheme="dark")
    for name, page in {"desktop": desktop, "phone": phone}.items():
        expect(page.locator("#status")).to_have_text("Alert")
        expect(page.locator("#hints")).to_contain_text(re.compile("brow|eye|lip|mouth", re.I))
        wait_until(lambda page=page: painted(page, "timeline", "alert"))
        photograph(page, name)
        assert page.evaluate("document.getElementById('picture').naturalWidth") == 640
    press(phone, "This alert is right")
    expect(desktop.locator("#alerts")).to_contain_text("You marked it right")
    expect(desktop.locator("#alerts")).to_contain_text("calmed after")
    desktop.locator("#alerts summary").first.click()
    expect(desktop.locator("#alerts .bar").first).to_contain_text("%")
    turn_to(phone, "Teach")
    expect(phone.locator("#corrections li")).to_contain_text("Right: ")
    press(phone, "Undo")
    expect(desktop.locator("#alerts")).to_contain_text("Was it right?")

    phone.get_by_label("Your name").fill("<b>Zoë")
    press(phone, "Remember this face")
    expect(phone.locator("#resting-faces li")).to_contain_text("<b>Zoë, recognized as face 1")
    press(phone, "Forget")
    expect(phone.locator("#resting-faces li")).to_have_count(0)

    press(phone, "Pause")
    expect(desktop.locator("#status")).to_have_text("Paused")
    expect(desktop.locator("#picture")).to_be_hidden()
    expect(desktop.locator("#verdict")).to_be_empty()
    press(desktop, "Resume")
    expect(phone.locator(".box")).to_contain_text("2 · ")
    turn_to(phone, "Settings")
    press(phone, "Recalibrate")
    expect(desktop.locator("#whose")).to_have_text("face 3")
    assert not painted(desktop, "timeline", "alert")

    turn_to(phone, "Teach")
    phone.locator("#label").select_option("contempt")
    press(phone, "Learn this face")
    expect(phone.locator(".box")).to_contain_text("contempt")
    turn_to(desktop, "Teach")
    press(desktop, "Remove")
    expect(phone.locator("#lessons li")).to_have_count(0)

    assert demo.stop() == 0
    expect(desktop.locator("#status")).to_have_text("mien does not answer")
    expect(desktop.locator("#picture")).to_be_hidden()
