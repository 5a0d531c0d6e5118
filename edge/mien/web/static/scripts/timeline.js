// One track's score over the last minutes, with a band for each alert and each time without a score.

import { Chart, colour } from "./chart.js";
import { byId } from "./dom.js";

const SHORTEST_SPAN_S = 60;
const LONGEST_GAP_S = 1;
const BAND_OPACITY = 0.2;

let bands = [];

const chart = new Chart(byId("timeline"), {
  series: [{ stroke: colour("accent"), width: 2.5, pxAlign: false, points: { show: false } }],
  cursor: { show: false },
  hooks: { drawClear: [drawBands] },
});

function drawBands(plot) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.globalAlpha = BAND_OPACITY;
  for (const { startS, endS, tone } of bands) {
    const left = Math.max(bbox.left, plot.valToPos(startS, "x", true));
    const right = Math.max(left, plot.valToPos(endS, "x", true));
    ctx.fillStyle = colour(tone)();
    ctx.fillRect(left, bbox.top, right - left, bbox.height);
  }
  ctx.restore();
}

/** Splits a track's time in view into runs that all have a score, or all lack one. */
function runsOf(moments, track) {
  const runs = [];
  for (const [atS, scores] of moments) {
    if (!(track in scores)) continue;
    const point = { atS, score: scores[track] };
    const isScored = point.score !== null;
    const run = runs.at(-1);
    const goesOn = run?.isScored === isScored && atS - run.points.at(-1).atS <= LONGEST_GAP_S;
    if (goesOn) run.points.push(point);
    else runs.push({ isScored, points: [point] });
  }
  return runs;
}

/** A point with no score ends each run, so that no line is drawn across a gap. */
function lineOf(runs) {
  const points = runs.flatMap((run) => [...run.points, { ...run.points.at(-1), score: null }]);
  return [points.map((point) => point.atS), points.map((point) => point.score)];
}

function bandsOf(runs, alerts, nowS) {
  const unscored = runs
    .filter((run) => !run.isScored)
    .map(({ points }) => ({ startS: points[0].atS, endS: points.at(-1).atS, tone: "unknown" }));
  const alerting = alerts.map((alert) => ({
    startS: alert.start_s,
    endS: alert.end_s ?? nowS,
    tone: "alert",
  }));
  return [...unscored, ...alerting];
}

function timeMarks(spanS, nowS) {
  const agesS = [spanS, spanS / 2];
  return agesS.map((ageS) => [nowS - ageS, `${Math.round(ageS)} s ago`]);
}

export function drawTimeline({ moments, alerts, nowS, levels, track }) {
  const [oldestS] = moments[0] ?? [nowS];
  const spanS = Math.max(SHORTEST_SPAN_S, nowS - oldestS);
  const runs = runsOf(moments, track);
  const ownAlerts = alerts.filter((alert) => alert.track === track);
  bands = bandsOf(runs, ownAlerts, nowS);
  chart.show(lineOf(runs), {
    span: [nowS - spanS, nowS],
    times: timeMarks(spanS, nowS),
    levels: [
      [0, "0"],
      [levels.clear, "clear"],
      [levels.raise, "alert"],
    ],
  });
}

export function clearTimeline() {
  bands = [];
  chart.show([[], []], { span: [0, 1], times: [], levels: [] });
}
