// One face's figures: its score, its expression and its states. Without a face they are blank.

import { centredBar, shareBar, showBars } from "./bars.js";
import { byId, setText } from "./dom.js";
import { NOT_MEASURED, plain, statusOf, statusWords } from "./words.js";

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
