// Teaching a face, and the list of what was taught.

import { ask, wordsFor } from "./api.js";
import { byId, childrenFor, element, PressGuard, setText } from "./dom.js";

const guard = new PressGuard(byId("teaching"));
let listedVersion = null;
let teachableTrack = null;

/** The same labels keep their options, and with them the one that the user has selected. */
export function offerLabels(labels) {
  childrenFor(byId("label"), labels, (label) => new Option(label, label));
}

/** With several people in view, a face is taught only if the user has chosen it. */
export function offerToTeach(people, choice) {
  const face = choice.faceAmong(people);
  const isAmbiguous = !choice.isPinned && people.length > 1;
  teachableTrack = face?.expression && !isAmbiguous ? face.track : null;
  byId("learn").disabled = teachableTrack === null;
  if (isAmbiguous) setText(byId("learn"), "Choose a face first");
  else if (choice.isPinned) setText(byId("learn"), `Learn face ${choice.track}`);
  else setText(byId("learn"), "Learn this face");
}

export async function keepListUpWith(version) {
  if (version === listedVersion) return;
  listedVersion = version;
  try {
    showList(await ask("lessons"));
  } catch (error) {
    listedVersion = null;
    setText(byId("note"), wordsFor(error));
  }
}

function showList(lessons) {
  const list = byId("lessons");
  const ids = lessons.map((lesson) => lesson.id);
  const listedIds = [...list.children].map((row) => row.dataset.key);
  // Rows that move must not take a press that was meant for another.
  if (String(ids) !== String(listedIds)) guard.hold(() => {});
  const rows = childrenFor(list, ids, makeRow);
  lessons.forEach(({ label, faces, source, time }, index) => {
    const when = new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
    const count = faces === 1 ? "1 face" : `${faces} faces`;
    setText(rows[index].firstChild, `${label}: ${count} from ${source}, ${when}`);
  });
}

function makeRow(id) {
  const onclick = () => change(`lessons/${encodeURIComponent(id)}`, "DELETE", "Removed.");
  return element("li", {}, element("span"), element("button", { onclick }, "Remove"));
}

function change(path, method, wordsWhenDone) {
  return guard.press(async () => {
    try {
      showList(await ask(path, { method }));
      setText(byId("note"), wordsWhenDone);
    } catch (error) {
      setText(byId("note"), wordsFor(error));
    }
  });
}

byId("teach").onsubmit = (event) => {
  event.preventDefault();
  const lesson = { label: byId("label").value, track: teachableTrack };
  const wordsWhenDone = `Learnt face ${lesson.track} as ${lesson.label}.`;
  change(`lessons?${new URLSearchParams(lesson)}`, "POST", wordsWhenDone);
};
