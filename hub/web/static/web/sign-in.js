// Signing in and out. When the user changes, the page is loaded afresh, so nothing of theirs is left.
import { call, path, token } from "./api.js";
import { $ } from "./dom.js";

const NOTICE = "hub-notice";
let isLeaving = false;

function startAfresh(notice = "") {
  if (isLeaving) return;
  isLeaving = true;
  sessionStorage.setItem(NOTICE, notice);
  document.body.hidden = true;
  location.replace("/");
}

// The cookie is read each time, because a login in another tab changes it.
const csrfHeader = () => ({ "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "" });

const clearAddress = () => history.replaceState(null, "", "/");

function showForm(problem) {
  clearAddress();
  $("#sign-in").hidden = false;
  $("#sign-in-problem").hidden = !problem;
  $("#sign-in-problem").textContent = problem;
}

async function tokenForAdmin() {
  return (await call("POST", "/admin-token", null, { headers: csrfHeader() })).token;
}

// A key is used once, to make a user token, and is not kept.
async function tokenForKey(key, user) {
  if (key.startsWith("hubt_")) return key;
  return (await call("POST", "/key-token", { user }, { headers: { Authorization: `Bearer ${key}` } })).token;
}

async function signOut() {
  const options = { headers: csrfHeader(), signal: AbortSignal.timeout(5000) };
  let notice = "";
  try {
    await call("POST", "/sign-out", null, options);
  } catch {
    notice = "The hub could not be told that you signed out, so a login to admin may still be open.";
  }
  token.clear();
  startAfresh(notice);
}

// Calls `showApp` once there is a user.
export function start(showApp) {
  async function signIn(newToken) {
    try {
      token.set(await newToken);
    } catch (error) {
      return showForm(error.message);
    }
    clearAddress();
    $("#sign-in").hidden = true;
    showApp();
  }

  $("#key-form").onsubmit = (event) => {
    event.preventDefault();
    const { key, user } = Object.fromEntries(new FormData(event.target));
    event.target.reset();
    signIn(tokenForKey(key.trim(), user));
  };

  const notice = sessionStorage.getItem(NOTICE) ?? "";
  sessionStorage.removeItem(NOTICE);
  if (location.hash === "#admin") {
    token.clear();
    signIn(tokenForAdmin());
  } else if (token.get()) {
    showApp();
  } else {
    showForm(notice);
  }
}

for (const button of document.querySelectorAll(".sign-out")) button.onclick = signOut;

addEventListener("token-ended", () => {
  if (token.isCurrent()) token.clear();
  startAfresh("Your sign-in has ended. Please sign in again.");
});

// Another tab has signed in or out, perhaps while this page was kept for the Back button.
for (const name of ["storage", "pageshow"]) addEventListener(name, () => token.isCurrent() || startAfresh());

// A tab that is looked at again finds out whether its token has ended meanwhile.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && token.get()) call("GET", `${path("agents")}?limit=1`).catch(() => {});
});
