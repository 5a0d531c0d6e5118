// One track's score over the last minutes, with a band for each alert and each time without a score.

const SHORTEST_SPAN_S = 60;
const LONGEST_GAP_S = 1;
const MARGIN_PX = { left: 34, top: 6, bottom: 18 };

function shape(kind, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", kind);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

/** Where a time and a score lie in the drawing. */
class Axes {
  constructor(svg, nowS, spanS) {
    const { width, height } = svg.getBoundingClientRect();
    Object.assign(this, { width, height, nowS, spanS });
  }

  x(atS) {
    const share = Math.max(0, 1 - (this.nowS - atS) / this.spanS);
    return MARGIN_PX.left + share * (this.width - MARGIN_PX.left);
  }

  y(score) {
    return MARGIN_PX.top + (1 - score) * (this.height - MARGIN_PX.top - MARGIN_PX.bottom);
  }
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

function band(axes, startS, endS, kind) {
  const x = axes.x(startS);
  const y = axes.y(1);
  return shape("rect", { x, y, width: axes.x(endS) - x, height: axes.y(0) - y, class: kind });
}

function drawRun(axes, { isScored, points }) {
  if (!isScored) return band(axes, points[0].atS, points.at(-1).atS, "unscored");
  const corners = points.map(
    ({ atS, score }) => `${axes.x(atS).toFixed(1)} ${axes.y(score).toFixed(1)}`,
  );
  return shape("path", { d: `M${corners.join("L")}` });
}

function rule(axes, score, name, kind = "") {
  const y = axes.y(score);
  return [
    shape("line", { x1: MARGIN_PX.left, x2: axes.width, y1: y, y2: y, class: kind }),
    shape("text", { x: MARGIN_PX.left - 5, y: y + 4, "text-anchor": "end" }, name),
  ];
}

function drawGrid(axes, levels) {
  const y = axes.height - 3;
  const middle = (MARGIN_PX.left + axes.width) / 2;
  return [
    ...rule(axes, 0, "0"),
    ...rule(axes, 1, "1"),
    ...rule(axes, levels.raise, "alert", "level"),
    ...rule(axes, levels.clear, "clear", "level"),
    shape("text", { x: MARGIN_PX.left, y }, `${Math.round(axes.spanS)} s ago`),
    shape("text", { x: middle, y, "text-anchor": "middle", class: "unscored" }, "■ cannot tell"),
    shape("text", { x: axes.width, y, "text-anchor": "end" }, "now"),
  ];
}

export function drawTimeline(svg, { moments, alerts, nowS, levels, track }) {
  const [oldestS] = moments[0] ?? [nowS];
  const axes = new Axes(svg, nowS, Math.max(SHORTEST_SPAN_S, nowS - oldestS));
  const alertBands = alerts
    .filter((alert) => alert.track === track)
    .map((alert) => band(axes, alert.start_s, alert.end_s ?? nowS, "alert"));
  const runs = runsOf(moments, track).map((run) => drawRun(axes, run));
  svg.replaceChildren(...alertBands, ...drawGrid(axes, levels), ...runs);
}
