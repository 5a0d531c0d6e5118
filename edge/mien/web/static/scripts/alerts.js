// A list of alerts, each with its reason, the signs behind it, and buttons to correct it.

import { attempt, obeyed } from "./actions.js";
import { shareBar, showBars } from "./bars.js";
import { childrenFor, element, icon, PressGuard, setText } from "./dom.js";
import { capitalized, durationWords, momentWords, plain } from "./words.js";

const ALERTS_AT_A_TIME = 10;
const OUTCOMES = {
  calmed: "calmed after",
  left: "left after",
  unreadable: "lost from sight after",
  camera_lost: "camera lost after",
  restarted: "ended after",
  timeout: "timed out after",
};
const CONFIRMATIONS = {
  wrong: "Marked wrong. mien will doubt alerts like this one.",
  right: "Marked right. mien will keep raising alerts like this one.",
  undo: "The correction is undone.",
};

export function isOpen(alert) {
  return alert.cause === null && alert.duration_s === null;
}

/** `verdict` is "wrong", "right" or "undo". */
export function mark(alertId, verdict) {
  return attempt("The correction", async () => {
    await obeyed(`${verdict} ${alertId}`);
    return CONFIRMATIONS[verdict];
  });
}

export class AlertList {
  #list;
  #guard;

  constructor(list) {
    this.#list = list;
    this.#guard = new PressGuard(list);
  }

  show(alerts) {
    const ids = alerts.map((alert) => alert.id);
    this.#guard.holdIfChanged(alerts.map((alert) => [alert.id, alert.verdict]));
    const rows = childrenFor(this.#list, ids, (id) => this.#makeRow(id));
    alerts.forEach((alert, index) => fillRow(rows[index], alert));
  }

  #makeRow(id) {
    const button = (verdict, ...children) => {
      const onclick = () => this.#guard.press(() => mark(id, verdict));
      return element("button", { onclick, value: verdict }, ...children);
    };
    const summary = element(
      "summary",
      {},
      element("p", { className: "reason" }),
      element("p", { className: "note facts" }),
      icon("later"),
    );
    const signs = [element("p", { className: "note peak" }), element("div", { className: "bars" })];
    const marking = element(
      "div",
      { className: "marking row" },
      element("p", { className: "note" }),
      button("wrong", icon("no"), "Wrong"),
      button("right", icon("yes"), "Right"),
      button("undo", "Undo"),
    );
    return element("li", {}, element("details", {}, summary, ...signs), marking);
  }
}

/** It shows the first alerts, and more at each press of the button that follows it. */
export class LongAlertList extends AlertList {
  #alerts = [];
  #length = ALERTS_AT_A_TIME;
  #more;

  constructor(list) {
    super(list);
    this.#more = list.nextElementSibling;
    this.#more.onclick = () => {
      this.#length += ALERTS_AT_A_TIME;
      this.show(this.#alerts);
    };
  }

  show(alerts) {
    this.#alerts = alerts;
    super.show(alerts.slice(0, this.#length));
    this.#more.hidden = alerts.length <= this.#length;
  }

  shorten() {
    this.#length = ALERTS_AT_A_TIME;
  }
}

function fillRow(row, alert) {
  row.classList.toggle("open", isOpen(alert));
  row.classList.toggle("marked-wrong", alert.verdict === "wrong");
  setText(row.querySelector(".reason"), capitalized(alert.reason ?? plain(alert.rule)));
  setText(row.querySelector(".facts"), facts(alert));
  setText(row.querySelector(".peak"), peak(alert));
  const signs = Object.keys(alert.signs).sort((a, b) => alert.signs[b] - alert.signs[a]);
  showBars(row.querySelector(".bars"), signs, alert.signs, shareBar);
  fillMarking(row.querySelector(".marking"), alert);
}

function facts(alert) {
  const parts = [momentWords(new Date(1000 * alert.time_s)), outcome(alert)];
  if (alert.muted) parts.push("muted");
  return parts.join(" · ");
}

function outcome(alert) {
  if (isOpen(alert)) return "going on";
  if (alert.duration_s === null) return "its end is not known";
  if (alert.rule) return `held for ${durationWords(alert.duration_s)}`;
  const words = OUTCOMES[alert.cause] ?? `${plain(alert.cause)} after`;
  return `${words} ${durationWords(alert.duration_s)}`;
}

function peak(alert) {
  if (alert.rule) return `Face ${alert.track}.`;
  const hasSigns = Object.keys(alert.signs).length > 0;
  const score = `Face ${alert.track} scored ${alert.score.toFixed(2)}.`;
  return hasSigns ? `${score} The share of each sign:` : score;
}

function fillMarking(marking, { verdict, can_mark: canMark }) {
  marking.hidden = !verdict && !canMark;
  setText(marking.firstChild, verdict ? `You marked it ${verdict}.` : "Was it right?");
  for (const button of marking.querySelectorAll("button")) {
    const isUndo = button.value === "undo";
    button.hidden = isUndo !== Boolean(verdict);
  }
}
