// How results and times are put into words.

export const NOT_MEASURED = "–";

const STATUS_WORDS = { unknown: "cannot tell", nobody: "nobody in view" };
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat([], { weekday: "short", day: "numeric", month: "short" });

export function plain(name) {
  return name.replaceAll("_", " ");
}

export function capitalized(words) {
  return words.startsWith("mien") ? words : words.charAt(0).toUpperCase() + words.slice(1);
}

export function counted(count, noun) {
  return count === 1 ? `1 ${noun}` : `${count} ${noun}s`;
}

export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

export function isPerson(face) {
  return face.anxiety?.code !== "still_image";
}

/** A bundle with no cascade judges nobody, which must not look like calm. */
export function statusOf(face) {
  return face.anxiety?.status ?? "unknown";
}

export function statusWords(status) {
  return STATUS_WORDS[status] ?? plain(status);
}

export function durationWords(durationS) {
  const seconds = Math.round(durationS);
  const minutes = Math.round(durationS / 60);
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min`;
  return `${(minutes / 60).toFixed(1)} h`;
}

export function clockWords(date) {
  return CLOCK.format(date);
}

export function dayWords(date) {
  const yesterday = new Date();
  yesterday.setDate(yesterday.getDate() - 1);
  if (date.toDateString() === new Date().toDateString()) return "Today";
  if (date.toDateString() === yesterday.toDateString()) return "Yesterday";
  return DAY.format(date);
}

/** A time of day alone would pass for today's. */
export function deadlineWords(date) {
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? clockWords(date) : momentWords(date);
}

export function momentWords(date) {
  return `${dayWords(date)}, ${clockWords(date)}`;
}
