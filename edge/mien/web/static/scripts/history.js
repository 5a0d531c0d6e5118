// The history's view: a period's totals, charts and alerts, and the button that erases it all.

import { answerTo, send } from "./actions.js";
import { LongAlertList } from "./alerts.js";
import { ask, wordsFor } from "./api.js";
import { byId, setText } from "./dom.js";
import { drawHistory } from "./history_charts.js";
import { Period } from "./period.js";
import { isOpenView, route } from "./views.js";
import { capitalized, counted, durationWords, NOT_MEASURED, percent } from "./words.js";

const ASK_EVERY_MS = 15_000;
const DAY_MS = 86_400_000;
const PARTS = "#totals, #history-advice, #history-charts, #past-alert-list, #rule-event-list";

const pastAlerts = new LongAlertList(byId("past-alerts"));
const ruleEvents = new LongAlertList(byId("rule-events"));
let askedAtMs = -Infinity;
let knownVersion = null;
let latestRequest = 0;

function openPeriod() {
  return Period.from(route().slice(1));
}

/** `version` changes with each alert, correction and erasure. */
export function keepHistoryUpWith(version) {
  const isDue = version !== knownVersion || performance.now() - askedAtMs > ASK_EVERY_MS;
  knownVersion = version;
  if (isDue) load();
}

async function load() {
  if (!isOpenView("history")) return;
  askedAtMs = performance.now();
  const period = openPeriod();
  const request = ++latestRequest;
  const query = { start_s: period.startS, end_s: period.endS, step_s: period.stepS };
  const answer = await ask("history", { query }).catch((error) => ({ error }));
  // The user may have turned to another period meanwhile.
  if (request === latestRequest) show(period, answer);
}

function show(period, answer) {
  byId("no-history").hidden = !answer.error;
  if (answer.error) setText(byId("no-history"), capitalized(wordsFor(answer.error)));
  for (const part of document.querySelectorAll(PARTS)) part.hidden = Boolean(answer.error);
  showPeriod(period, answer.keep_days ?? Infinity);
  byId("kept-note").hidden = Boolean(answer.error);
  if (answer.error) return;
  showTotals(answer);
  drawHistory(period, answer);
  pastAlerts.show(answer.alerts.toReversed());
  ruleEvents.show(answer.rule_events.toReversed());
  byId("rule-event-list").hidden = answer.rule_events.length === 0;
  setText(byId("kept-note"), `${keptWords(answer)} No picture is kept.`);
}

function keptWords({ is_file: isFile, keep_days: keepDays }) {
  if (isFile) return "This is a video file, so its history goes when mien stops.";
  const days = counted(keepDays, "day");
  return `Alerts, and a row of figures a minute, stay on the device for ${days}.`;
}

function showPeriod(period, keepDays) {
  setText(byId("period-name"), period.name);
  byId("period-length").querySelector(`[value=${period.length}]`).checked = true;
  byId("later").disabled = period.isPresent;
  byId("earlier").disabled = period.start < Date.now() - keepDays * DAY_MS;
}

/** A period that was not watched, or was all dark, is not the same as one with no alerts. */
function showTotals({ total, alerts, advice }) {
  const wasWatched = Boolean(total?.watched_s);
  const isKnown = wasWatched || alerts.length > 0;
  const judgedShare = total?.present_s ? total.judged_s / total.present_s : null;
  setText(byId("total-alerts"), isKnown ? String(alerts.length) : NOT_MEASURED);
  setText(byId("total-present"), wasWatched ? durationWords(total.present_s) : NOT_MEASURED);
  setText(byId("total-judged"), judgedShare === null ? NOT_MEASURED : percent(judgedShare));
  setText(byId("total-expression"), total?.expression ?? NOT_MEASURED);
  byId("past-alerts").dataset.empty = wasWatched ? "None in this period." : "Nothing is on record.";
  byId("history-advice").hidden = !advice;
  setText(byId("history-advice"), `Often, mien could not tell. ${advice}`);
}

addEventListener("hashchange", () => {
  for (const list of [pastAlerts, ruleEvents]) list.shorten();
  load();
});

function turnTo(period) {
  location.assign(period.address);
}

byId("earlier").onclick = () => turnTo(openPeriod().earlier());
byId("later").onclick = () => turnTo(openPeriod().later());
byId("period-length").onchange = (event) => turnTo(openPeriod().withLength(event.target.value));

byId("erase").onclick = async () => {
  if (await answerTo(byId("erase-dialog"))) await send("Erasing", "erase");
};
