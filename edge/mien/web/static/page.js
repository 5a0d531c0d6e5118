// Asks the device for its newest frame while the page is visible, and shows it.

import { ask, hasToken, Refusal, setToken } from "./api.js";
import { drawTimeline } from "./timeline.js";

const POLL_MS = 120, RETRY_MS = 1000;
const LISTED_ALERTS = 5;
const WORST_FIRST = ["alert", "elevated", "unknown", "calibrating", "calm"];
const $ = (id) => document.getElementById(id);
const plain = (name) => name.replaceAll("_", " ");
const boxes = new Map();
let about = null, now = null, moments = [], wantedTrack = null;

function element(kind, properties = {}, ...children) {
  const made = Object.assign(document.createElement(kind), properties);
  made.append(...children);
  return made;
}

function setText(target, text) {
  if (target.textContent !== text) target.textContent = text; // or a screen reader repeats it
}

function chosenFace() {
  const faces = now?.result?.faces ?? [];
  return faces.find((face) => face.track === wantedTrack) ?? faces.find((face) => face.expression);
}

function showBars(target, names, values, centred) {
  target.replaceChildren(...names.flatMap((name) => {
    const value = values?.[name], fill = element("div");
    fill.style.left = `${centred ? 50 + 50 * Math.min(value ?? 0, 0) : 0}%`;
    fill.style.width = `${(centred ? 50 : 100) * Math.abs(value ?? 0)}%`;
    const words = value === undefined ? "–" : centred ? value.toFixed(2) : `${Math.round(100 * value)}%`;
    return [
      element("span", {}, plain(name)),
      element("div", { className: "groove" }, fill),
      element("span", { className: "value" }, words),
    ];
  }));
}

// The buttons live on between frames, or a press would land on one that is gone.
function showBoxes(result) {
  const faces = result?.faces ?? [];
  for (const [track, box] of boxes) {
    if (!faces.some((face) => face.track === track)) {
      box.remove();
      boxes.delete(track);
    }
  }
  for (const face of faces) {
    if (!boxes.has(face.track)) {
      const onclick = () => { wantedTrack = face.track; };
      boxes.set(face.track, $("boxes").appendChild(element("button", { onclick }, element("span"))));
    }
    const box = boxes.get(face.track);
    ["left", "top", "width", "height"].forEach((side, index) => {
      box.style[side] = `${(100 * face.box[index]) / result.size[index % 2]}%`;
    });
    box.className = `box ${face.anxiety?.status ?? ""}`;
    box.ariaPressed = faces.length > 1 && face === chosenFace();
    setText(box.firstChild, `${face.track} · ${plain(face.expression?.label ?? face.anxiety.code)}`);
  }
}

function showStatus(words, tone = "") {
  setText($("status"), words.startsWith("mien") ? words : words[0].toUpperCase() + words.slice(1));
  $("status").className = tone;
}

function showOverview() {
  const people = (now.result?.faces ?? []).filter((face) => face.anxiety?.code !== "still_image");
  const statuses = people.map((face) => face.anxiety?.status);
  if (now.alerts.some((alert) => alert.end_s === null)) statuses.push("alert");
  const worst = WORST_FIRST.find((status) => statuses.includes(status));
  if (now.mode !== "running") showStatus(plain(now.mode));
  else showStatus(worst ?? (people.length ? "running" : "nobody in view"), worst);
  setText($("pause"), now.mode === "paused" ? "Resume" : "Pause");
}

function showPicture(picture, words) {
  $("picture").hidden = !picture;
  $("blank").hidden = Boolean(picture);
  if (picture) $("picture").src = picture;
  else $("picture").removeAttribute("src");
  setText($("blank"), words);
}

function describe(alert) {
  const start = new Date(Date.now() - 1000 * (now.now_s - alert.start_s)).toLocaleTimeString();
  const end = alert.cause ? `${plain(alert.cause)} after ${Math.round(alert.end_s - alert.start_s)} s` : "going on";
  return element("li", { className: alert.cause ? "" : "open" }, `${start}, face ${alert.track}: ${alert.reason} (${end})`);
}

function show() {
  const face = chosenFace();
  const waiting = now.camera_fault ? `The camera ${now.camera_fault}.` : "Waiting for the camera.";
  showOverview();
  showPicture(now.picture, now.mode === "paused" ? "Paused. The camera is off." : waiting);
  showBoxes(now.result);
  $("hints").replaceChildren(...now.hints.map((hint) => element("li", {}, hint)));
  showBars($("expression"), about.labels, face?.expression?.scores, false);
  showBars($("states"), about.states, face?.states, true);
  setText($("whose"), face ? `face ${face.track}` : "");
  setText($("score"), [face?.anxiety?.score?.toFixed(2), face?.anxiety?.reason].filter(Boolean).join(" · "));
  $("learn").disabled = !face?.expression;
  drawTimeline($("timeline"), moments, now, about.levels, face?.track);
  $("alerts").replaceChildren(...now.alerts.slice(-LISTED_ALERTS).reverse().map(describe));
}

function showLessons(lessons) {
  $("lessons").replaceChildren(...lessons.map(({ id, label, faces, source }) => {
    const onclick = () => changeLessons(`lessons/${encodeURIComponent(id)}`, "DELETE", "Removed.");
    const words = `${label}: ${faces} from ${source}`;
    return element("li", {}, element("span", {}, words), element("button", { onclick }, "Remove"));
  }));
}

async function changeLessons(path, method, done) {
  try {
    showLessons(await ask(path, method));
    setText($("note"), done);
  } catch (error) {
    setText($("note"), error instanceof Refusal ? error.message : "mien does not answer.");
  }
}

async function introduce() {
  const found = await ask("about");
  showLessons(await ask("lessons"));
  [about, now, moments] = [found, null, []];
  document.title = `mien ${about.device}`;
  setText($("device"), about.device);
  $("label").replaceChildren(...about.labels.map((label) => new Option(label, label)));
}

async function refresh() {
  if (!about) await introduce();
  const next = await ask(`now?since_s=${moments.at(-1)?.[0] ?? -1}`);
  if (now && next.run !== now.run) return introduce(); // mien has restarted
  now = next;
  moments = [...moments, ...now.timeline].filter(([at_s]) => at_s > now.now_s - about.timeline_s);
  $("login").hidden = true;
  $("controls").hidden = document.querySelector("main").hidden = false;
  show();
}

// A stale picture or a stale "calm" would pass for the present.
function showFailure(error) {
  const locked = error.status === 401;
  about = null;
  showStatus(locked ? "locked" : error instanceof Refusal ? error.message : "mien does not answer");
  showPicture(null, "");
  $("controls").hidden = document.querySelector("main").hidden = true;
  $("login").hidden = !locked;
  setText($("login-note"), hasToken() ? "That token is wrong." : "It is view.token in the device's settings.");
}

const command = (name) => ask(`commands/${name}`, "POST").catch(showFailure);
$("pause").onclick = () => command(now.mode === "paused" ? "resume" : "pause");
$("recalibrate").onclick = () => command("recalibrate");
$("login").onsubmit = (event) => {
  event.preventDefault();
  setToken($("token").value);
};
$("teach").onsubmit = (event) => {
  event.preventDefault();
  const label = $("label").value;
  changeLessons(`lessons?${new URLSearchParams({ label, track: chosenFace()?.track })}`, "POST", `Learnt as ${label}.`);
};

for (;;) {
  let wait_ms = POLL_MS;
  try {
    if (!document.hidden) await refresh();
  } catch (error) {
    showFailure(error);
    wait_ms = RETRY_MS;
  }
  await new Promise((resolve) => setTimeout(resolve, wait_ms));
}
