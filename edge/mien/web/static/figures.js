// One face's figures: its score, its expression and its states. Without a face they are blank.

import { byId, childrenFor, element, setText } from "./dom.js";
import { plain, statusOf, statusWords } from "./words.js";

const NOT_MEASURED = "–";

export function showFigures(about, track, face) {
  setText(byId("whose"), track === null ? "" : `face ${track}`);
  setText(byId("score"), face?.anxiety?.score?.toFixed(2) ?? NOT_MEASURED);
  setText(byId("yardstick"), yardstick(face?.anxiety?.personal ?? null));
  setText(byId("verdict"), verdict(track, face));
  byId("verdict").className = face ? statusOf(face) : "";
  showBars(byId("expression"), about.labels, face?.expression?.scores, shareBar);
  showBars(byId("states"), about.states, face?.states, centredBar);
}

function verdict(track, face) {
  if (track === null) return "";
  if (!face) return `Face ${track} is out of view`;
  if (!face.anxiety) return `Face ${track}: this bundle does not judge anxiety`;
  const details = face.anxiety.code
    ? [face.anxiety.code]
    : [...hiddenParts(face), face.anxiety.reason];
  const why = details.filter(Boolean).map(plain).join(", ");
  const status = `Face ${track}: ${statusWords(face.anxiety.status)}`;
  return why ? `${status} (${why})` : status;
}

function hiddenParts(face) {
  return ["eyes_hidden", "mouth_hidden"].filter((part) => face.quality?.[part]);
}

/** What the score is measured against. A person's own calm takes over as mien sees more of it. */
function yardstick(personal) {
  if (personal === null) return "";
  const percent = Math.round(100 * personal);
  return percent === 0 ? "against everybody" : `${percent}% personal`;
}

/** From 0 to 1. */
function shareBar(share) {
  return { left: 0, width: share, words: `${Math.round(100 * share)}%` };
}

/** From -1 to 1. */
function centredBar(value) {
  return {
    left: (1 + Math.min(value, 0)) / 2,
    width: Math.abs(value) / 2,
    words: value.toFixed(2),
  };
}

function makeRow(name) {
  return element(
    "div",
    { className: "bar" },
    element("span", {}, plain(name)),
    element("div", { className: "groove" }, element("div")),
    element("span", { className: "value" }),
  );
}

function showBars(target, names, values, barOf) {
  const rows = childrenFor(target, names, makeRow);
  names.forEach((name, index) => {
    const row = rows[index];
    const value = values?.[name] ?? null;
    const bar = value === null ? { left: 0, width: 0, words: NOT_MEASURED } : barOf(value);
    const fill = row.querySelector(".groove div");
    fill.style.left = `${100 * bar.left}%`;
    fill.style.width = `${100 * bar.width}%`;
    row.classList.toggle("unmeasured", value === null);
    setText(row.querySelector(".value"), bar.words);
  });
}
