// One question with its answer.
import { call, path, startTurn } from "./api.js";
import { $, attempt, copy, fromTemplate, setText, submitOnEnter } from "./dom.js";
import { Draft } from "./drafts.js";
import { LiveAnswer } from "./live-answer.js";
import { givenWith, sourceList } from "./notes.js";
import { PartsView } from "./parts.js";
import { TurnEvents, isEnd } from "./turn-events.js";

const AWAY = "The hub cannot be reached. The answer will go on here when it is back.";

const isActive = (answer) => ["running", "waiting"].includes(answer?.state);

export class ChatView {
  node = fromTemplate("#chat");
  #parts = new PartsView(this.$(".parts"), () => this.#events?.wake());
  #callsSetAside = new PartsView(this.$(".set-aside div"));
  #events = null; // These are of the turn that is being followed, if there is one.
  #sources = null;

  // `conversation` gives the signal that ends listening, and is told when a turn starts and ends.
  constructor(chat, conversation) {
    this.conversation = conversation;
    this.signal = conversation.signal;
    this.node.onclick = ({ target }) => {
      const button = target.closest("[data-action]");
      if (button) attempt(() => this[button.dataset.action](button));
    };
    const editor = this.$(".editor");
    const field = $("textarea", editor);
    this.edited = new Draft(`edit:${chat.id}`, field);
    submitOnEnter(field);
    editor.onkeydown = ({ key, isComposing }) => key === "Escape" && !isComposing && this.cancel();
    editor.onsubmit = (event) => {
      event.preventDefault();
      attempt(() => this.#askEdited(field.value));
    };
    this.#showEditor(this.edited.exists);
    this.show(chat);
  }

  $(selector) {
    return $(selector, this.node);
  }

  show(chat) {
    this.chat = chat;
    this.$(".given").replaceChildren(...givenWith(chat));
    const active = [chat, chat.re_answer].find(isActive);
    if (active) return this.#startFollowing(active);
    this.$(".question").textContent = chat.question;
    this.#showAnswer(chat);
    this.#showSetAside(chat.re_answer);
    this.#showFooter(chat);
    const error = chat.re_answer?.error ?? chat.error;
    this.$(".problem").hidden = !error;
    this.$(".problem span").textContent = (chat.re_answer ? "No new answer. " : "") + error?.message;
  }

  #showAnswer(answer) {
    this.node.ariaBusy = answer.state === "running";
    this.node.classList.toggle("active", isActive(answer));
    this.#parts.show(answer);
    if (answer.sources !== this.#sources) this.$(".sources").replaceChildren(...sourceList(answer.sources));
    this.#sources = answer.sources;
  }

  // A re-answer that came to nothing leaves no text, but its calls may have taken effect.
  #showSetAside(reAnswer) {
    const parts = reAnswer?.parts.filter(({ type }) => type === "tool_call") ?? [];
    this.#callsSetAside.show({ ...reAnswer, parts });
    this.$(".set-aside").hidden = !parts.length;
  }

  #showFooter(chat) {
    this.$(".versions").hidden = chat.versions < 2;
    this.$(".versions span").textContent = `${chat.version} / ${chat.versions}`;
    this.$("[data-action=older]").disabled = chat.version === 1;
    this.$("[data-action=newer]").disabled = chat.version === chat.versions;
    for (const rating of ["up", "down"]) {
      this.$(`[data-action=${rating}]`).ariaPressed = chat.feedback?.rating === rating;
    }
    const endings = { stopped: "stopped", completed: chat.finish_reason === "length" && "cut at its output cap" };
    this.$("footer small").textContent = [chat.model, endings[chat.state]].filter(Boolean).join(" · ");
  }

  #showEditor(isOpen) {
    this.$(".question").hidden = isOpen;
    this.$(".editor").hidden = !isOpen;
  }

  #startFollowing(answer) {
    attempt(async () => {
      if (this.#events || this.signal.aborted) return;
      this.#events = new TurnEvents(this.chat.id, this.signal);
      this.conversation.turnStarted(this);
      try {
        const chat = await this.#follow(answer).finally(() => (this.#events = null));
        this.show(chat);
      } finally {
        // By now another tab may have begun a new answer, which this view then follows.
        if (!this.#events && !this.signal.aborted) this.conversation.turnEnded(this);
      }
    });
  }

  // Shows the turn as it goes on, and returns the chat as it stands afterwards.
  async #follow(answer) {
    const live = new LiveAnswer(answer);
    this.$(".question").textContent = answer.question;
    this.$(".problem").hidden = true;
    this.#showSetAside(null);
    this.#showAnswer(live);
    for await (const event of this.#events) {
      setText(this.$(".connection"), event.name === "disconnected" ? AWAY : "");
      // A re-answer that came to nothing has left the answer before it in place.
      if (isEnd(event.name)) return event.data.current ? event.data : call("GET", this.#path());
      live.apply(event);
      this.#showAnswer(live);
    }
  }

  #path(...parts) {
    return path("chats", this.chat.id, ...parts);
  }

  async #answerAgain(content) {
    this.#startFollowing(await startTurn(this.#path("regenerate"), { content, ...this.conversation.choices() }));
  }

  async #askEdited(content) {
    await this.#answerAgain(content);
    if (this.edited.field.value !== content) return; // The user has typed more meanwhile.
    this.cancel();
    $("#question").focus();
  }

  async #restore(version) {
    this.show(await call("POST", this.#path("versions", version, "restore")));
  }

  async #rate(rating) {
    const body = { rating: this.chat.feedback?.rating === rating ? null : rating };
    this.show(await call("PUT", this.#path("feedback"), body));
  }

  // What the buttons do.

  regenerate = () => this.#answerAgain();
  retry = () => this.#answerAgain(this.chat.re_answer?.question);
  older = () => this.#restore(this.chat.version - 1);
  newer = () => this.#restore(this.chat.version + 1);
  up = () => this.#rate("up");
  down = () => this.#rate("down");
  copy = (button) => copy(this.chat.answer, button);

  async stop() {
    await call("POST", this.#path("stop"));
    this.#events?.wake();
  }

  edit() {
    // An edit whose answer was stopped or failed is offered again, so that it need not be retyped.
    if (!this.edited.exists) this.edited.field.value = (this.chat.re_answer ?? this.chat).question;
    this.#showEditor(true);
    this.edited.field.focus();
  }

  cancel() {
    this.edited.clear();
    this.#showEditor(false);
    this.$("[data-action=edit]").focus();
  }
}
