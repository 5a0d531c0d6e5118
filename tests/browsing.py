"""Headless Chromium, and a proxy that serves the page as Home Assistant's ingress does."""

import http.client
import re
import shutil
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support import PATIENCE_S, ROOT, wait_until

DESKTOP = {"viewport": {"width": 1200, "height": 820}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NOT_MEASURED = "\N{EN DASH}"
# Linux takes all of 127.0.0.0/8 for loopback, so the proxy can have an address of its own.
PROXY_ADDRESS = "127.0.0.2"
INGRESS_PATH = "/api/hassio_ingress/s3cret/"
expect.set_options(timeout=1000 * PATIENCE_S)

# The share of a chart's width in which one of the style sheet's colours shows, even faintly.
_PAINTED = """(canvas, name) => {
  const swatch = new OffscreenCanvas(1, 1).getContext("2d");
  swatch.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${name}`);
  swatch.fillRect(0, 0, 1, 1);
  const wanted = swatch.getImageData(0, 0, 1, 1).data.slice(0, 3);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const columns = new Set();
  for (let at = 0; at < data.length; at += 4) {
    const isAlike = wanted.every((level, channel) => Math.abs(level - data[at + channel]) < 8);
    if (isAlike && data[at + 3] > 40) columns.add((at / 4) % canvas.width);
  }
  return columns.size / canvas.width;
}"""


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

    def open_page(url, screen=DESKTOP, *, now=None, **settings):
        page = browser.new_page(**screen, locale="en-GB", **settings)
        page.set_default_timeout(1000 * PATIENCE_S)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", partial(note_stray, url))
        if now:
            page.clock.set_system_time(now)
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


def turn_to(page, view):
    page.locator("#views").get_by_role("link", name=view).click()


def after_more_answers(page, count=3):
    for _ in range(count):
        with page.expect_response(re.compile("api/now")):
            pass


def painted(page, chart, colour):
    return page.locator(f"#{chart} canvas").evaluate(_PAINTED, colour)


def photograph(page, name):
    page.screenshot(path=ROOT / f".cache/screenshots/{name}.png")


class _Ingress(BaseHTTPRequestHandler):
    def _answer(self):
        if self.path.startswith(INGRESS_PATH):
            self._send(*self._from_mien())
        elif self.path == "/":
            style = "position: fixed; inset: 0; width: 100%; height: 100%; border: 0"
            panel = '<meta name="viewport" content="width=device-width">'
            panel += f'<link rel="icon" href="data:,"><iframe src="{INGRESS_PATH}" style="{style}">'
            self._send(200, [("Content-Type", "text/html")], panel.encode())
        else:
            self.server.strays.append(self.path)
            self._send(404, [], b"")

    do_GET = do_POST = do_PUT = do_DELETE = _answer

    def _from_mien(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.replace(INGRESS_PATH, "/", 1)
        mien = http.client.HTTPConnection(self.server.behind, source_address=(PROXY_ADDRESS, 0))
        try:
            with closing(mien):
                mien.request(self.command, path, body, self.headers)
                answer = mien.getresponse()
                return answer.status, answer.getheaders(), answer.read()
        except (OSError, http.client.HTTPException):
            return 502, [("Content-Type", "text/plain")], b"502: Bad Gateway"

    def _send(self, status, headers, body):
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def ingress_to(page_url):
    """Gives the address of a panel that frames the page. A request past its path fails the test."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Ingress) as server:
        server.behind = urlsplit(page_url).netloc
        server.strays = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
        assert server.strays == []
