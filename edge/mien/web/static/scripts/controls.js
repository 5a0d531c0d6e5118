// Pause, snooze, sensitivity, quiet hours and recalibration. Each shows what the device has set.

import { answerTo, send } from "./actions.js";
import { byId, PressGuard, setIcon, setText } from "./dom.js";

const pauseGuard = new PressGuard(byId("controls"));
const quietGuard = new PressGuard(byId("quiet"));
const recalibrationGuard = new PressGuard(byId("recalibrating"));
let isPaused = false;
let shownQuietHours = null;
let sensitivitiesUnderWay = 0;

export function showControls({ status, controls }) {
  isPaused = status === "paused";
  showToggle(byId("pause"), isPaused, isPaused ? "Resume" : "Pause");
  setIcon(byId("pause").firstChild, isPaused ? "resume" : "pause");

  const isSnoozed = controls.snoozed_until !== null;
  showToggle(byId("snooze"), isSnoozed, isSnoozed ? "Snoozed" : "Snooze");
  byId("end-snooze").hidden = !isSnoozed;

  if (sensitivitiesUnderWay === 0) {
    byId("sensitivity").querySelector(`[value=${controls.sensitivity}]`).checked = true;
  }
  showQuietHours(controls.quiet_hours);
}

function showToggle(button, isOn, words) {
  button.classList.toggle("on", isOn);
  setText(button.lastChild, words);
}

/** The fields change only when the device's hours do, or nobody could type in them. */
function showQuietHours(hours) {
  setText(byId("quiet-state"), hours ?? "off");
  byId("quiet-off").disabled = hours === null;
  if (hours && hours !== shownQuietHours) {
    [byId("quiet-from").value, byId("quiet-until").value] = hours.split("-");
  }
  shownQuietHours = hours;
}

byId("pause").onclick = () => {
  const command = isPaused ? "resume" : "pause";
  pauseGuard.press(() => send(command, command));
};

byId("snooze").onclick = async () => {
  const minutes = await answerTo(byId("snooze-dialog"));
  if (minutes) await send("Snoozing", `snooze ${minutes}`);
};

byId("sensitivity").onchange = async (event) => {
  sensitivitiesUnderWay += 1;
  await send("The change", `sensitivity ${event.target.value}`);
  sensitivitiesUnderWay -= 1;
};

function setQuietHours(hours) {
  return quietGuard.press(() => send("The change", `quiet ${hours}`));
}

byId("quiet-hours").onsubmit = (event) => {
  event.preventDefault();
  setQuietHours(`${byId("quiet-from").value}-${byId("quiet-until").value}`);
};
byId("quiet-off").onclick = () => setQuietHours("off");

byId("recalibrate").onclick = () => {
  recalibrationGuard.press(() => send("Recalibrating", "recalibrate"));
};
