// Requests to the device, and the token that each of them carries.

const TIMEOUT_MS = 5000;
const TOKEN_PREFIX = "#token=";
// Under a proxy's path, the page shares its storage with other programs.
const TOKEN_KEY = `token${location.pathname.replace(/^\/(index\.html)?/, "")}`;
// Each camera has an address of its own, so nothing that the page knows can pass to another.
const CAMERA = new URLSearchParams(location.search).get("camera") ?? "";

/** The device answered, and said no. Any other error means that it did not answer. */
export class Refusal extends Error {
  constructor(status, words) {
    super(words);
    this.isLocked = status === 401;
  }
}

export function wordsFor(error) {
  return error instanceof Refusal ? error.message : "mien does not answer";
}

// A browser may be set to store nothing. The token then lasts as long as the page.
let token = "";
try {
  token = localStorage.getItem(TOKEN_KEY) ?? "";
} catch {}

export function setToken(newToken) {
  token = newToken.trim();
  try {
    localStorage.setItem(TOKEN_KEY, token);
  } catch {}
}

function headersFor(someToken) {
  const headers = { "X-Mien": "1" };
  if (someToken) headers.Authorization = `Bearer ${someToken.replace(/[^!-~]/g, "?")}`;
  return headers;
}

/** `path` is relative, so that the page works under any prefix. `options` are those of `fetch`. */
export async function ask(path, { query = {}, withToken = token, ...options } = {}) {
  const answer = await fetch(`api/${path}?${new URLSearchParams({ camera: CAMERA, ...query })}`, {
    ...options,
    headers: headersFor(withToken),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (answer.ok) return answer.json();
  // A proxy that cannot reach mien, or whose login has run out, answers in its place.
  if (!answer.headers.has("X-Mien")) throw new Error(answer.statusText);
  throw new Refusal(answer.status, await answer.text());
}

/** A token may hold "%", so an address cannot tell whether it was pasted as it is or escaped. */
function readingsOf(text) {
  const unescaped = (escape) => String.fromCharCode(parseInt(escape.slice(1), 16));
  const escapedByBrowser = text.replace(/%(22|3C|3E|60)/g, unescaped);
  const escapedByUser = text.replace(/%[0-9A-F]{2}/gi, unescaped);
  return new Set([text, escapedByBrowser, escapedByUser]);
}

/** It follows the "#", so it reaches no server's log. A wrong one replaces no token that works. */
export async function takeTokenFromAddress() {
  if (!location.hash.startsWith(TOKEN_PREFIX)) return;
  for (const reading of readingsOf(location.hash.slice(TOKEN_PREFIX.length))) {
    if (await opensTheDevice(reading)) {
      setToken(reading);
      break;
    }
  }
  history.replaceState(null, "", location.pathname + location.search);
}

export async function opensTheDevice(candidate) {
  try {
    await ask("cameras", { withToken: candidate.trim() });
    return true;
  } catch (error) {
    if (error.isLocked) return false;
    throw error;
  }
}
