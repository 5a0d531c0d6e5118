// Doing what a button asks, and saying how it went.

import { ask, wordsFor } from "./api.js";
import { byId, setText } from "./dom.js";
import { capitalized } from "./words.js";

const DONE_SHOWN_MS = 4000;
const FAILURE_SHOWN_MS = 10_000;

let toastTimer;

function toast(words, { hasFailed }) {
  setText(byId("toast"), capitalized(words));
  byId("toast").classList.toggle("failed", hasFailed);
  clearTimeout(toastTimer);
  const shownMs = hasFailed ? FAILURE_SHOWN_MS : DONE_SHOWN_MS;
  toastTimer = setTimeout(() => setText(byId("toast"), ""), shownMs);
}

/** `action` gives the words for its success. */
export async function attempt(name, action) {
  try {
    toast(await action(), { hasFailed: false });
  } catch (error) {
    toast(`${name} failed: ${wordsFor(error)}`, { hasFailed: true });
  }
}

/** `command` is the text that MQTT's `cmd` takes. Gives the device's words once it has obeyed. */
export function obeyed(command) {
  return ask("commands", { method: "POST", body: command });
}

export function send(name, command) {
  return attempt(name, () => obeyed(command));
}

/** Gives the value of the button that closed the dialog, or "" if it was dismissed. */
export function answerTo(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue);
  });
}
