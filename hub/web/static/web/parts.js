// An answer's text, reasoning and tool calls, in the order in which they happened.
import { $, element } from "./dom.js";
import { MarkdownView } from "./markdown.js";
import { CallView } from "./tool-call.js";

class TextView {
  node = element("div", { className: "answer" });
  #markdown = new MarkdownView(this.node);
  #shown = {};

  show({ text }, answer) {
    const growing = answer.state === "running";
    if (text === this.#shown.text && growing === this.#shown.growing) return;
    this.#shown = { text, growing };
    this.#markdown.show(text, { growing });
  }
}

class ReasoningView {
  node = element("details", { className: "reasoning" }, element("summary", {}, "Reasoning"), element("p"));

  show({ text }) {
    $("p", this.node).textContent = text;
  }
}

const VIEWS = { text: TextView, reasoning: ReasoningView, tool_call: CallView };

// A result is shown with its call. Neighbours of one kind are joined, as events cannot tell them apart.
function blocksOf(parts) {
  const blocks = [];
  for (const part of parts.filter(({ type }) => type in VIEWS)) {
    const last = blocks.at(-1);
    if (part.type !== "tool_call" && last?.type === part.type) last.text += part.text;
    else blocks.push({ ...part });
  }
  return blocks;
}

// A view stays for as long as its part does, so what is unfolded, focused or typed in it stays too.
export class PartsView {
  #shown = [];

  // `onDecision` is called when a decision on one of the calls has been sent.
  constructor(container, onDecision) {
    Object.assign(this, { container, onDecision });
  }

  show(answer) {
    const blocks = blocksOf(answer.parts);
    const changedAt = this.#shown.findIndex(({ type, key }, n) => type !== blocks[n]?.type || key !== blocks[n].key);
    if (changedAt >= 0) for (const { view } of this.#shown.splice(changedAt)) view.node.remove();
    for (const { type, key } of blocks.slice(this.#shown.length)) {
      const view = new VIEWS[type](key, this.onDecision);
      this.#shown.push({ type, key, view });
      this.container.append(view.node);
    }
    blocks.forEach((block, n) => this.#shown[n].view.show(block, answer));
  }
}
