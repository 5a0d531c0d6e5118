import http.server
import threading
from contextlib import ExitStack
from functools import partial
from urllib.parse import quote

from playwright.sync_api import expect

from browsing import PHONE, PROXY_ADDRESS, ingress_to, press, turn_to
from mien.common.control import DeviceStatus
from support import wait_until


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


def test_behind_ingress_the_page_needs_no_token_and_stays_under_its_path(open_page, device):
    with ExitStack() as running:
        running.enter_context(device.serving(proxy=PROXY_ADDRESS, others=["attic"]))
        device.state.on_status(DeviceStatus("paused"))
        expect(open_page(device.url).locator("#status")).to_have_text("Locked")
        with ingress_to(device.url) as panel_url:
            page = open_page(panel_url, PHONE).frame_locator("iframe")
            expect(page.locator("#status")).to_have_text("Paused")
            turn_to(page, "History")
            expect(page.locator("#kept-note")).to_contain_text("30 days")
            page.get_by_role("link", name="attic").click()
            expect(page.locator("#hints")).to_contain_text("attic is not running")
            page.get_by_role("link", name="hall").click()
            press(page, "Resume")
            wait_until(lambda: device.obey() or device.obeyed == ["resume"])
            running.close()
            expect(page.locator("#status")).to_have_text("mien does not answer")
