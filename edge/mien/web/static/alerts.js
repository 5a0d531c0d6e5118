// The list of everybody's latest alerts.

import { byId, childrenFor, element, setText } from "./dom.js";
import { plain } from "./words.js";

const LISTED_ENDED_ALERTS = 5;

export function isOpen(alert) {
  return alert.end_s === null;
}

export function showAlerts(alerts, nowS) {
  const ended = alerts.filter((alert) => !isOpen(alert)).slice(-LISTED_ENDED_ALERTS);
  const listed = [...ended, ...alerts.filter(isOpen)].reverse();
  const keys = listed.map((alert) => `${alert.track} ${alert.start_s}`);
  const items = childrenFor(byId("alerts"), keys, () => element("li"));
  listed.forEach((alert, index) => {
    const item = items[index];
    // Worked out once, or it would flicker between two seconds with each answer's delay.
    item.dataset.time ??= new Date(Date.now() - 1000 * (nowS - alert.start_s)).toLocaleTimeString();
    item.className = isOpen(alert) ? "open" : "";
    setText(item, `${item.dataset.time}, face ${alert.track}: ${alert.reason} (${outcome(alert)})`);
  });
}

function outcome(alert) {
  if (isOpen(alert)) return "going on";
  return `${plain(alert.cause)} after ${Math.round(alert.duration_s)} s`;
}
