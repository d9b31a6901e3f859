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

const ENDS = ["completed", "stopped", "failed", "interrupted"];

// A chat's events up to its last, reconnecting from where it was for as long as that takes.
export async function* chatEvents(id, signal) {
  let lastId;
  while (true) {
    try {
      const headers = lastId ? { "Last-Event-ID": lastId } : {};
      const response = await request("GET", path("chats", id, "events"), null, { headers, signal });
      for await (const event of serverSentEvents(response)) {
        lastId = event.id;
        yield { name: event.event, data: JSON.parse(event.data), isLast: ENDS.includes(event.event) };
        if (ENDS.includes(event.event)) return;
      }
    } catch (error) {
      if (signal.aborted || (error.status >= 400 && error.status < 500)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

// EventSource cannot send an Authorization header.
async function* serverSentEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read; !(read = await reader.read()).done; ) {
    const blocks = (pending + read.value).split("\n\n");
    pending = blocks.pop();
    for (const block of blocks) {
      const event = Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/s, 2)));
      if (event.data) yield event;
    }
  }
}
