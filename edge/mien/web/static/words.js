// How results are put into words.

const STATUS_WORDS = { unknown: "cannot tell" };
// "Cannot tell" ranks above "calm", so that one calm face never speaks for an unreadable one.
const WORST_FIRST = ["alert", "elevated", "unknown", "calibrating", "calm"];

export function plain(name) {
  return name.replaceAll("_", " ");
}

export function capitalized(words) {
  return words.startsWith("mien") ? words : words[0].toUpperCase() + words.slice(1);
}

export function isPerson(face) {
  return face.anxiety?.code !== "still_image";
}

/** A bundle with no cascade judges nobody, which must not look like calm. */
export function statusOf(face) {
  return face.anxiety?.status ?? "unknown";
}

export function statusWords(status) {
  return STATUS_WORDS[status] ?? status;
}

export function worstOf(statuses) {
  return WORST_FIRST.find((status) => statuses.includes(status));
}
