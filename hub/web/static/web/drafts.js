// What the user has typed and not sent. It outlives a reload of the tab, but not the sign-in.
import { token } from "./api.js";

const DRAFTS = "hub-drafts";

// The end of a token tells one sign-in from another, and is of no use to whoever finds it.
const owner = () => token.get()?.slice(-12);

const stored = JSON.parse(sessionStorage.getItem(DRAFTS));
const texts = new Map(stored && stored.owner === owner() ? stored.texts : []);
save();

function save() {
  sessionStorage.removeItem(DRAFTS);
  if (!texts.size) return;
  try {
    sessionStorage.setItem(DRAFTS, JSON.stringify({ owner: owner(), texts: [...texts] }));
  } catch {
    // The browser has no room for it. The text is still in its field.
  }
}

export class Draft {
  constructor(name, field) {
    Object.assign(this, { name, field });
    if (this.exists) field.value = texts.get(name);
    field.addEventListener("input", () => {
      texts.set(name, field.value);
      save();
    });
  }

  get exists() {
    return Boolean(texts.get(this.name));
  }

  clear() {
    this.field.value = "";
    if (texts.delete(this.name)) save();
  }
}
