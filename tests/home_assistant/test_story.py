"""Living with mien, from a badly aimed camera to erasing: the entities, the card, the phone's
notifications and the page. It plays an actor whom the bundle never saw, in real time.
"""

import itertools
import re
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone
from functools import cache

import cv2
from playwright.sync_api import expect

import homes
from browsing import (
    NOT_MEASURED,
    PHONE,
    PROXY_ADDRESS,
    ingress_to,
    painted,
    photograph,
    press,
    turn_to,
)
from mien.analysis.pipeline import Pipeline
from mien.analysis.settings import Analysis
from mien.capture.files import read_frames
from mien.mqtt.embedded_broker import free_port
from staged_camera import FPS, Stage, filming
from support import MIEN, connected, data_folder, listening, wait_until

# RAVDESS's codes for an emotion and its strength.
TAKES = {
    "rest": "01-01",
    "sadness": "04-02",
    "anger": "05-02",
    "fear": "06-02",
    "disgust": "07-02",
    "surprise": "08-02",
}
ANXIETY = "binary_sensor.mien_hall_anxiety"
STATUS = "sensor.mien_hall_status"
JUDGED_TODAY = "sensor.mien_hall_judged_today"
QUIET = {"calm", "elevated"}
SETTINGS_AND_LOCKS = {"controls.json", "lock", "paused", "view-token"}


@cache
def acting(actor, emotion):
    paths = sorted(data_folder().glob(f"ravdess/**/02-01-{TAKES[emotion]}-*-{actor}.mp4"))
    return [frame.pixels_bgr for path in paths for frame in read_frames(path)]


def from_afar(picture):
    height, width = picture.shape[:2]
    wide = cv2.copyMakeBorder(picture, height, height, width, width, cv2.BORDER_REPLICATE)
    return cv2.resize(wide, (width, height), interpolation=cv2.INTER_AREA)


def a_misleading_scene(bundle):
    """One that raises a false alert each time that it plays. Each training errs on others."""
    emotions = ("surprise", "sadness", "anger", "disgust")
    for sensitivity, actor, emotion in itertools.product(("normal", "high"), (18, 17), emotions):
        pipeline = Pipeline(bundle, Analysis(sensitivity=sensitivity))
        pictures = 2 * (acting(actor, "rest") + acting(actor, emotion))
        results = [pipeline.step(picture, index / FPS) for index, picture in enumerate(pictures)]
        starts_s = [e.t for result in results for e in result.events if e.event == "start"]
        if len(starts_s) == 2 and starts_s[0] < len(pictures) / FPS / 2 < starts_s[1]:
            return sensitivity, actor, emotion
    raise AssertionError("the bundle raises no false alert on these actors; stage another scene")


def zone_where_it_is_noon():
    """So that midnight never cuts the story in two."""
    return f"Etc/GMT{datetime.now(timezone.utc).hour - 12:+d}"


class Household:
    """All that runs, and what its people look at."""

    def __init__(self, start, folder, broker_url, camera_url):
        self.state_dir = folder / "hall"
        self.broker_url = broker_url
        self.zone = zone_where_it_is_noon()
        self.page_url = f"http://127.0.0.1:{free_port()}"
        self._start = start
        self._config = folder / "mien.toml"
        self._config.write_text(
            f"""
            device = "hall"
            source = "{camera_url}"
            state_dir = "{self.state_dir}"
            timezone = "{self.zone}"
            mqtt.broker = "{broker_url}"
            view = {{ address = "{self.page_url}", proxy = "{PROXY_ADDRESS}" }}
            """
        )

    def start_mien(self):
        self.mien = self._start(*MIEN, "run", "--config", self._config)
        wait_until(lambda: "live page is at" in self.mien.stderr)

    def on_the_disk(self):
        return b"".join(path.read_bytes() for path in self.state_dir.rglob("*") if path.is_file())

    def on_the_broker(self):
        """What it hands to a newcomer. That is all there once a later message has come through."""
        with listening(self.broker_url) as heard, connected(self.broker_url) as client:
            client.publish("mien/marker", "last")
            wait_until(lambda: heard.texts("marker"))
        return b"".join(message.payload for message in heard.messages if message.retain)


def test_from_a_badly_aimed_camera_to_erasing(
    bundle, mosquitto, port, start, tmp_path, browser, open_page
):
    sensitivity, actor, misleading = a_misleading_scene(bundle)
    rest = acting(actor, "rest")
    stage = Stage([from_afar(picture) for picture in rest])
    mosquitto()
    home = homes.Home(start, tmp_path / "home", port)
    home.do("get_a_phone")
    home.do("use_blueprint", {"phones": [homes.PHONE]})

    with ExitStack() as stack:
        camera_url = stack.enter_context(filming(stage))
        household = Household(start, tmp_path, f"mqtt://127.0.0.1:{port}", camera_url)
        panel_url = stack.enter_context(ingress_to(household.page_url))
        household.start_mien()
        window = open_page(panel_url, PHONE, timezone_id=household.zone)
        page = window.frame_locator("iframe")
        card = stack.enter_context(home.dashboard(browser))

        # A camera that is aimed badly says so.
        home.await_state(STATUS, "cannot_tell")
        home.await_state("sensor.mien_hall_cause", "too_small")
        home.await_state(ANXIETY, "unknown")
        home.await_state(JUDGED_TODAY, "0")
        expect(page.locator("#status")).to_have_text("Cannot tell")
        expect(page.locator("#hints")).to_contain_text("Too far: move the camera closer")
        expect(card.locator("ha-markdown ha-alert")).to_have_text("Cannot tell: too small")
        photograph(window, "story-badly-aimed")

        # It is mended.
        stage.set_backdrop(rest)
        home.call("select_option", "select.mien_hall_sensitivity", option=sensitivity)
        stage.play(rest)
        home.await_state(STATUS, "calm")
        home.await_state(ANXIETY, "off")
        expect(page.locator("#status")).to_have_text("Calm")
        expect(card.locator("ha-markdown ha-alert")).to_have_text("Calm")

        # An alert arrives with its reason.
        stage.play(acting(actor, misleading))
        (false_alert,) = wait_until(lambda: home.changes("phone"))
        assert re.search("brow|eye|lip|mouth|expression", false_alert["message"])
        expect(page.locator("#alerts .reason")).to_have_text(
            false_alert["message"], ignore_case=True
        )
        expect(card.get_by_text(false_alert["message"])).to_be_visible()
        assert card.locator("hui-warning, hui-error-card").count() == 0
        photograph(card, "story-card")

        # It is marked wrong, on the phone.
        home.press(false_alert, "That was wrong")
        expect(page.locator("#alerts")).to_contain_text("You marked it wrong")

        # The same scene plays again, and stays quiet, though the face is judged all the while.
        stage.play(rest)
        home.await_state(STATUS, "calm")
        changes_before = len(home.changes(STATUS))
        stage.play(acting(actor, misleading) + rest[: 5 * FPS])
        assert {change["state"] for change in home.changes(STATUS)[changes_before:]} <= QUIET
        assert len(home.changes("phone")) == 1

        # Real fear still alerts.
        stage.play(acting(actor, "fear"))
        _, true_alert = wait_until(lambda: home.changes("phone")[1:] and home.changes("phone"))
        page.locator("#alerts > li").first.get_by_role("button", name="Right").click()
        wait_until(lambda: len(home.events()) == 4)
        assert home.states(ANXIETY).count("on") == 2

        # After a restart, yesterday's view shows all of it. The browser's clock is a day ahead.
        assert household.mien.stop() == 0
        household.start_mien()
        tomorrow = datetime.now(timezone.utc) + timedelta(days=1)
        window = open_page(panel_url, PHONE, timezone_id=household.zone, now=tomorrow)
        page = window.frame_locator("iframe")
        turn_to(page, "History")
        expect(page.locator("#total-alerts")).to_have_text(NOT_MEASURED)
        press(page, "Earlier")
        expect(page.locator("#period-name")).to_have_text("Yesterday")
        alerts = page.locator("#past-alerts > li")
        reasons = [true_alert["message"], false_alert["message"]]
        expect(alerts.locator(".reason")).to_have_text(reasons, ignore_case=True)
        expect(alerts.locator(".marking")).to_contain_text(["marked it right", "marked it wrong"])
        alerts.first.locator("summary").click()
        expect(alerts.first.locator(".bar").first).to_contain_text("%")
        expect(page.locator("#total-present")).to_contain_text("min")
        assert 50 < int(page.locator("#total-judged").inner_text().rstrip("%")) < 100
        assert painted(page, "score-chart", "alert") > 0
        photograph(window, "story-yesterday")

        # Erasing leaves nothing on the disk or the broker. Paused, mien records nothing new.
        ids = {alert_id for alert_id, _ in home.events()}
        traces = [text.encode() for text in (*ids, *reasons)]
        assert all(trace in household.on_the_disk() for trace in traces)
        assert all(trace in household.on_the_broker() for trace in traces)
        press(page, "Pause")
        home.await_state(STATUS, "paused")
        press(page, "Erase history")
        press(page.get_by_role("dialog"), "Erase")
        expect(page.locator("#totals dd")).to_have_text([NOT_MEASURED] * 4)
        home.await_state(JUDGED_TODAY, "unknown")
        turn_to(page, "Teach")
        expect(page.locator("#corrections li")).to_have_count(0)
        wait_until(lambda: not any(trace in household.on_the_broker() for trace in traces))
        assert household.mien.stop() == 0
        assert not any(trace in household.on_the_disk() for trace in traces)
        kept = {path.name for path in household.state_dir.rglob("*") if path.is_file()}
        assert kept <= SETTINGS_AND_LOCKS
    home.stop()
