// The open session: its chats, its menu and the box to ask in.
import * as agents from "./agents.js";
import { call, nextPage, path, request, startTurn } from "./api.js";
import { ChatView } from "./chat.js";
import { $, announce, attempt, element, submitOnEnter } from "./dom.js";
import { Draft } from "./drafts.js";
import * as extras from "./extras.js";
import * as sidebar from "./sidebar.js";

const scroller = $("#scroller");
const question = $("#question");
const draft = new Draft("question", question);
let session = null;
let running = null;
let leaving = new AbortController();
let sending = false;

const conversation = {
  get signal() {
    return leaving.signal;
  },
  choices: () => ({ agent: agents.chosen()?.agent_id, variables: agents.variables() }),
  turnStarted: setRunning,
  turnEnded(view) {
    if (running === view) setRunning(null);
    const answer = view.chat.re_answer ?? view.chat;
    announce(answer.error?.message ?? answer.answer);
    sidebar.refresh().catch(() => {}); // Only its order and names may have changed.
  },
};

function setRunning(view) {
  running = view;
  // A button that is hidden loses the keyboard's focus.
  if (document.activeElement === $(view ? "#send" : "#stop")) question.focus();
  $("#busy-hint").hidden = true;
  $("#send").hidden = Boolean(view);
  $("#stop").hidden = !view;
}

function setSession(value) {
  session = value;
  $("#title").textContent = session?.name ?? "";
  $("#session-actions").hidden = !session;
  $("[data-action=pin]").textContent = session?.pinned ? "Unpin" : "Pin";
  $("[data-action=archive]").textContent = session?.archived ? "Unarchive" : "Archive";
}

export async function open(id) {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  setRunning(null);
  setSession(null);
  $("#chats").replaceChildren();
  $("#welcome").hidden = Boolean(id);
  $("#earlier").hidden = true;
  sidebar.markCurrent();
  question.focus();
  if (!id) return;
  setSession(await call("GET", path("sessions", id), null, { signal }));
  agents.choose(session.agent);
  following = true;
  await showEarlier(`${path("sessions", id, "chats")}?node=&limit=20`);
}

async function showEarlier(url) {
  const page = await call("GET", url, null, { signal: leaving.signal });
  for (const chat of page.results) $("#chats").prepend(new ChatView(chat, conversation).node);
  $("#earlier").hidden = !page.next;
  $("#earlier").onclick = () => attempt(() => showEarlier(nextPage(page)));
}

async function send(content) {
  if (!content.trim() || sending) return;
  if (running) {
    $("#busy-hint").hidden = false;
    return;
  }
  if (extras.isUploading()) throw new Error("A file is still being read.");
  const fields = { content, session: session?.id, ...conversation.choices(), ...extras.fields() };
  const { signal } = leaving;
  sending = true;
  const chat = await startTurn(path("chats"), fields).finally(() => (sending = false));
  extras.clear();
  if (question.value === content) draft.clear();
  if (signal.aborted) return sidebar.refresh();
  following = true;
  $("#welcome").hidden = true;
  $("#chats").append(new ChatView(chat, conversation).node);
  if (session) return;
  history.pushState(null, "", sidebar.addressOf(chat.session));
  session = { id: chat.session };
  setSession(await call("GET", path("sessions", chat.session), null, { signal }));
  await sidebar.refresh();
}

const change = async (fields) => setSession(await call("PATCH", path("sessions", session.id), fields));

const menu = {
  pin: () => change({ pinned: !session.pinned }),
  archive: () => change({ archived: !session.archived }),
  async rename() {
    const name = prompt("Name", session.name ?? "");
    if (name?.trim()) await change({ name });
  },
  async export() {
    const file = await (await request("GET", `${path("sessions", session.id, "export")}?format=markdown`)).blob();
    element("a", { href: URL.createObjectURL(file), download: `${session.name ?? "session"}.md` }).click();
  },
  async delete() {
    if (!confirm("Delete this conversation?")) return;
    await call("DELETE", path("sessions", session.id));
    location.hash = "";
  },
};

$("#session-menu").onclick = ({ target, currentTarget }) => {
  currentTarget.hidePopover();
  if (target.dataset.action) attempt(() => menu[target.dataset.action]().then(sidebar.refresh));
};
submitOnEnter(question);
$("#composer").onsubmit = (event) => {
  event.preventDefault();
  attempt(() => send(question.value));
};
// A suggested question goes by itself, and leaves what the user has typed in the box.
$("#composer").addEventListener("suggestion", ({ detail, target: form }) => {
  if (form.reportValidity()) attempt(() => send(detail));
});
$("#stop").onclick = () => attempt(() => running?.stop());
question.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && $("#stop").click());

// The view follows a growing answer until the reader scrolls up, and again once they are back.
let following = true;
let lastTop = 0;
scroller.onscroll = () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  following = atEnd || (following && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
};
new ResizeObserver(() => following && scroller.scrollTo(0, scroller.scrollHeight)).observe($("#chats"));
