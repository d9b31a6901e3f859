// `Chat` is what `useChat` holds. Prints what the page would show after each step.
import { Chat } from "@ai-sdk/react";
import { DefaultChatTransport } from "ai";

const [api, token] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${token}` };
// The first page sends all of its messages, as the SDK does by default. The reloaded one sends its last.
const lastOnly = ({ id, messages, trigger, messageId, body }) => ({
  body: { ...body, id, trigger, messageId, messages: messages.slice(-1) },
});
const open = (messages) => {
  const transport = new DefaultChatTransport({ api, headers, prepareSendMessagesRequest: messages && lastOnly });
  return new Chat({ id: "s", messages, transport });
};
const shown = (chat) => chat.messages.map(({ parts }) => parts.map((part) => part.text ?? part.type).join("|"));
const until = async (condition) => {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 10));
};
const steps = {};

const chat = open();
await chat.sendMessage({ text: "Q1" });
await chat.sendMessage({ text: "Q2" });
await chat.regenerate();
steps.regenerated = shown(chat);
await chat.sendMessage({ text: "edited", messageId: chat.messages[0].id });
steps.edited = shown(chat);

const sending = chat.sendMessage({ text: "Q3" });
await until(() => shown(chat).at(-1) === "half");
await chat.stop();
await sending;
const reloaded = open(await (await fetch(`${api}/s/messages`, { headers })).json());
await reloaded.resumeStream();
await reloaded.resumeStream();
steps.resumed = shown(reloaded);

await reloaded.regenerate();
steps.error = reloaded.error.message;
console.log(JSON.stringify(steps));
