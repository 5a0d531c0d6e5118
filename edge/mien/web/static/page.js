// The page's loop: while it is visible, ask the device for its newest frame, and show it.

import { isOpen, showAlerts } from "./alerts.js";
import { ask, opensTheDevice, setToken, takeTokenFromAddress, wordsFor } from "./api.js";
import { Choice } from "./choice.js";
import { byId, PressGuard, setText } from "./dom.js";
import { showFigures } from "./figures.js";
import { keepListUpWith, offerLabels, offerToTeach } from "./lessons.js";
import { showBoxes, showHints, showPeople, showPicture } from "./picture.js";
import { drawTimeline } from "./timeline.js";
import { capitalized, isPerson, statusOf, statusWords, worstOf } from "./words.js";

const POLL_MS = 120;
const RETRY_MS = 1000;
const REMIND_WHILE_HIDDEN_MS = 30_000;
const PAGE_ID = Math.random().toString(36).slice(2);
const NOBODY = Object.freeze(new Choice());

/** What the page knows of one run of mien. Tracks and times mean nothing in the next. */
let run = null;
let isPaused = false;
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

async function refresh() {
  saidHiddenAtMs = -Infinity;
  await takeTokenFromAddress();
  const [sinceS] = run?.moments.at(-1) ?? [-1];
  const now = await ask(`now?page=${PAGE_ID}&since_s=${sinceS}`);
  if (now.run !== run?.id) {
    await beginRun(now.run);
    return refresh();
  }
  const oldestS = now.now_s - run.about.timeline_s;
  run.moments = [...run.moments, ...now.timeline].filter(([atS]) => atS > oldestS);
  show(now);
  keepListUpWith(now.lessons_version); // not awaited: a long list must not hold up the picture
}

function show(now) {
  const people = (now.result?.faces ?? []).filter(isPerson);
  isPaused = now.mode === "paused";
  run.choice.update(people, now.now_s);
  showParts({ isLocked: false });
  showOverview(now, people);
  setText(byId("pause"), isPaused ? "Resume" : "Pause");
  showPicture(now.picture, whyNoPicture(now));
  showBoxes(now.result, run.choice);
  showHints(now.hints);
  // With no picture, there is no telling whether the chosen face is out of view.
  const choice = now.result ? run.choice : NOBODY;
  showPeople(people, choice);
  showFigures(run.about, choice.track, choice.faceAmong(people));
  offerToTeach(people, run.choice);
  showAlerts(now.alerts, now.now_s);
  drawTimeline(byId("timeline"), {
    moments: run.moments,
    alerts: now.alerts,
    nowS: now.now_s,
    levels: run.about.levels,
    track: run.choice.track,
  });
}

function showFailure(error) {
  showParts({ isLocked: Boolean(error.isLocked) });
  const status = error.isLocked ? "locked" : wordsFor(error);
  showNothing(status, "No answer from the device. The page keeps trying.");
}

/** A stale picture or a stale "calm" would pass for the present. The user's own entries stay. */
function showNothing(status, inPlaceOfPicture) {
  showStatus(status);
  if (!run) return;
  showPicture(null, inPlaceOfPicture);
  showBoxes(null, NOBODY);
  showHints([]);
  showPeople([], NOBODY);
  showFigures(run.about, null, undefined);
  offerToTeach([], NOBODY);
  showAlerts([], 0);
  byId("timeline").replaceChildren();
  document.body.classList.add("unanswered");
}

function showParts({ isLocked }) {
  document.body.classList.remove("unanswered");
  byId("login").hidden = !isLocked;
  byId("controls").hidden = isLocked || !run;
  document.querySelector("main").hidden = isLocked || !run;
}

function showStatus(words, tone = "") {
  setText(byId("status"), capitalized(words));
  byId("status").className = tone;
}

function showOverview(now, people) {
  const statuses = people.map(statusOf);
  if (now.alerts.some(isOpen)) statuses.push("alert");
  if (now.blind_spot) statuses.push("unknown");
  const worst = worstOf(statuses);
  if (isPaused) showStatus("paused");
  else if (!now.result) showStatus("no camera");
  else if (worst) showStatus(statusWords(worst), worst);
  else showStatus("nobody in view");
}

function whyNoPicture(now) {
  if (now.camera_fault) return `The camera ${now.camera_fault}.`;
  return isPaused ? "Paused. The camera is off." : "Waiting for the camera.";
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
  showNothing("connecting", "Waiting for the device.");
});

addEventListener("pagehide", () => {
  ask(`hidden-pages/${PAGE_ID}`, { method: "DELETE", keepalive: true }).catch(() => {});
});

const controlsGuard = new PressGuard(byId("controls"));

function sendCommand(name) {
  return controlsGuard.press(async () => {
    try {
      await ask("commands", { method: "POST", body: name });
      setText(byId("command-note"), "");
    } catch (error) {
      setText(byId("command-note"), `${capitalized(name)} failed: ${wordsFor(error)}`);
    }
  });
}

byId("pause").onclick = () => sendCommand(isPaused ? "resume" : "pause");
byId("recalibrate").onclick = () => sendCommand("recalibrate");

byId("login").onsubmit = async (event) => {
  event.preventDefault();
  const typed = byId("token").value;
  try {
    const isRight = await opensTheDevice(typed);
    if (isRight) setToken(typed);
    setText(byId("login-note"), isRight ? "" : "That token is wrong.");
  } catch (error) {
    setText(byId("login-note"), wordsFor(error));
  }
};

for (;;) {
  let waitMs = POLL_MS;
  try {
    if (document.hidden) await sayHidden();
    else await refresh();
  } catch (error) {
    showFailure(error);
    waitMs = RETRY_MS;
  }
  await new Promise((resolve) => setTimeout(resolve, waitMs));
}
