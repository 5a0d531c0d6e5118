// The camera's picture, with a box on each face and a button for each person.

import { byId, childrenFor, element, setText } from "./dom.js";
import { isPerson, plain, statusOf, statusWords } from "./words.js";

/** With no `url`, the `words` stand in its place. */
export function showPicture(url, words) {
  const picture = byId("picture");
  picture.hidden = !url;
  if (url) picture.src = url;
  else picture.removeAttribute("src");
  byId("blank").hidden = Boolean(url);
  setText(byId("blank"), words);
}

function chooser(track, choice, ...children) {
  const onclick = (event) => {
    const isSecondOfDoubleClick = event.detail > 1;
    if (!isSecondOfDoubleClick) choice.toggle(track);
  };
  return element("button", { onclick }, ...children);
}

export function showBoxes(result, choice) {
  const faces = (result?.faces ?? []).slice().sort((one, other) => one.track - other.track);
  if (result) byId("stage").style.setProperty("--aspect", result.size[0] / result.size[1]);
  const makeBox = (track) => chooser(track, choice, element("span"));
  const boxes = childrenFor(
    byId("boxes"),
    faces.map((face) => face.track),
    makeBox,
  );
  faces.forEach((face, index) => {
    const box = boxes[index];
    place(box, sharesOf(face.box, result.size));
    box.className = `box ${isPerson(face) ? statusOf(face) : "portrait"}`;
    box.disabled = !isPerson(face);
    box.classList.toggle("shown", faces.length > 1 && face.track === choice.track);
    setText(box.firstChild, `${face.track} · ${boxWords(face)}`);
  });
}

function sharesOf([left, top, width, height], [pictureWidth, pictureHeight]) {
  return [left / pictureWidth, top / pictureHeight, width / pictureWidth, height / pictureHeight];
}

/** Takes shares of the picture. The style sheet keeps a box's label inside it by these. */
export function place(target, [left, top, width, height]) {
  for (const [name, share] of Object.entries({ left, top, width, height })) {
    target.style.setProperty(`--${name}`, 100 * share);
  }
}

function boxWords(face) {
  return plain(face.anxiety?.code ?? face.expression?.label ?? "cannot tell");
}

/** The chosen person keeps a button while out of view. */
export function showPeople(people, choice) {
  const faces = new Map(people.map((face) => [face.track, face]));
  if (choice.track !== null && !faces.has(choice.track)) faces.set(choice.track, null);
  const tracks = [...faces.keys()].sort((one, other) => one - other);
  const buttons = childrenFor(byId("people"), tracks, (track) => chooser(track, choice));
  tracks.forEach((track, index) => {
    const face = faces.get(track);
    const button = buttons[index];
    const isShown = track === choice.track;
    button.className = `chip ${face ? statusOf(face) : ""}`;
    button.classList.toggle("shown", isShown);
    button.setAttribute("aria-pressed", isShown && choice.isPinned);
    setText(button, `Face ${track} · ${face ? statusWords(statusOf(face)) : "out of view"}`);
  });
}
