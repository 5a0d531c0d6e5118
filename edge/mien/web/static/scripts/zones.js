// The zones that mien ignores: shown on the picture, drawn on it, and listed below it.
// A zone is [left, top, width, height], in shares of the picture.

import { send } from "./actions.js";
import { byId, childrenFor, element, PressGuard, setText } from "./dom.js";
import { place } from "./picture.js";

// Anything smaller is a tap, or a slip of the finger.
const SMALLEST_SIDE = 0.02;
const THOUSANDTHS = 1000;
const WORDS_AT_REST = "mien ignores a face in a zone. Draw one over a television or a poster.";
const WORDS_WHILE_DRAWING = "Drag across the picture, from one corner of the zone to the other.";

const guard = new PressGuard(byId("zoning"));
const sketch = byId("sketch");
const outline = sketch.firstChild;
let zones = [];
let firstCorner = null;

export function showZones(newZones, { hasPicture }) {
  zones = newZones;
  const keys = zones.map((zone, index) => `${index} ${zone}`);
  guard.holdIfChanged(keys);
  const areas = childrenFor(byId("zones"), keys, () => element("div", { className: "zone" }));
  const rows = childrenFor(byId("zone-list"), keys, () =>
    element("li", {}, element("span"), element("button", {}, "Remove")),
  );
  zones.forEach((zone, index) => {
    place(areas[index], zone);
    setText(areas[index], `Zone ${index + 1}`);
    setText(rows[index].firstChild, `Zone ${index + 1}`);
    rows[index].lastChild.onclick = () => guard.press(() => save(zones.toSpliced(index, 1)));
  });
  byId("zones").hidden = !hasPicture;
  byId("draw-zone").disabled = !hasPicture;
  if (!hasPicture) setDrawing({ isOn: false });
}

function save(newZones) {
  return send("The change", `ignore ${JSON.stringify(newZones)}`);
}

function setDrawing({ isOn }) {
  firstCorner = null;
  outline.hidden = true;
  sketch.hidden = !isOn;
  setText(byId("draw-zone"), isOn ? "Cancel" : "Draw a zone");
  setText(byId("zone-note"), isOn ? WORDS_WHILE_DRAWING : WORDS_AT_REST);
}

/** In whole thousandths of the picture, so that no rounding can push a zone past its edge. */
function cornerAt({ clientX, clientY }) {
  const { left, top, width, height } = sketch.getBoundingClientRect();
  const inside = (share) => Math.round(THOUSANDTHS * Math.min(1, Math.max(0, share)));
  return { x: inside((clientX - left) / width), y: inside((clientY - top) / height) };
}

function zoneBetween(one, other) {
  const corner = [Math.min(one.x, other.x), Math.min(one.y, other.y)];
  const size = [Math.abs(one.x - other.x), Math.abs(one.y - other.y)];
  return [...corner, ...size].map((thousandths) => thousandths / THOUSANDTHS);
}

sketch.onpointerdown = (event) => {
  sketch.setPointerCapture(event.pointerId);
  firstCorner = cornerAt(event);
};

sketch.onpointermove = (event) => {
  if (!firstCorner) return;
  place(outline, zoneBetween(firstCorner, cornerAt(event)));
  outline.hidden = false;
};

sketch.onpointerup = (event) => {
  if (!firstCorner) return;
  const zone = zoneBetween(firstCorner, cornerAt(event));
  const [, , width, height] = zone;
  const isSlip = Math.min(width, height) < SMALLEST_SIDE;
  setDrawing({ isOn: isSlip });
  if (!isSlip) save([...zones, zone]);
};

sketch.onpointercancel = () => setDrawing({ isOn: true });

byId("draw-zone").onclick = () => {
  guard.press(() => {
    setDrawing({ isOn: sketch.hidden });
    byId("stage").scrollIntoView({ block: "nearest" });
  });
};

addEventListener("hashchange", () => setDrawing({ isOn: false }));
setDrawing({ isOn: false });
