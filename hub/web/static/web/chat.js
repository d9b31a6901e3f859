// One question with its answer.
import { call, chatEvents, path } from "./api.js";
import { $, attempt, copy, submitOnEnter } from "./dom.js";
import { MarkdownView } from "./markdown.js";
import { givenWith, sourceList, toolList } from "./notes.js";

export class ChatView {
  // `conversation` gives the signal that ends listening, and is told when a turn starts and ends.
  constructor(chat, conversation) {
    this.conversation = conversation;
    this.node = $("#chat").content.firstElementChild.cloneNode(true);
    this.markdown = new MarkdownView(this.$(".answer"));
    this.node.onclick = ({ target }) => {
      const button = target.closest("[data-action]");
      if (button) attempt(() => this[button.dataset.action](button));
    };
    const editor = this.$(".editor");
    submitOnEnter($("textarea", editor));
    editor.onkeydown = ({ key, isComposing }) => key === "Escape" && !isComposing && this.cancel();
    editor.onsubmit = (event) => {
      event.preventDefault();
      attempt(() => this.#answerAgain($("textarea", editor).value));
    };
    this.shown = this.show(chat);
  }

  $(selector) {
    return $(selector, this.node);
  }

  show(chat) {
    this.chat = chat;
    if (chat.state === "running") return void attempt(() => this.#listen(chat));
    if (chat.re_answer?.state === "running") return void attempt(() => this.#listen(chat.re_answer));
    this.#begin(chat, { busy: false });
    this.#showReasoning(chat.reasoning);
    this.#showNotes(chat);
    const error = chat.re_answer?.error ?? chat.error;
    this.$(".problem").hidden = !error;
    this.$(".problem span").textContent = (chat.re_answer ? "No new answer. " : "") + error?.message;
    this.$(".versions").hidden = chat.versions < 2;
    this.$(".versions span").textContent = `${chat.version} / ${chat.versions}`;
    this.$("[data-action=older]").disabled = chat.version === 1;
    this.$("[data-action=newer]").disabled = chat.version === chat.versions;
    for (const rating of ["up", "down"]) {
      this.$(`[data-action=${rating}]`).ariaPressed = chat.feedback?.rating === rating;
    }
    const endings = { stopped: "stopped", completed: chat.finish_reason === "length" && "cut at its output cap" };
    this.$("footer small").textContent = [chat.model, endings[chat.state]].filter(Boolean).join(" · ");
    return this.markdown.show(chat.answer);
  }

  #begin({ question }, { busy }) {
    this.node.ariaBusy = busy;
    this.$(".question").textContent = question;
    this.$(".question").hidden = false;
    this.$(".given").replaceChildren(...givenWith(this.chat));
    this.$(".editor").hidden = this.$(".problem").hidden = true;
  }

  #showReasoning(text) {
    this.$(".reasoning").hidden = !text;
    this.$(".reasoning p").textContent = text;
  }

  #showNotes({ sources, tool_calls }) {
    this.$(".sources").replaceChildren(...sourceList(sources));
    this.$(".tools").replaceChildren(...toolList(tool_calls, this.node.ariaBusy === "true"));
  }

  async #listen(run) {
    const { signal } = this.conversation;
    const texts = { delta: "", reasoning: "" };
    this.#begin(run, { busy: true });
    this.#showReasoning("");
    const notes = { sources: [], tool_calls: [] };
    this.#showNotes(notes);
    this.markdown.show("");
    this.conversation.turnStarted(this);
    try {
      for await (const { name, data, isLast } of chatEvents(this.chat.id, signal)) {
        if (name in texts) texts[name] += data.text;
        if (name === "delta") this.markdown.show(texts.delta, { growing: true });
        if (name === "reasoning") this.#showReasoning(texts.reasoning);
        if (name === "sources") notes.sources = data.sources;
        if (name === "tool_call") notes.tool_calls.push({ ...data, result: null });
        if (name === "tool_result") {
          const call = notes.tool_calls.findLast(({ id }) => id === data.id);
          Object.assign(call, { result: data.content, is_error: data.is_error });
        }
        if (data.type) this.#showNotes(notes);
        // A re-answer that came to nothing has left the answer before it in place.
        if (isLast) this.show(data.current ? data : await call("GET", this.#path()));
      }
    } finally {
      if (!signal.aborted) this.conversation.turnEnded(this);
    }
  }

  #path(...parts) {
    return path("chats", this.chat.id, ...parts);
  }

  async #answerAgain(content) {
    const body = { content, background: true, ...this.conversation.choices() };
    await this.#listen(await call("POST", this.#path("regenerate"), body));
  }

  async #restore(version) {
    this.show(await call("POST", this.#path("versions", version, "restore")));
  }

  async #rate(rating) {
    const body = { rating: this.chat.feedback?.rating === rating ? null : rating };
    this.show(await call("PUT", this.#path("feedback"), body));
  }

  // What the buttons do.

  stop = () => call("POST", this.#path("stop"));
  regenerate = () => this.#answerAgain();
  retry = () => this.#answerAgain(this.chat.re_answer?.question);
  older = () => this.#restore(this.chat.version - 1);
  newer = () => this.#restore(this.chat.version + 1);
  up = () => this.#rate("up");
  down = () => this.#rate("down");
  copy = (button) => copy(this.chat.answer, button);
  cancel = () => this.show(this.chat);

  edit() {
    this.$(".question").hidden = true;
    this.$(".editor").hidden = false;
    this.$(".editor textarea").value = this.chat.question;
    this.$(".editor textarea").focus();
  }
}
