// What the user teaches: a resting face, expressions, and corrections of alerts.

import { attempt } from "./actions.js";
import { mark } from "./alerts.js";
import { ask } from "./api.js";
import { byId, childrenFor, setText } from "./dom.js";
import { TaughtList } from "./taught_list.js";
import { capitalized, counted, momentWords } from "./words.js";

let teachableTrack = null;

function removerOf(path) {
  const remove = (id) => ask(`${path}/${encodeURIComponent(id)}`, { method: "DELETE" });
  return (id) => attempt("Removing", () => remove(id));
}

function restingWords({ name, track }) {
  if (name === null) return "A resting face";
  return track === null ? name : `${name}, recognized as face ${track}`;
}

function aside({ time, is_used: isUsed, is_carried_over: isCarriedOver }) {
  if (!time) return "Not used, since its file is damaged";
  const when = momentWords(new Date(time));
  if (!isUsed) return `${when} · not used, since other models made it`;
  return isCarriedOver ? `${when} · from other networks, so only its states count` : when;
}

const lists = {
  resting_faces: new TaughtList(byId("resting-faces"), {
    path: "resting-faces",
    describe: (face) => [restingWords(face), aside(face)],
    button: "Forget",
    remove: removerOf("resting-faces"),
  }),
  lessons: new TaughtList(byId("lessons"), {
    path: "lessons",
    describe: ({ label, faces, source, time }) => [
      `${label}: ${counted(faces, "face")} from ${source}`,
      momentWords(new Date(time)),
    ],
    button: "Remove",
    remove: removerOf("lessons"),
  }),
  corrections: new TaughtList(byId("corrections"), {
    path: "corrections",
    describe: (correction) => [
      `${capitalized(correction.verdict)}: ${correction.reason ?? "an alert"}`,
      aside(correction),
    ],
    button: "Undo",
    remove: (id) => mark(id, "undo"),
  }),
};

export function keepListsUpWith(versions) {
  for (const [name, list] of Object.entries(lists)) list.keepUpWith(versions[name]);
}

/** The same labels keep their options, and with them the one that the user has selected. */
export function offerLabels(labels) {
  childrenFor(byId("label"), labels, (label) => new Option(label, label));
}

/** With several people in view, a face is taught only if the user has chosen it. */
export function offerToTeach(people, choice) {
  const face = choice.faceAmong(people);
  const isAmbiguous = !choice.isPinned && people.length > 1;
  teachableTrack = face?.expression && !isAmbiguous ? face.track : null;
  const whose = choice.isPinned ? `face ${choice.track}` : "this face";
  for (const [id, verb] of Object.entries({ learn: "Learn", "remember-face": "Remember" })) {
    byId(id).disabled = teachableTrack === null;
    setText(byId(id), isAmbiguous ? "Choose a face first" : `${verb} ${whose}`);
  }
}

function teach(list, path, fields) {
  const query = { track: teachableTrack, ...fields };
  return list.guard.press(() => attempt("Teaching", () => ask(path, { method: "POST", query })));
}

byId("teach").onsubmit = (event) => {
  event.preventDefault();
  teach(lists.lessons, "lessons", { label: byId("label").value });
};

byId("remember").onsubmit = (event) => {
  event.preventDefault();
  teach(lists.resting_faces, "resting-faces", { name: byId("resting-name").value });
};
