// An answer that is built from its events, in the shape in which the API gives a stored one.

export class LiveAnswer {
  parts = [];
  sources = [];
  state = "running";

  // The events begin at the answer's start, so `stored` may know more of a call than they do.
  constructor(stored) {
    this.tool_calls = structuredClone(stored.tool_calls);
  }

  apply({ name, data }) {
    if (name === "delta") this.#append("text", data.text);
    if (name === "reasoning") this.#append("reasoning", data.text);
    if (name === "sources") this.sources = data.sources;
    if (name === "tool_call") this.#addCall(data);
    if (name === "tool_decision") this.#addDecision(data);
    if (name === "tool_result") this.#addResult(data);
    if (name === "waiting") Object.assign(this, { state: "waiting", tool_calls: data.tool_calls });
    if (name === "reset") {
      this.#keepOnly("text", data.length);
      this.#keepOnly("reasoning", data.reasoning_length);
    }
  }

  #append(type, text) {
    const last = this.parts.at(-1);
    if (last?.type === type) last.text += text;
    else this.parts.push({ type, text });
  }

  // The hub counts code points, while a string's own length counts an emoji as two.
  #keepOnly(type, length) {
    let left = length;
    for (const part of this.parts.filter((each) => each.type === type)) {
      const kept = [...part.text].slice(0, left);
      part.text = kept.join("");
      left -= kept.length;
    }
    this.parts = this.parts.filter((part) => part.text !== "");
  }

  #callWith(key) {
    return this.tool_calls.find((each) => each.key === key);
  }

  #addCall(data) {
    this.parts.push({ type: "tool_call", key: data.key });
    if (this.#callWith(data.key)) return;
    const state = data.by_caller ? "pending" : data.approval ? "waiting" : "running";
    this.tool_calls.push({ ...data, state, result: null });
  }

  #addDecision(decision) {
    const toolCall = this.#callWith(decision.key);
    toolCall.decision = decision;
    if (toolCall.state === "waiting") toolCall.state = decision.approved ? "queued" : "denied";
    if (!this.tool_calls.some(({ state }) => state === "waiting")) this.state = "running";
  }

  #addResult({ key, state, content }) {
    Object.assign(this.#callWith(key), { state, result: content });
  }
}
