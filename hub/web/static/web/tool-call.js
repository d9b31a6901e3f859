// One tool call of an answer, with Approve and Deny while it waits for the user.
import { call, path } from "./api.js";
import { argumentList, explanationOf, titleOf } from "./call-words.js";
import { $, announce, fromTemplate, setText } from "./dom.js";
import { Draft } from "./drafts.js";

// No event says when a queued call begins. The calls of a step begin together, once none waits.
function asItStands(toolCall, answer) {
  if (!["queued", "running"].includes(toolCall.state)) return toolCall;
  const isHeld = answer.tool_calls.some(({ state }) => state === "waiting");
  return { ...toolCall, state: isHeld ? "queued" : "running" };
}

export class CallView {
  node = fromTemplate("#call");
  #state = null;
  #isSending = false;

  constructor(key, onDecision) {
    Object.assign(this, { key, onDecision });
    this.reason = new Draft(`reason:${key}`, this.$("input"));
    // The second click of a double click may land on another call, which has moved under the pointer.
    this.$(".approve").onclick = ({ detail }) => detail < 2 && this.#decide(true);
    this.$(".deny").onclick = ({ detail }) => detail < 2 && this.#decide(false);
  }

  $(selector) {
    return $(selector, this.node);
  }

  show({ key }, answer) {
    const toolCall = asItStands(answer.tool_calls.find((each) => each.key === key), answer);
    const { state, approval } = toolCall;
    if (this.#state === null) {
      this.node.ariaLabel = `Tool call: ${toolCall.name}`;
      this.$(".arguments").append(argumentList(toolCall.arguments));
    }
    if (state !== this.#state) this.#changeState(toolCall);
    setText(this.$("summary"), titleOf(toolCall));
    setText(this.$(".explanation"), explanationOf(toolCall));
    // The result of such a call is a note to the model, which the explanation puts in the user's terms.
    setText(this.$(".result"), ["denied", "unknown"].includes(state) ? "" : (toolCall.result ?? ""));
    this.#offerDecision(state === "waiting" && approval === "user" && answer.state === "waiting");
  }

  #changeState(toolCall) {
    if (toolCall.state === "waiting") {
      this.$("details").open = true;
      announce(titleOf(toolCall));
    } else {
      this.reason.clear();
    }
    this.node.dataset.state = this.#state = toolCall.state;
  }

  #offerDecision(isOffered) {
    const controls = this.$(".decision");
    if (!isOffered && controls.contains(document.activeElement)) this.$("summary").focus();
    controls.hidden = !isOffered;
  }

  // What is shown next comes from the turn's events alone, so it is the stored outcome whoever won.
  async #decide(approve) {
    if (this.#isSending) return;
    this.#setSending(true);
    setText(this.$(".refusal"), "");
    try {
      await call("POST", path("tool-calls", this.key, "decision"), { approve, reason: this.$("input").value });
    } catch (error) {
      setText(this.$(".refusal"), error.message);
      this.#setSending(false);
    }
    this.onDecision();
  }

  // A button that is `disabled` would lose the keyboard's focus.
  #setSending(isSending) {
    this.#isSending = isSending;
    for (const button of this.node.querySelectorAll("button")) button.ariaDisabled = isSending;
  }
}
