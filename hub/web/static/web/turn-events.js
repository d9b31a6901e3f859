// A turn's events up to its end, through waits for approval, broken streams and a hub that is away.
import { path, request } from "./api.js";

const ENDS = ["completed", "stopped", "failed", "interrupted"];
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;
const HIDDEN_TAB_PAUSE_MS = 60_000;
// The hub sends something every 15 seconds, so a connection that is silent for this long is dead.
const SILENCE_MS = 45_000;

export const isEnd = (name) => ENDS.includes(name);

const isWorthRetrying = ({ status }) => !(status >= 400 && status < 500) || status === 408 || status === 429;

export class TurnEvents {
  #lastId = null;
  #pauseMs = FIRST_PAUSE_MS;
  #woken = new AbortController();

  constructor(chatId, signal) {
    Object.assign(this, { chatId, signal });
  }

  // Asks again at once, for when the turn is known to have changed.
  wake() {
    this.#pauseMs = FIRST_PAUSE_MS;
    this.#woken.abort();
  }

  // The hub closes the stream of a turn that waits, so asking again from the last event is also how
  // a decision is noticed. Besides the hub's events, this yields `connected` and `disconnected`.
  async *[Symbol.asyncIterator]() {
    while (true) {
      this.#woken = new AbortController();
      try {
        for await (const event of this.#connect()) {
          this.signal.throwIfAborted();
          yield event;
          if (isEnd(event.name)) return;
        }
      } catch (error) {
        this.signal.throwIfAborted();
        if (!isWorthRetrying(error)) throw error;
        yield { name: "disconnected" };
      }
      await this.#pause();
    }
  }

  async *#connect() {
    const silence = new AbortController();
    let timer;
    const restartTimer = () => {
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(), SILENCE_MS);
    };
    const headers = this.#lastId ? { "Last-Event-ID": this.#lastId } : {};
    const signal = AbortSignal.any([this.signal, silence.signal]);
    try {
      restartTimer();
      const response = await request("GET", path("chats", this.chatId, "events"), null, { headers, signal });
      yield { name: "connected" };
      for await (const { id, event, data } of serverSentEvents(response, restartTimer)) {
        if (id !== this.#lastId) this.#pauseMs = FIRST_PAUSE_MS;
        this.#lastId = id;
        yield { name: event, data: JSON.parse(data) };
      }
    } finally {
      clearTimeout(timer);
    }
  }

  // Each pause is longer than the last, until there is news or the user comes back to the tab.
  async #pause() {
    const ms = document.hidden && this.#pauseMs === LONGEST_PAUSE_MS ? HIDDEN_TAB_PAUSE_MS : this.#pauseMs;
    this.#pauseMs = Math.min(this.#pauseMs * 1.5, LONGEST_PAUSE_MS);
    const signal = AbortSignal.any([this.signal, this.#woken.signal]);
    if (signal.aborted) return;
    document.addEventListener("visibilitychange", () => document.hidden || this.wake(), { signal });
    for (const name of ["focus", "online"]) addEventListener(name, () => this.wake(), { signal });
    await new Promise((resolve) => {
      signal.onabort = resolve;
      setTimeout(resolve, ms);
    });
    this.#woken.abort(); // This removes the listeners.
  }
}

// EventSource cannot send an Authorization header.
async function* serverSentEvents(response, onRead) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read; !(read = await reader.read()).done; ) {
    onRead();
    const blocks = (pending + read.value).split("\n\n");
    pending = blocks.pop();
    for (const block of blocks) {
      const event = Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/s, 2)));
      if (event.data) yield event;
    }
  }
}
