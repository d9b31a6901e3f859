export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const fromTemplate = (selector) => $(selector).content.firstElementChild.cloneNode(true);

// Writing the same text again would end the user's selection, and a screen reader might repeat it.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

export function announce(text) {
  $("#announcer").textContent = text;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#i-${name}`);
  svg.append(use);
  return svg;
}

export async function copy(text, button) {
  if (!navigator.clipboard) throw new Error("The browser allows copying only over HTTPS.");
  await navigator.clipboard.writeText(text);
  button.replaceChildren(icon("done"));
  setTimeout(() => button.replaceChildren(icon("copy")), 1500);
}

// Enter submits, but not with Shift, nor while an IME is choosing characters. Safari ends the
// composition just before the key, which it then marks only by the code 229.
export function submitOnEnter(textarea) {
  textarea.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    textarea.form.requestSubmit();
  });
}

// Runs an action, and if it fails says why, with a button that runs it again.
export async function attempt(action) {
  const problem = $("#problem");
  problem.hidden = true;
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError" || error.status === 401) return; // A 401 ends the sign-in.
    $("span", problem).textContent = error.message;
    $("button", problem).onclick = () => attempt(action);
    problem.hidden = false;
  }
}
