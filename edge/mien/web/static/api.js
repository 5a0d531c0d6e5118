// Requests to the device, and the token that each of them carries.

const TIMEOUT_MS = 5000;
const TOKEN_PREFIX = "#token=";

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
  token = localStorage.getItem("token") ?? "";
} catch {}

export function setToken(newToken) {
  token = newToken.trim();
  try {
    localStorage.setItem("token", token);
  } catch {}
}

export async function ask(path, { method = "GET", body, withToken = token, keepalive = false } = {}) {
  const fitForHeader = withToken.replace(/[^!-~]/g, "?");
  const answer = await fetch(`api/${path}`, {
    method,
    body,
    keepalive,
    headers: { Authorization: `Bearer ${fitForHeader}`, "X-Requested-With": "mien" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!answer.ok) throw new Refusal(answer.status, await answer.text());
  return answer.json();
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
  history.replaceState(null, "", location.pathname);
}

export async function opensTheDevice(candidate) {
  try {
    await ask("about", { withToken: candidate.trim() });
    return true;
  } catch (error) {
    if (error.isLocked) return false;
    throw error;
  }
}
