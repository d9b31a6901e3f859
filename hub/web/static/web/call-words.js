// A tool call in plain words: what became of it, and its arguments.
import { element } from "./dom.js";

const UNKNOWN = "The call was cut off, so it may or may not have taken effect. Check before you ask for it again.";
const REPLAYED = "The same call was made before, so it was not run again. This is its result from then.";
const DECIDERS = { user: "You", staff: "The staff" };

export function titleOf({ name, state, approval, replay_of }) {
  const titles = {
    waiting: approval === "user" ? `${name} needs your approval` : `${name} is waiting for the staff's approval`,
    queued: `${name} will run once the other calls are decided`,
    running: `Using ${name}…`,
    pending: `${name} is waiting for a result from the program that asked`,
    completed: replay_of ? `Reused the earlier result of ${name}` : `Used ${name}`,
    failed: replay_of ? `${name} failed earlier` : `${name} failed`,
    denied: `${name} was denied, and did not run`,
    cancelled: `${name} was cancelled, and did not run`,
    unknown: `The outcome of ${name} is unknown`,
  };
  return titles[state];
}

export function explanationOf({ state, approval, decision, replay_of }) {
  const sentences = [];
  if (state === "waiting" && approval === "staff") {
    sentences.push("The answer goes on by itself once they decide. You can leave and come back.");
  }
  if (state === "unknown") sentences.push(UNKNOWN);
  if (replay_of) sentences.push(state === "unknown" ? "It was not run again for this answer." : REPLAYED);
  if (decision?.by === "timeout") sentences.push("Nobody approved it in time.");
  else if (decision) sentences.push(`${DECIDERS[decision.by]} ${decision.approved ? "approved" : "denied"} it.`);
  if (decision?.reason) sentences.push(`Reason: ${decision.reason}`);
  return sentences.join(" ");
}

// These characters are unseen and reorder the text around them, which could mislead whoever approves.
const visible = (text) =>
  text.replace(/\p{Bidi_Control}/gu, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

// Null unless the text is an object whose numbers all survive parsing, as a long id would not.
function parsedExactly(text) {
  try {
    let isExact = true;
    const parsed = JSON.parse(text, (_, value) => {
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) isExact = false;
      return value;
    });
    return isExact && typeof parsed === "object" && !Array.isArray(parsed) ? parsed : null;
  } catch {
    return null;
  }
}

export function argumentList(text) {
  const parsed = parsedExactly(text || "{}");
  if (!parsed) return element("p", {}, visible(text));
  const rows = Object.entries(parsed).flatMap(([name, value]) => {
    const shown = value && typeof value === "string" ? value : JSON.stringify(value, null, 2);
    return [element("dt", {}, visible(name)), element("dd", {}, visible(shown))];
  });
  return rows.length ? element("dl", {}, ...rows) : element("p", {}, "It has no arguments.");
}
