// The list of conversations, and search.
import { call, nextPage, path } from "./api.js";
import { $, attempt, element, icon } from "./dom.js";

const list = $("#sessions");
let latest = 0;

export const addressOf = (session) => `#s/${encodeURIComponent(session)}`;

export async function refresh() {
  const mine = ++latest;
  const q = $("#search").value.trim();
  const archived = $("#show-archived").ariaPressed;
  const urls = q
    ? [`${path("search")}?${new URLSearchParams({ q })}`]
    : [true, false].map((pinned) => `${path("sessions")}?${new URLSearchParams({ archived, pinned })}`);
  const pages = await Promise.all(urls.map((url) => call("GET", url)));
  if (mine !== latest) return;
  list.replaceChildren();
  pages.forEach(append);
  if (!list.children.length) list.append(element("li", { className: "nothing" }, q ? "Nothing found." : "None yet."));
}

function append(page) {
  for (const row of page.results) {
    const link = element("a", { href: addressOf(row.session ?? row.id) }, row.session_name ?? row.name ?? "Untitled");
    if (row.pinned) link.prepend(icon("pin"));
    if (row.snippet) link.append(element("small", {}, row.snippet));
    list.append(element("li", {}, link));
  }
  $("#more-sessions").hidden = !page.next;
  $("#more-sessions").onclick = () => attempt(async () => append(await call("GET", nextPage(page))));
  markCurrent();
}

export function markCurrent() {
  for (const link of list.querySelectorAll("a")) link.ariaCurrent = link.hash === location.hash ? "page" : null;
}

let typing;
$("#search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => attempt(refresh), 200);
};
$("#show-archived").onclick = ({ currentTarget: button }) => {
  button.ariaPressed = button.ariaPressed !== "true";
  attempt(refresh);
};
// On a phone it is a drawer, which closes on any choice and on a tap beside it.
addEventListener("click", ({ target }) => {
  const stays = target.closest("#sidebar") && !target.closest("a, #new-chat");
  if (!stays) $("#sidebar").classList.toggle("open", Boolean(target.closest("#open-sidebar")));
});
