// A link to each camera, with its status. A single camera needs none.

import { ask } from "./api.js";
import { byId, childrenFor, element, setText } from "./dom.js";
import { statusWords } from "./words.js";

const ASK_EVERY_MS = 1000;

let askedAtMs = -Infinity;
let known = [];

/** It works while the page's own camera is down, so that the others stay within reach. */
export async function keepCamerasUp() {
  if (performance.now() - askedAtMs < ASK_EVERY_MS) return;
  askedAtMs = performance.now();
  try {
    known = await ask("cameras");
    showCameras(known);
  } catch {
    blankCameras();
  }
}

/** The links stay where they are, but an old "calm" must not. */
export function blankCameras() {
  showCameras(known.map((camera) => ({ ...camera, status: "no_answer" })));
}

function makeLink(name) {
  const href = `?${new URLSearchParams({ camera: name })}`;
  const link = element("a", { href }, element("b", {}, name), " ", element("span"));
  link.onclick = () => {
    link.hash = location.hash; // so that the same view stays open
  };
  return link;
}

function showCameras(cameras) {
  const names = cameras.map((camera) => camera.name);
  const links = childrenFor(byId("cameras"), names, makeLink);
  byId("cameras").hidden = cameras.every((camera) => camera.is_asked);
  cameras.forEach(({ name, status, is_asked: isShown }, index) => {
    const link = links[index];
    link.className = status;
    link.ariaCurrent = isShown;
    setText(link.lastChild, status === "nobody" ? status : statusWords(status));
  });
}
