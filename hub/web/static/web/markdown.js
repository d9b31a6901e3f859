// The hub renders Markdown, with HTML escaped and images left as links.
import { call, path } from "./api.js";
import { $, attempt, copy, element, icon } from "./dom.js";

const MOST_CHARS = 100_000;
let batch = null;

// Texts that are asked for in the same moment share a request.
async function blocksOf(text) {
  if (text.length > MOST_CHARS) return null;
  if (!batch || batch.size + text.length > MOST_CHARS || batch.texts.length >= 50) {
    const mine = (batch = { texts: [], size: 0 });
    mine.answer = Promise.resolve().then(() => {
      if (batch === mine) batch = null;
      return call("POST", path("markdown"), { texts: mine.texts }).catch(() => null);
    });
  }
  const index = batch.texts.push(text) - 1;
  batch.size += text.length;
  return (await batch.answer)?.results[index];
}

function nodeOf({ html }) {
  const node = element("div", { innerHTML: html });
  for (const link of node.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  for (const pre of node.querySelectorAll("pre")) {
    const button = element("button", { className: "icon", ariaLabel: "Copy the code" }, icon("copy"));
    button.onclick = () => attempt(() => copy(pre.textContent, button));
    const language = $("code", pre).className.replace("language-", "");
    const frame = element("div", { className: "code" }, element("div", {}, element("span", {}, language), button));
    pre.replaceWith(frame);
    frame.append(pre);
  }
  return node;
}

// While a text grows, only its last two blocks are rendered again: the ones before cannot change.
export class MarkdownView {
  #wanted = null;
  #busy = false;
  #rendered = "";
  #settledLines = 0;
  #settledNodes = 0;

  constructor(container) {
    this.container = container;
  }

  async show(text, { growing = false } = {}) {
    this.#wanted = { text, growing };
    if (this.#busy) return;
    this.#busy = true;
    while (this.#wanted) {
      const { text, growing } = this.#wanted;
      this.#wanted = null;
      await this.#render(text, growing);
      if (growing) await new Promise((resolve) => setTimeout(resolve, 100));
    }
    this.#busy = false;
  }

  async #render(text, growing) {
    if (!growing || !text.startsWith(this.#rendered)) this.#settledLines = this.#settledNodes = 0;
    this.#rendered = text;
    const tail = text.split(/\r\n?|\n/).slice(this.#settledLines).join("\n");
    const blocks = tail ? await blocksOf(tail) : [];
    const nodes = blocks?.map(nodeOf) ?? [element("p", { className: "plain" }, tail)];
    while (this.container.children.length > this.#settledNodes) this.container.lastChild.remove();
    this.container.append(...nodes);
    if (growing && blocks?.length > 2) {
      this.#settledLines += blocks.at(-2).line;
      this.#settledNodes += blocks.length - 2;
    }
  }
}
