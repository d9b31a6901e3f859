// The start, the theme, and which conversation the address names.
import * as agents from "./agents.js";
import { token } from "./api.js";
import * as conversation from "./conversation.js";
import { $, attempt } from "./dom.js";
import * as sidebar from "./sidebar.js";
import * as signIn from "./sign-in.js";

const openAddress = () => conversation.open(decodeURIComponent(location.hash.match(/^#s\/(.+)/)?.[1] ?? ""));

function showApp() {
  $("#app").hidden = false;
  attempt(() => Promise.all([agents.load().then(openAddress), sidebar.refresh()]));
}

$("#new-chat").onclick = () => (location.hash ? (location.hash = "") : $("#question").focus());
addEventListener("hashchange", () => token.get() && attempt(openAddress));

const root = document.documentElement.dataset;
root.theme = localStorage.getItem("hub-theme") ?? "";
$("#theme").onclick = () => {
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("hub-theme", (root.theme = isDark ? "light" : "dark"));
};

signIn.start(showApp);
