// Rows of a name, a bar and a value.

import { childrenFor, element, setText } from "./dom.js";
import { NOT_MEASURED, percent, plain } from "./words.js";

/** From 0 to 1. */
export function shareBar(share) {
  return { left: 0, width: share, words: percent(share) };
}

/** From -1 to 1. */
export function centredBar(value) {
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

export function showBars(target, names, values, barOf) {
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
