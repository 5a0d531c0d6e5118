// The status at the top of every view: what mien sees, why, and what to change.

import { isOpen, mark } from "./alerts.js";
import { byId, childrenFor, element, PressGuard, setIcon, setText } from "./dom.js";
import { capitalized, deadlineWords, percent, statusOf, statusWords } from "./words.js";

const ICONS = {
  alert: "warning",
  elevated: "warning",
  unknown: "question",
  calibrating: "question",
  calm: "yes",
  paused: "pause",
};

const guard = new PressGuard(byId("review"));
let reviewedAlert;

export function showBanner(now) {
  const alert = now.alerts.findLast(isOpen);
  const hints = alert ? [] : now.hints; // advice on aiming would crowd out the alert's reason
  showStatus(now.status, [...causes(now, alert), ...asides(now), ...hints]);
  showLines(byId("faults"), faults(now));
  offerReview(alert?.can_mark && !alert.verdict ? alert : undefined);
}

/** For when there is no answer to show. */
export function showBannerOf(words, details) {
  showStatus(words, details);
  showLines(byId("faults"), []);
  offerReview(undefined);
}

function showStatus(status, details) {
  byId("banner").className = status in ICONS ? status : "";
  setIcon(byId("status-icon"), ICONS[status] ?? "idle");
  setText(byId("status"), capitalized(statusWords(status)));
  showLines(byId("hints"), details);
}

function showLines(list, lines) {
  childrenFor(list, lines, (line) => element("li", {}, line));
}

function causes(now, alert) {
  const faces = now.result?.faces ?? [];
  const raised = faces.find((face) => statusOf(face) === "elevated");
  if (alert) return [reasonWords(alert.track, alert.reason, faces)];
  if (raised) return [reasonWords(raised.track, raised.anxiety.reason ?? "a raised score", faces)];
  if (now.status === "paused") return ["The camera is off until you resume."];
  if (now.camera_fault) return [`The camera ${now.camera_fault}.`];
  return [];
}

/** It names the face unless that is the only one in view. */
function reasonWords(track, reason, faces) {
  const isAlone = faces.every((face) => face.track === track);
  return isAlone ? `${capitalized(reason)}.` : `Face ${track}: ${reason}.`;
}

function faults(now) {
  const found = [];
  if (now.broker_fault) found.push(`Alerts wait, as the broker ${now.broker_fault}.`);
  if (now.disk_fault) found.push(`${capitalized(now.disk_fault)}.`);
  return found;
}

function asides({ controls, judged_today: judgedShare, hints, status }) {
  if (controls.muted === "snoozed") {
    return [`No alert is sent until ${deadlineWords(new Date(controls.snoozed_until))}.`];
  }
  if (controls.muted) return [`Quiet hours: no alert is sent (${controls.quiet_hours}).`];
  const hasRoom = status === "calm" && hints.length === 0;
  if (hasRoom && judgedShare !== null) {
    return [`Today, mien could judge ${percent(judgedShare)} of the time with somebody in view.`];
  }
  return [];
}

function offerReview(alert) {
  reviewedAlert = alert;
  guard.holdIfChanged([alert?.id]);
  byId("review").hidden = !alert;
}

for (const button of byId("review").children) {
  button.onclick = () => guard.press(() => mark(reviewedAlert.id, button.value));
}
