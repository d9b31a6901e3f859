// What stands around an answer: what came with its question, and its sources.
import { element } from "./dom.js";

const folded = (title, ...content) => element("details", {}, element("summary", {}, title), ...content);

export const givenWith = ({ attachments, url }) =>
  [...attachments.map(({ name }) => name), url].filter(Boolean).map((name) => element("span", {}, name));

export function sourceList(sources) {
  const items = sources.map(({ kind, title, text, cut }) => {
    const name = `${kind === "skill" ? "Skill: " : ""}${title}${cut ? " (only a part was read)" : ""}`;
    return element("p", {}, element("b", {}, name), text);
  });
  const warning = sources.some(({ cut }) => cut) ? ", not read in full" : "";
  return items.length ? [folded(`${items.length} source${items.length > 1 ? "s" : ""}${warning}`, ...items)] : [];
}
