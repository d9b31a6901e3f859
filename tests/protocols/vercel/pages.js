// Pages for a test to drive. Each line of input is `{page, code}`, and gets one line of output.
import { createInterface } from "node:readline";
import { Chat } from "@ai-sdk/react";
import {
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  validateUIMessages,
} from "ai";

const AsyncFunction = (async () => {}).constructor;
const tick = () => new Promise((resolve) => setTimeout(resolve, 5));

// This is the page of docs/clients.md. It also notes what it posts, and fails if that never ends.
async function open(api, token) {
  const headers = { Authorization: `Bearer ${token}` };
  const messages = await (await fetch(`${api}/s/messages`, { headers })).json();
  if (messages.length) await validateUIMessages({ messages });
  const posts = [];
  const chat = new Chat({
    id: "s",
    messages,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    transport: new DefaultChatTransport({
      api,
      headers,
      prepareSendMessagesRequest: ({ id, messages, trigger, messageId, body }) => {
        if (posts.length > 10) throw new Error("The page posts in a loop.");
        body = { ...body, id, trigger, messageId, messages: messages.slice(-1) };
        posts.push(structuredClone(body));
        return { body };
      },
    }),
  });
  return { chat, posts };
}

// An automatic post begins a moment after the call that causes it has returned.
async function untilIdle(chat) {
  do await tick();
  while (["submitted", "streaming"].includes(chat.status));
}

const pages = {};
for await (const line of createInterface({ input: process.stdin })) {
  const { page, api, token, code } = JSON.parse(line);
  const { chat, posts } = (pages[page] ??= await open(api, token));
  await new AsyncFunction("chat", code)(chat);
  await untilIdle(chat);
  console.log(JSON.stringify({ messages: chat.messages, error: chat.error?.message ?? null, posts }));
}
