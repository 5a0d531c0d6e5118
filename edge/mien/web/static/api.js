// Requests to the device. A token in the address follows the #, so it reaches no server's log.

export class Refusal extends Error {
  constructor(status, words) {
    super(words);
    this.status = status;
  }
}

export function setToken(token) {
  localStorage.setItem("token", token.trim());
}

export function hasToken() {
  return Boolean(localStorage.getItem("token"));
}

function takeTokenFromAddress() {
  if (location.hash.startsWith("#token=")) {
    setToken(new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token"));
    history.replaceState(null, "", location.pathname);
  }
}

takeTokenFromAddress();
addEventListener("hashchange", takeTokenFromAddress);

export async function ask(path, method = "GET") {
  const token = (localStorage.getItem("token") ?? "").replace(/[^!-~]/g, "?");
  const headers = { "X-Requested-With": "mien", Authorization: `Bearer ${token}` };
  const answer = await fetch(`api/${path}`, { method, headers, signal: AbortSignal.timeout(5000) });
  if (!answer.ok) throw new Refusal(answer.status, await answer.text());
  return answer.json();
}
