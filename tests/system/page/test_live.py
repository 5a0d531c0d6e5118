import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import DESKTOP, NOT_MEASURED, PHONE, after_more_answers, painted, press, turn_to
from mien.common.control import DeviceStatus
from scripted_page import ScriptedDevice, alert_start, masked, person, unreadable
from support import wait_until

HIDE = "Object.defineProperty(document, 'hidden', { value: true })"
PRESS_AT_THE_NEXT_ALERT = """() => {
  const press = () => document.querySelector("#review button").click();
  new MutationObserver(press).observe(document.getElementById("hints"), { childList: true });
}"""


def test_the_figures_stay_with_one_face_whichever_is_larger(open_page, device, scene):
    scene.faces = (person(1, score=0.11), person(2, "alert", 0.92))
    device.state.on_events([alert_start(2)])
    page = open_page(device.url)
    expect(page.locator("#whose")).to_have_text("face 1")
    scene.faces = scene.faces[::-1]
    after_more_answers(page)
    assert page.locator("#score").inner_text() == "0.11"
    assert page.locator("#yardstick").inner_text() == "60% personal"
    assert page.locator("#status").inner_text() == "Alert"
    wait_until(lambda: painted(page, "timeline", "accent"))
    assert not painted(page, "timeline", "alert")
    press(page, "Face 2")
    expect(page.locator("#score")).to_have_text("0.92")
    wait_until(lambda: painted(page, "timeline", "alert"))


def test_only_the_chosen_face_is_taught_and_it_is_waited_for(open_page, device, scene):
    scene.faces = (person(1), person(2))
    page = open_page(device.url)
    turn_to(page, "Teach")
    for button in ("#learn", "#remember-face"):
        expect(page.locator(button)).to_have_text("Choose a face first")
        expect(page.locator(button)).to_be_disabled()
    press(page, "Face 2")
    scene.faces = (person(1),)
    expect(page.locator("#verdict")).to_have_text("Face 2 is out of view")
    expect(page.locator("#learn")).to_be_disabled()
    expect(page.locator("#score")).to_have_text(NOT_MEASURED)
    scene.faces = (person(1), person(2))
    press(page, "Learn face 2")
    expect(page.locator("#lessons li")).to_have_count(1)
    ((_, lesson),) = device.lessons.readable()
    assert np.allclose(lesson.features, device.reading_of(2).features, atol=1e-3)


def test_a_chosen_newcomer_who_turns_out_to_be_known_stays_chosen(open_page, device, scene):
    scene.faces = (person(1), person(3, "alert", 0.92))
    device.state.on_events([alert_start(3)])
    page = open_page(device.url)
    press(page, "Face 3")
    expect(page.locator("#whose")).to_have_text("face 3")
    scene.faces = (person(1), person(2, "alert", 0.93))
    device.show(*scene.faces, merged=((3, 2),))
    expect(page.locator("#score")).to_have_text("0.93")
    expect(page.locator("#people [aria-pressed=true]")).to_have_text("Face 2 · alert")
    expect(page.locator("#hints")).to_contain_text("Face 2: eyes wide")
    wait_until(lambda: painted(page, "timeline", "alert"))


def test_a_chosen_face_is_not_waited_for_after_recalibrating(open_page, device, scene):
    scene.faces = (person(1), person(2, "elevated", 0.6))
    page = open_page(device.url)
    expect(page.locator("#hints")).to_have_text("Face 2: a raised score.")
    press(page, "Face 2")
    scene.faces = (person(3),)
    expect(page.locator("#verdict")).to_have_text("Face 2 is out of view")
    turn_to(page, "Settings")
    press(page, "Recalibrate")
    expect(page.locator("#whose")).to_have_text("face 3")


def test_a_broker_that_gets_no_alerts_is_named(open_page, device, scene):
    scene.faces = (person(1),)
    device.broker_fault = "refuses the login"
    page = open_page(device.url)
    expect(page.locator("#faults")).to_have_text("Alerts wait, as the broker refuses the login.")


def test_cannot_tell_never_looks_like_calm(open_page, device, scene):
    scene.faces = (unreadable(1), person(2))
    page = open_page(device.url)
    expect(page.locator("#status")).to_have_text("Cannot tell")
    expect(page.locator("#verdict")).to_have_text("Face 1: cannot tell (turned away)")
    expect(page.locator("#states .unmeasured")).to_have_count(10)
    wait_until(lambda: painted(page, "timeline", "unknown"))
    scene.faces = (masked(1), person(2))
    expect(page.locator("#verdict")).to_have_text("Face 1: cannot tell (mouth hidden)")
    expect(page.locator("#states .unmeasured")).to_have_count(4)
    expect(page.locator(".box.unknown")).to_have_text("1 · mouth hidden")
    expect(page.locator("#hints")).to_contain_text("cannot tell calm")
    assert not painted(page, "timeline", "accent")
    scene.faces = (person(1),)
    expect(page.locator("#status")).to_have_text("Calm")
    device.blind_spot = "crowded"
    expect(page.locator("#status")).to_have_text("Cannot tell")
    expect(page.locator("#hints")).to_contain_text("max_faces")


def test_the_list_follows_the_folder_and_a_double_click_removes_one(open_page, device, scene):
    page = open_page(device.url)
    expect(page.locator("#status")).to_have_text("Nobody in view")
    turn_to(page, "Teach")
    for track in (1, 2, 3):
        device.lessons.add("fear", "a.mp4", device.reading_of(track).features[None])
    expect(page.locator("#lessons li")).to_have_count(3)
    first = page.get_by_role("button", name="Remove").first
    expect(first).to_be_enabled()
    first.hover()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.mouse.down()
        page.mouse.up()
    wait_until(lambda: page.locator("#lessons li").count() == 2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    after_more_answers(page)
    assert len(device.lessons.ids()) == 2


def test_a_failed_request_blanks_the_figures_and_keeps_the_form(open_page, device, scene):
    scene.faces = (person(1),)
    page = open_page(device.url)
    turn_to(page, "Teach")
    page.locator("#label").select_option("fear")
    expect(page.locator("#status")).to_have_text("Calm")
    page.route("**/api/**", lambda route: route.abort())
    expect(page.locator("#status")).to_have_text("mien does not answer")
    expect(page.locator("#score")).to_have_text(NOT_MEASURED)
    expect(page.locator(".box")).to_have_count(0)
    press(page, "Pause")
    expect(page.locator("#toast")).to_contain_text("Pause failed")
    page.unroute("**/api/**")
    expect(page.locator("#status")).to_have_text("Calm")
    expect(page.locator("#label")).to_have_value("fear")


def lies_within(inner, outer):
    return all(
        outer[start] - 1 <= inner[start]
        and inner[start] + inner[side] <= outer[start] + outer[side] + 1
        for start, side in (("x", "width"), ("y", "height"))
    )


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_labels_and_figures_stay_in_sight(open_page, device, scene, screen):
    page = open_page(device.url, screen)
    window = {"x": 0, "y": 0} | screen["viewport"]
    if screen is PHONE:
        expect(page.locator("#views")).to_be_visible()
        window["height"] = page.locator("#views").bounding_box()["y"]
    for width, height in ((640, 360), (360, 640)):
        corners = [(0, 0), (width - 40, 0), (0, height - 40), (width - 40, height - 40)]
        scene.size = (width, height)
        scene.faces = [person(track, box=(*at, 40, 40)) for track, at in enumerate(corners, 1)]
        after_more_answers(page, 4)
        expect(page.locator(".box span")).to_have_count(4)
        picture = page.locator("#picture").bounding_box()
        assert picture["width"] / picture["height"] == pytest.approx(width / height, rel=0.01)
        for label in page.locator(".box span").all():
            assert lies_within(label.bounding_box(), picture)
        for part in ("#picture", "#score", "#timeline", "#expression"):
            assert lies_within(page.locator(part).bounding_box(), window), part
    for view in ("History", "Teach", "Settings", "Live"):
        turn_to(page, view)
        after_more_answers(page, 1)
        assert page.evaluate("document.documentElement.scrollWidth") == window["width"]


def test_a_hidden_page_counts_as_open_until_it_is_left(open_page, device, scene):
    audience = device.state.audience
    page = open_page(device.url)
    expect(page.locator("#picture")).to_be_visible()
    turn_to(page, "History")  # which needs no pictures either
    wait_until(lambda: not audience.is_watching())
    assert audience.has_open_page()
    turn_to(page, "Live")
    wait_until(audience.is_watching)
    page.evaluate(HIDE)
    wait_until(lambda: not audience.is_watching())
    assert audience.has_open_page()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#status")).to_have_text("Connecting")
    expect(page.locator("#picture")).to_be_hidden()
    # A browser may drop what a page sends while it really unloads. The page then counts as open
    # until it has been silent for long enough.
    page.evaluate("dispatchEvent(new Event('pagehide'))")
    wait_until(lambda: not audience.has_open_page())


def test_a_verdict_never_lands_on_an_alert_that_has_just_taken_the_buttons(
    open_page, device, scene
):
    scene.faces = (person(1, "alert"), person(2, "alert"))
    device.markable = {"alert-1", "alert-2"}
    device.state.on_events([alert_start(1)])
    page = open_page(device.url)
    wrong = page.get_by_role("button", name="This alert is wrong")
    expect(wrong).to_be_enabled()
    page.evaluate(PRESS_AT_THE_NEXT_ALERT)
    device.state.on_events([alert_start(2)])
    expect(page.locator("#hints")).to_contain_text("Face 2")
    expect(wrong).to_be_enabled()
    assert device.obeyed == []
    wrong.dblclick()
    wait_until(lambda: device.obeyed)
    after_more_answers(page)
    assert device.obeyed == ["wrong alert-2"]


def test_each_camera_has_a_link_that_shows_its_status(open_page, device, bundle, tmp_path):
    attic = ScriptedDevice(bundle, tmp_path / "attic", name="attic")
    with device.serving(others=["attic", "shed"]), attic.showing_on(device.server):
        device.state.on_status(DeviceStatus("paused"))
        page = open_page(device.url, PHONE)
        links = page.locator("#cameras a")
        expect(links).to_have_text(["hall paused", "attic no camera", "shed no camera"])
        attic.state.on_events([alert_start(1)])
        wait_until(lambda: attic.show(person(1)) or "attic alert" in links.all_text_contents())
        assert page.locator("#status").inner_text() == "Paused"

        turn_to(page, "Settings")
        links.nth(1).click()
        expect(page.locator("#device")).to_have_text("attic")
        press(page, "Recalibrate")
        wait_until(lambda: attic.obey() or attic.obeyed)
        assert (attic.obeyed, device.commands.take()) == (["recalibrate"], None)

        links.nth(2).click()
        expect(page.locator("#hints")).to_contain_text("shed is not running")
        links.first.click()
        expect(page.locator("#status")).to_have_text("Paused")
