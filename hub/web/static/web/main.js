// Signing in and out, the theme, and which conversation the address names.
import * as agents from "./agents.js";
import { call, path, token } from "./api.js";
import * as conversation from "./conversation.js";
import { $, attempt } from "./dom.js";
import * as sidebar from "./sidebar.js";

const openAddress = () => conversation.open(decodeURIComponent(location.hash.match(/^#s\/(.+)/)?.[1] ?? ""));

function showSignIn(problem = "") {
  token.clear();
  conversation.open("");
  $("#app").hidden = true;
  $("#sign-in").hidden = false;
  $("#sign-in-problem").hidden = !problem;
  $("#sign-in-problem").textContent = problem;
}

function showApp() {
  $("#sign-in").hidden = true;
  $("#app").hidden = false;
  attempt(() => Promise.all([agents.load().then(openAddress), sidebar.refresh()]));
}

// A key is used once, to make a user token, and is not kept.
async function signIn(url, body, headers) {
  try {
    token.set((await call("POST", url, body, { headers })).token);
    showApp();
  } catch (error) {
    showSignIn(error.message);
  }
}

$("#key-form").onsubmit = (event) => {
  event.preventDefault();
  const { key, user } = Object.fromEntries(new FormData(event.target));
  event.target.reset();
  if (!key.trim().startsWith("hubt_")) {
    return signIn(path("tokens"), { user, expires_in: 12 * 3600 }, { Authorization: `Bearer ${key.trim()}` });
  }
  token.set(key.trim());
  showApp();
};
$("#sign-out").onclick = () => {
  token.clear();
  location.replace("/");
};
$("#new-chat").onclick = () => (location.hash ? (location.hash = "") : $("#question").focus());
addEventListener("hashchange", () => token.get() && attempt(openAddress));
addEventListener("signed-out", () => showSignIn("Your sign-in has ended. Please sign in again."));

const root = document.documentElement.dataset;
root.theme = localStorage.getItem("hub-theme") ?? "";
$("#theme").onclick = () => {
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("hub-theme", (root.theme = isDark ? "light" : "dark"));
};

if (location.hash === "#admin") {
  history.replaceState(null, "", "/");
  signIn("/admin-token", null, { "X-CSRFToken": $("[name=csrfmiddlewaretoken]").value });
} else if (token.get()) {
  showApp();
} else {
  showSignIn();
}
