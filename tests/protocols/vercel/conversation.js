// `Chat` is what `useChat` holds. Prints what the page would show after each step.
import { Chat } from "@ai-sdk/react";
import { DefaultChatTransport } from "ai";

const [api, token] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${token}` };
const open = (messages) => new Chat({ id: "s", messages, transport: new DefaultChatTransport({ api, headers }) });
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
