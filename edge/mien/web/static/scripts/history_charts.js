// A period's two charts, and the words for the bar under the pointer.

import { Chart, colour } from "./chart.js";
import { byId, setText } from "./dom.js";
import { Period } from "./period.js";
import { counted, durationWords, momentWords, percent, plain } from "./words.js";

// A calm score is near 0, and must still look different from no score.
const LOWEST_BAR = 0.03;
const SCORE_LEVELS = [0, 0.5, 1].map((level) => [level, String(level)]);
const SHARE_LEVELS = [0, 1].map((level) => [level, percent(level)]);

let period = null;
let bins = [];
let pointedBinS = null;

function bars(tone, more = {}) {
  const paths = uPlot.paths.bars({ size: [0.8], radius: [0.3, 0] });
  return { paths, fill: colour(tone), width: 0, points: { show: false }, ...more };
}

const pointing = {
  cursor: { y: false, points: { show: false }, drag: { x: false }, sync: { key: "history" } },
  hooks: { setCursor: [pointAt] },
};
const dots = { show: true, size: 7, width: 0, fill: colour("alert") };
const scoreChart = new Chart(byId("score-chart"), {
  series: [bars("judged"), bars("alert", { points: dots })],
  ...pointing,
});
// Each of these is drawn over the one before, and is a part of it.
const presenceChart = new Chart(byId("presence-chart"), {
  series: [bars("nobody"), bars("unknown"), bars("judged")],
  ...pointing,
});

/** One for each bar. Where mien was not watching, it has no `activity`. */
function binsOf({ activity, alerts }) {
  const indexOf = (timeS) => Math.floor((timeS - period.startS) / period.stepS);
  const length = Math.ceil((period.endS - period.startS) / period.stepS);
  const made = Array.from({ length }, (_, index) => ({
    startS: period.startS + index * period.stepS,
    alerts: [],
  }));
  for (const row of activity) made[indexOf(row.start_s)].activity = row;
  for (const alert of alerts) made[indexOf(alert.time_s)].alerts.push(alert);
  return made;
}

function scoreBar({ activity }) {
  const score = activity?.score ?? null;
  return score === null ? null : Math.max(score, LOWEST_BAR);
}

function alertBar(bin) {
  if (bin.alerts.length === 0) return null;
  return Math.max(scoreBar(bin), ...bin.alerts.map((alert) => alert.score));
}

function shareColumn(secondsOf) {
  return bins.map(({ activity }) => {
    const share = activity ? secondsOf(activity) / period.stepS : 0;
    return share ? Math.min(1, Math.max(share, LOWEST_BAR)) : null;
  });
}

export function drawHistory(newPeriod, answer) {
  if (newPeriod.address !== period?.address) pointedBinS = null;
  period = newPeriod;
  bins = binsOf(answer);
  const middlesS = bins.map((bin) => bin.startS + period.stepS / 2);
  const frame = { span: [period.startS, period.endS], times: period.marks };
  const scores = [bins.map(scoreBar), bins.map(alertBar)];
  const shares = [
    shareColumn((activity) => activity.watched_s),
    // In the dark, mien cannot tell even whether anybody is there.
    shareColumn((activity) => Math.max(activity.present_s, activity.cause_s)),
    shareColumn((activity) => activity.judged_s),
  ];
  scoreChart.show([middlesS, ...scores], { ...frame, levels: SCORE_LEVELS });
  presenceChart.show([middlesS, ...shares], { ...frame, levels: SHARE_LEVELS });
  showReadout();
}

/** The last bar stays when the pointer leaves, so that its button can be reached. */
function pointAt(plot) {
  pointedBinS = bins[plot.cursor.idx]?.startS ?? pointedBinS;
  if (period) showReadout();
}

function showReadout() {
  const [words, button] = byId("readout").children;
  const bin = bins.find(({ startS }) => startS === pointedBinS);
  const start = new Date(1000 * pointedBinS);
  button.hidden = !bin?.activity || !period.part;
  setText(button, `Open ${period.part}`);
  button.onclick = () => location.assign(new Period(period.part, start).address);
  if (bin) setText(words, `${momentWords(start)}: ${binWords(bin)}`);
  else setText(words, "Point at a bar for its figures. In a gap, nothing is on record.");
}

function binWords({ activity, alerts }) {
  if (!activity) return "nothing on record";
  if (!activity.present_s) return activity.cause ? plain(activity.cause) : "nobody in view";
  const isMostlyJudged = 2 * activity.judged_s >= activity.present_s;
  const parts = [
    alerts.length > 0 && counted(alerts.length, "alert"),
    `${durationWords(activity.present_s)} in view`,
    `${percent(activity.judged_s / activity.present_s)} judged`,
    activity.score !== null && `score ${activity.score.toFixed(2)}`,
    plain((isMostlyJudged ? activity.expression : activity.cause) ?? ""),
  ];
  return parts.filter(Boolean).join(", ");
}
