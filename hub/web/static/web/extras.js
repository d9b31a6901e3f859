// The files and the web page that will go with the next question.
import { call, path } from "./api.js";
import { $, attempt, element } from "./dom.js";

const chips = $("#extras");

export const isUploading = () => Boolean($(":disabled", chips));
export const clear = () => chips.replaceChildren();
export const fields = () => ({
  attachments: [...chips.querySelectorAll("[data-file]")].map((chip) => chip.dataset.file),
  url: $("[data-url]", chips)?.dataset.url,
});

function addChip(name) {
  const chip = element("button", { type: "button", title: "Remove", onclick: () => chip.remove() }, `${name} ×`);
  return chips.appendChild(chip);
}

async function upload(file) {
  const form = new FormData();
  form.append("file", file);
  const chip = Object.assign(addChip(file.name), { disabled: true, textContent: `Reading ${file.name}…` });
  try {
    const { id } = await call("POST", path("files"), form);
    addChip(file.name).dataset.file = id;
  } finally {
    chip.remove();
  }
}

$("#attach").onclick = () => $("#files").click();
$("#files").onchange = ({ target }) => {
  for (const file of target.files) attempt(() => upload(file));
  target.value = "";
};
$("#add-page").onclick = () => {
  const url = prompt("The address of a web page")?.trim();
  if (!url) return;
  $("[data-url]", chips)?.remove();
  addChip(url).dataset.url = url;
};
