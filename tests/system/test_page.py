"""The live page in headless Chromium. Screenshots go to .cache/screenshots.

The first tests run `mien demo` itself. The rest give the real server results that they make up.
"""

import http.server
import re
import shutil
import threading
from functools import partial
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from mien.common.control import DeviceStatus
from scripted_page import ScriptedDevice, alert_start, masked, person, unreadable
from support import MIEN, PATIENCE_S, ROOT, wait_until

DESKTOP = {"viewport": {"width": 1200, "height": 820}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NOT_MEASURED = "\N{EN DASH}"
HIDE = "Object.defineProperty(document, 'hidden', { value: true })"
expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def open_page(browser):
    """Any error in a page's script, and any request to another address, fails the test."""
    pages = []
    faults = []

    def note_stray(url, request):
        if not request.url.startswith("data:") and urlsplit(request.url)[1] != urlsplit(url)[1]:
            faults.append(request.url)

    def open_page(url, screen=DESKTOP):
        page = browser.new_page(**screen)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", partial(note_stray, url))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def address_of(process):
    return wait_until(lambda: re.search(r"live page is at (\S+)", process.stderr))[1]


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_the_demo_through_an_alert_a_lesson_and_each_command(open_page, start):
    demo = start(*MIEN, "demo")
    desktop = open_page(address_of(demo))
    phone = open_page(address_of(demo), PHONE)
    for name, page in {"desktop": desktop, "phone": phone}.items():
        expect(page.locator("#status")).to_have_text("Alert")
        expect(page.locator("#alerts .open")).to_contain_text(re.compile("brow|eye|lip|mouth"))
        expect(page.locator("#timeline rect.alert")).to_have_count(1)
        page.screenshot(path=ROOT / f".cache/screenshots/{name}.png")
        assert page.evaluate("document.getElementById('picture').naturalWidth") == 640
    expect(desktop.locator("#alerts")).to_contain_text("calmed after")

    press(phone, "Pause")
    expect(desktop.locator("#status")).to_have_text("Paused")
    expect(desktop.locator("#picture")).to_be_hidden()
    expect(desktop.locator("#verdict")).to_be_empty()
    press(desktop, "Resume")
    expect(phone.locator(".box")).to_have_text("2 · neutral")
    press(phone, "Recalibrate")
    expect(desktop.locator(".box")).to_contain_text("3 · ")
    expect(desktop.locator("#whose")).to_have_text("face 3")
    expect(desktop.locator("#timeline rect.alert")).to_have_count(0)

    phone.locator("#label").select_option("contempt")
    press(phone, "Learn this face")
    expect(phone.locator(".box")).to_contain_text("contempt")
    press(desktop, "Remove")
    expect(phone.locator("#lessons li")).to_have_count(0)

    assert demo.stop() == 0
    expect(desktop.locator("#status")).to_have_text("mien does not answer")
    expect(desktop.locator("#picture")).to_be_hidden()


class Scene:
    """Shows its faces over and over, as the loop would."""

    def __init__(self, device):
        self.faces = ()
        self.size = (640, 360)
        self.ended = threading.Event()
        self._device = device

    def play(self):
        while not self.ended.wait(0.1):
            self._device.show(*self.faces, size=self.size)


@pytest.fixture
def device(bundle, tmp_path, monkeypatch):
    for name in ("JOURNAL_STREAM", "NOTIFY_SOCKET"):
        monkeypatch.delenv(name, raising=False)
    return ScriptedDevice(bundle, tmp_path)


@pytest.fixture
def scene(device):
    scene = Scene(device)
    with device.serving():
        thread = threading.Thread(target=scene.play)
        thread.start()
        yield scene
        scene.ended.set()
        thread.join()


def after_more_answers(page, count=3):
    for _ in range(count):
        with page.expect_response(re.compile("api/now")):
            pass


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
    assert page.locator("#timeline path").count() == 1
    assert page.locator("#timeline rect.alert").count() == 0
    press(page, "Face 2")
    expect(page.locator("#score")).to_have_text("0.92")
    expect(page.locator("#timeline rect.alert")).to_have_count(1)


def test_only_the_chosen_face_is_taught_and_it_is_waited_for(open_page, device, scene):
    scene.faces = (person(1), person(2))
    page = open_page(device.url)
    expect(page.locator("#learn")).to_have_text("Choose a face first")
    expect(page.locator("#learn")).to_be_disabled()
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


def test_cannot_tell_never_looks_like_calm(open_page, device, scene):
    scene.faces = (unreadable(1), person(2))
    page = open_page(device.url)
    expect(page.locator("#status")).to_have_text("Cannot tell")
    expect(page.locator("#verdict")).to_have_text("Face 1: cannot tell (turned away)")
    expect(page.locator("#states .unmeasured")).to_have_count(10)
    expect(page.locator("#timeline rect.unscored")).not_to_have_count(0)
    scene.faces = (masked(1), person(2))
    expect(page.locator("#verdict")).to_have_text("Face 1: cannot tell (mouth hidden)")
    expect(page.locator("#states .unmeasured")).to_have_count(4)
    expect(page.locator(".box.unknown")).to_have_text("1 · mouth hidden")
    expect(page.locator("#hints")).to_contain_text("cannot tell calm")
    expect(page.locator("#timeline path")).to_have_count(0)
    scene.faces = (person(1),)
    expect(page.locator("#status")).to_have_text("Calm")
    device.blind_spot = "crowded"
    expect(page.locator("#status")).to_have_text("Cannot tell")
    expect(page.locator("#hints")).to_contain_text("max_faces")


def test_the_list_follows_the_folder_and_a_double_click_removes_one(open_page, device, scene):
    page = open_page(device.url)
    expect(page.locator("#status")).to_have_text("Nobody in view")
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
    page.locator("#label").select_option("fear")
    expect(page.locator("#status")).to_have_text("Calm")
    page.route("**/api/**", lambda route: route.abort())
    expect(page.locator("#status")).to_have_text("mien does not answer")
    expect(page.locator("#score")).to_have_text(NOT_MEASURED)
    expect(page.locator(".box")).to_have_count(0)
    press(page, "Pause")
    expect(page.locator("#command-note")).to_contain_text("Pause failed")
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
        assert page.evaluate("document.documentElement.scrollWidth") == window["width"]


def test_a_hidden_page_counts_as_open_until_it_is_left(open_page, device, scene):
    audience = device.state.audience
    page = open_page(device.url)
    expect(page.locator("#picture")).to_be_visible()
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


def test_any_token_opens_the_page_from_the_address_or_the_form(open_page, device):
    token = 'a+b&c=d/e%41%f#g"<h>`'
    with device.serving(token=token):
        device.state.on_status(DeviceStatus("paused"))
        for written in (token, quote(token, safe="")):
            page = open_page(f"{device.url}#token={written}")
            expect(page.locator("#status")).to_have_text("Paused")
            assert page.url == device.url
        page = open_page(device.url)
        page.get_by_label("Token").fill("wröng")
        press(page, "Open")
        expect(page.locator("#login-note")).to_contain_text("wrong")
        page.get_by_label("Token").fill(token)
        press(page, "Open")
        expect(page.locator("#status")).to_have_text("Paused")
        page.reload()
        expect(page.locator("#status")).to_have_text("Paused")


ATTEMPTS = """async (url) => {
  const outcome = (promise) => promise.then((answer) => answer.text(), () => "");
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.src = url;
  await new Promise((resolve) => { frame.onload = resolve; });
  return Promise.all([
    fetch(url + "api/now"),
    fetch(url + "api/commands", { method: "POST", body: "pause", mode: "no-cors" }),
  ].map(outcome));
}"""


def test_another_site_can_neither_read_the_page_nor_press_its_buttons(
    browser, device, scene, tmp_path
):
    (tmp_path / "site").mkdir()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site,
        browser.new_page() as page,
    ):
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(device.url)
        expect(page.locator("#picture")).to_be_visible()  # the browser now has the token
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        assert page.evaluate(ATTEMPTS, device.url.partition("#")[0]) == ["", ""]
        assert page.frames[1].locator("#pause").count() == 0
        site.shutdown()
    assert device.commands.take() is None
