// The score of each track over the last minutes, with a band for each alert.

const SHORTEST_S = 60;
const LONGEST_GAP_S = 2;
const LEFT_PX = 34, TOP_PX = 6, BOTTOM_PX = 18;

function shape(kind, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", kind);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

export function drawTimeline(svg, moments, now, levels, chosenTrack) {
  const { width, height } = svg.getBoundingClientRect();
  const span_s = Math.max(SHORTEST_S, now.now_s - (moments[0]?.[0] ?? now.now_s));
  const x = (at_s) => Math.max(LEFT_PX, width - ((now.now_s - at_s) / span_s) * (width - LEFT_PX));
  const y = (score) => TOP_PX + (1 - score) * (height - TOP_PX - BOTTOM_PX);
  const rule = (score, name, kind = "") => [
    shape("line", { x1: LEFT_PX, x2: width, y1: y(score), y2: y(score), class: kind }),
    shape("text", { x: LEFT_PX - 5, y: y(score) + 4, "text-anchor": "end" }, name),
  ];
  const lines = new Map();
  for (const [at_s, scores] of moments) {
    for (const [track, score] of Object.entries(scores)) {
      const { d, last_s } = lines.get(track) ?? { d: "", last_s: -Infinity };
      const pen = at_s - last_s > LONGEST_GAP_S ? "M" : "L";
      lines.set(track, { d: `${d}${pen}${x(at_s).toFixed(1)} ${y(score).toFixed(1)}`, last_s: at_s });
    }
  }
  svg.replaceChildren(
    ...now.alerts.map(({ start_s, end_s }) =>
      shape("rect", { x: x(start_s), width: x(end_s ?? now.now_s) - x(start_s), y: y(1), height: y(0) - y(1) })),
    ...rule(0, "0"), ...rule(1, "1"), ...rule(levels.raise, "alert", "level"), ...rule(levels.clear, "clear", "level"),
    shape("text", { x: LEFT_PX, y: height - 3 }, `${Math.round(span_s)} s ago`),
    shape("text", { x: width, y: height - 3, "text-anchor": "end" }, "now"),
    ...[...lines].map(([track, { d }]) => shape("path", { d, class: Number(track) === chosenTrack ? "chosen" : "" })),
  );
}
