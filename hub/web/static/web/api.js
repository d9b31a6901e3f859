// The hub's public API, as any front end would call it.

const TOKEN = "hub-token";
const AGENT = "hub-agent";

export class ApiError extends Error {
  constructor(code, message, status = 0) {
    super(message);
    Object.assign(this, { code, status });
  }
}

// A tab keeps to the token that it began with, so it never acts for a user who signed in elsewhere.
let ownToken = localStorage.getItem(TOKEN);

export const token = {
  get: () => ownToken,
  isCurrent: () => ownToken === localStorage.getItem(TOKEN),
  set(value) {
    localStorage.removeItem(AGENT);
    localStorage.setItem(TOKEN, value);
    ownToken = value;
  },
  clear() {
    localStorage.removeItem(AGENT);
    localStorage.removeItem(TOKEN);
    ownToken = null;
  },
};

// The user's choice lasts as long as their token.
export const preferredAgent = {
  get: () => localStorage.getItem(AGENT),
  set: (id) => localStorage.setItem(AGENT, id),
};

export const path = (...parts) => `/api/v1/${parts.map(encodeURIComponent).join("/")}`;

export async function request(method, url, body, { headers = {}, signal } = {}) {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(url, {
    method,
    signal,
    body: isJson ? JSON.stringify(body) : body,
    headers: {
      Authorization: `Bearer ${ownToken}`,
      ...(isJson && { "Content-Type": "application/json" }),
      ...headers,
    },
  }).catch((error) => {
    throw signal?.aborted ? error : new ApiError("offline", "The hub cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && ownToken) dispatchEvent(new Event("token-ended"));
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(error?.code, error?.message ?? `The hub answered ${response.status}.`, response.status);
}

export async function call(...args) {
  const response = await request(...args);
  return response.status === 204 ? null : response.json();
}

// `next` names the host as the hub sees it, which behind a proxy may not be the page's.
export const nextPage = ({ next }) => next && next.slice(new URL(next).origin.length);

const unanswered = new Map();

// Starts a turn. If the reply is lost, the same request goes again under the same key, and so is
// asked only once. With `recover`, the hub goes on after a break in the text.
export async function startTurn(url, fields) {
  const body = { ...fields, background: true, recover: true };
  const identity = JSON.stringify([url, body]);
  if (!unanswered.has(identity)) unanswered.set(identity, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const chat = await call("POST", url, body, { headers: { "Idempotency-Key": unanswered.get(identity) } });
  unanswered.clear();
  return chat;
}
