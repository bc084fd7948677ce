// Calls to the server. A failure is an Error with the server's own words and its `status`.
import { el } from "./dom.js";

// Not a cookie, which the browser would also send to whatever else runs on this host. A typed token may be
// long-lived, so it goes with the tab. One from the printed address ends with the server, so other tabs may share it.
const TOKEN = "sameas token";

export const setToken = (token) => sessionStorage.setItem(TOKEN, token);

/** Moves the printed address's token out of the address bar, where it would be copied and shown. */
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  if (/^\w+$/.test(token)) {
    localStorage.setItem(TOKEN, token);
    sessionStorage.removeItem(TOKEN);
  }
  history.replaceState(null, "", location.pathname + location.hash);
}

async function request(method, path, { query = {}, json, body, asksForToken = true } = {}) {
  const token = sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(json && { "Content-Type": "application/json" }) };
  let response;
  try {
    response = await fetch(`${path}?${new URLSearchParams(pairs)}`, { method, headers, body: body ?? JSON.stringify(json) });
  } catch {
    const message = "The server does not answer. Check that sameas serve is still running.";
    throw Object.assign(new Error(message), { isUnanswered: true });
  }
  if (response.ok) return response;
  if (response.status === 401 && asksForToken) dispatchEvent(new Event("unauthorized"));
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The server failed (${response.status}).`), { status: response.status });
}

export const get = async (path, query, options) => (await request("GET", path, { query, ...options })).json();

export const post = async (path, options) => (await request("POST", path, options)).json();

export const remove = (path) => request("DELETE", path);

export function saveAs(name, blob) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function download(path) {
  const response = await request("GET", path);
  saveAs(decodeURIComponent(response.headers.get("Content-Disposition").split("UTF-8''")[1]), await response.blob());
}

export const OVERTAKEN = new Error("A later request has been made.");

/** Wraps requests so that all but the latest fail with OVERTAKEN. */
export function latestOnly() {
  let latest = 0;
  return async (answer) => {
    const turn = ++latest;
    await answer.catch(() => {});
    if (turn !== latest) throw OVERTAKEN;
    return answer;
  };
}
