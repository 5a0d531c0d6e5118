// The page's loop: while it is visible, ask the device how things stand, and show it.

import { AlertList, isOpen } from "./alerts.js";
import { ask, Refusal, takeTokenFromAddress } from "./api.js";
import { showBanner, showBannerOf } from "./banner.js";
import { blankCameras, keepCamerasUp } from "./cameras.js";
import { Choice } from "./choice.js";
import { showControls } from "./controls.js";
import { byId, setText } from "./dom.js";
import { showFigures } from "./figures.js";
import { keepHistoryUpWith } from "./history.js";
import "./login.js";
import { showBoxes, showPeople, showPicture } from "./picture.js";
import { keepListsUpWith, offerLabels, offerToTeach } from "./teaching.js";
import { clearTimeline, drawTimeline } from "./timeline.js";
import { isOpenView } from "./views.js";
import { isPerson } from "./words.js";
import { showZones } from "./zones.js";

const POLL_MS = 120;
const POLL_WITHOUT_PICTURE_MS = 500;
const RETRY_MS = 1000;
const REMIND_WHILE_HIDDEN_MS = 30_000;
const LISTED_ENDED_ALERTS = 3;
const IN_PLACE_OF_PICTURE = { paused: "Paused", no_camera: "Waiting for the camera" };
const PAGE_ID = Math.random().toString(36).slice(2);
const NOBODY = Object.freeze(new Choice());

const latestAlerts = new AlertList(byId("alerts"));
/** What the page knows of one run of mien. Tracks and times mean nothing in the next. */
let run = null;
let saidHiddenAtMs = -Infinity;

async function beginRun(id) {
  const about = await ask("about");
  run = { id, about, moments: [], choice: new Choice() };
  document.title = `mien ${about.device}`;
  setText(byId("device"), about.device);
  offerLabels(about.labels);
  // The boxes and buttons of the last run would still report to its choice.
  byId("boxes").replaceChildren();
  byId("people").replaceChildren();
}

/** The history needs no picture, so the device need not analyse every frame for it. */
function wantsPicture() {
  return !isOpenView("history");
}

async function refresh() {
  saidHiddenAtMs = -Infinity;
  await takeTokenFromAddress();
  keepCamerasUp();
  const [sinceS] = run?.moments.at(-1) ?? [-1];
  const query = { page: PAGE_ID, since_s: sinceS, picture: wantsPicture() };
  const now = await ask("now", { query });
  if (now.run !== run?.id) {
    await beginRun(now.run);
    return refresh();
  }
  const oldestS = now.now_s - run.about.timeline_s;
  run.moments = [...run.moments, ...now.timeline].filter(([atS]) => atS > oldestS);
  for (const [newcomer, known] of now.merged) merge(newcomer, known);
  show(now);
}

function merge(newcomer, known) {
  run.choice.merge(newcomer, known);
  for (const [, scores] of run.moments) {
    if (!(newcomer in scores)) continue;
    scores[known] = scores[newcomer];
    delete scores[newcomer];
  }
}

function show(now) {
  showParts({ isLocked: false });
  showBanner(now);
  showControls(now);
  showPicture(now.picture, IN_PLACE_OF_PICTURE[now.status] ?? "");
  showZones(now.controls.ignore, { hasPicture: Boolean(now.picture) });
  showFaces(now);
  const ended = now.alerts.filter((alert) => !isOpen(alert)).slice(-LISTED_ENDED_ALERTS);
  latestAlerts.show([...ended, ...now.alerts.filter(isOpen)].reverse());
  // These are not awaited: a long list must not hold up the picture.
  keepListsUpWith(now.versions);
  keepHistoryUpWith(String([now.run, now.history_version, now.versions.corrections]));
}

function showFaces(now) {
  const people = (now.result?.faces ?? []).filter(isPerson);
  run.choice.update(people, now.now_s);
  showBoxes(now.result, run.choice);
  // With no frame, there is no telling whether the chosen face is out of view.
  const choice = now.result ? run.choice : NOBODY;
  showPeople(people, choice);
  showFigures(run.about, choice.track, choice.faceAmong(people));
  offerToTeach(people, run.choice);
  if (!isOpenView("live")) return;
  drawTimeline({
    moments: run.moments,
    alerts: now.alerts,
    nowS: now.now_s,
    levels: now.levels,
    track: run.choice.track,
  });
}

function showFailure(error) {
  showParts({ isLocked: Boolean(error.isLocked) });
  if (error.isLocked) showNothing("locked", []);
  else if (error instanceof Refusal) showNothing("no camera", [error.message]);
  else showNothing("mien does not answer", ["The page keeps trying."]);
}

/** A stale picture or a stale "calm" would pass for the present. The user's own entries stay. */
function showNothing(status, details) {
  showBannerOf(status, details);
  if (!run) return;
  showPicture(null, "Waiting for the device");
  showZones([], { hasPicture: false });
  showBoxes(null, NOBODY);
  showPeople([], NOBODY);
  showFigures(run.about, null, undefined);
  offerToTeach([], NOBODY);
  latestAlerts.show([]);
  clearTimeline();
  document.body.classList.add("unanswered");
}

function showParts({ isLocked }) {
  document.body.classList.remove("unanswered");
  byId("login").hidden = !isLocked;
  for (const part of document.querySelectorAll("#views, #controls, main")) {
    part.hidden = isLocked || !run;
  }
}

/** A hidden page wants no pictures, but `mien demo` plays on for as long as it is open. */
async function sayHidden() {
  if (performance.now() - saidHiddenAtMs < REMIND_WHILE_HIDDEN_MS) return;
  await takeTokenFromAddress();
  await ask(`hidden-pages/${PAGE_ID}`, { method: "PUT" });
  saidHiddenAtMs = performance.now();
}

// A phone that wakes may need seconds to reach the device again.
document.addEventListener("visibilitychange", () => {
  showNothing("connecting", []);
  blankCameras();
});

addEventListener("pagehide", () => {
  ask(`hidden-pages/${PAGE_ID}`, { method: "DELETE", keepalive: true }).catch(() => {});
});

for (;;) {
  let waitMs = wantsPicture() ? POLL_MS : POLL_WITHOUT_PICTURE_MS;
  try {
    if (document.hidden) await sayHidden();
    else await refresh();
  } catch (error) {
    showFailure(error);
    waitMs = RETRY_MS;
  }
  await new Promise((resolve) => {
    setTimeout(resolve, waitMs);
    onhashchange = resolve; // another view may want a picture at once
  });
}
