// The agent picker, and what an agent offers in an empty conversation.
import { call, nextPage, path, preferredAgent } from "./api.js";
import { $, element } from "./dom.js";

const picker = $("#agent");
let agents = [];

export const chosen = () => agents.find((agent) => agent.agent_id === picker.value);

export const variables = () =>
  Object.fromEntries([...$("#variables").children].map((input) => [input.name, input.value]));

export async function load() {
  agents = [];
  for (let url = path("agents"); url; ) {
    const page = await call("GET", url);
    agents.push(...page.results);
    url = nextPage(page);
  }
  const group = (label, ready) => {
    const members = agents.filter((agent) => agent.ready === ready);
    const options = members.map(({ name, agent_id, lacks }) => {
      const lack = lacks?.match(/\w+_KEY/)?.[0] ?? "setting up";
      return new Option(ready ? name : `${name} (needs ${lack})`, agent_id);
    });
    return element("optgroup", { label, hidden: !options.length }, ...options);
  };
  picker.replaceChildren(group("Ready", true), group("Not ready", false));
  // Until the user has picked one, the offline agent is the one that is sure to answer.
  choose(preferredAgent.get() ?? "echo");
}

export function choose(id) {
  if (agents.some((agent) => agent.agent_id === id)) picker.value = id;
  const agent = chosen();
  $("#welcome h2").textContent = agent?.name ?? "No agents yet";
  $("#welcome p").textContent = agent ? (agent.lacks ?? (agent.greeting || agent.details)) : "Add one in admin.";
  const suggestions = (agent?.ready ? agent.suggested_questions : []).map((question) => {
    const onclick = () => $("#composer").dispatchEvent(new CustomEvent("suggestion", { detail: question }));
    return element("button", { className: "outlined", onclick }, question);
  });
  $("#suggestions").replaceChildren(...suggestions);
  $("#attach").hidden = !agent?.attachments;
  $("#add-page").hidden = !agent?.web_pages;
  const filled = variables();
  const inputs = (agent?.variables ?? []).map((name) =>
    element("input", { name, placeholder: name, ariaLabel: name, required: true, value: filled[name] ?? "" }),
  );
  $("#variables").replaceChildren(...inputs);
}

picker.onchange = () => {
  preferredAgent.set(picker.value);
  choose(picker.value);
};
