"""What is done to a release, through its API and its admin, before its data is frozen.

The tests run on every snapshot, so add to this for a new format, and keep what is here. All that is
still unfinished at the end belongs to the user "pat" of the tenant "acme", whose data is not among
the recorded reads, because it changes as soon as a hub starts.
"""

import base64
import re
import threading
import time
from urllib.parse import quote

from tests.support.client import CHATS, AdminClient, Client, History, read_until
from tests.support.fake_vendor import Calls, Refuse, Think
from tests.support.processes import wait_for
from tests.support.vendor_rules import key_of
from tests.upgrade.reading import read

CONTRACT = "The rent is 900 euros.\r\n租期两年 🏠\n".encode()
IMAGE_BASE64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
IMAGE = base64.b64decode(IMAGE_BASE64)
IMAGE_URL = f"data:image/png;base64,{IMAGE_BASE64}"
STORED_VENDOR_KEY = f"{key_of('chatgpt')}-from-admin"
WEATHER = {
    "name": "weather",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}},
}
COMPLETIONS_TOOLS = [{"type": "function", "function": WEATHER}]
RESPONSES_TOOLS = [{"type": "function", **WEATHER}]
BASES = "/api/v1/knowledge-bases"


def user_says(content):
    return {"role": "user", "content": content}


class Scenario:
    def __init__(self, hub, vendor, webhook_url):
        self.url, self.vendor, self.webhook_url = hub.url, vendor, webhook_url
        self.facts = {"keys": {"default": hub.first_key}, "admin_password": hub.first_password}
        self.admin = AdminClient(hub.url)
        self.ann = self.client("default", "ann")
        self._to_read = []

    def client(self, tenant, user=None):
        client = Client(self.url, self.facts["keys"][tenant], user)
        client.event_hooks = {"response": [lambda response: response.raise_for_status()]}
        return client

    def use_the_hub(self):
        """It ends with a turn running, for the shutdown to interrupt."""
        self._set_up_tenants()
        self._set_up_models()
        self._add_knowledge()
        self._add_agents()
        self._end_chats_in_every_way()
        self._answer_again()
        self._use_the_agents_capabilities()
        self._attach_files()
        self._use_the_original_protocol()
        self._use_openai_protocols()
        self._leave_client_tool_calls_waiting()
        self._use_vercel_protocol()
        self._use_the_history_service()
        self._fill_long_memory()
        self._delete_and_archive()
        self._use_idempotency_keys()
        self._set_limits()
        self._read_lists()
        self._read_chat(self._begin_half_an_answer(self.ann, "Cut by a deploy", "states"))

    def leave_jobs_pending(self):
        pat, acme = self.client("acme", "pat"), self.client("acme")
        pat.chat("Name this", "titler", session="untitled")
        self._write_rounds(pat, "unsummarised")
        pat.chat("Round 22", "rememberer", session="unsummarised")
        announced = pat.begin("Tell my server 📣", session="announced")
        pat.events(announced)
        documents = f"{BASES}/{self.facts['acme_base']}/documents"
        acme.upload("parking.txt", "Visitors park behind the bakery.", documents)
        acme.delete(f"{documents}/{self.facts['discarded_document']}")

    def leave_a_turn_running(self):
        pat = self.client("acme", "pat")
        pat.chat("Before the crash", session="killed")
        chat = self.facts["killed_chat"] = self._begin_half_an_answer(pat, "Killed", "killed")
        # The hub writes its checkpoints every two seconds, and no route shows that it has.
        time.sleep(7)
        assert pat.get(chat).json()["state"] == "running"

    def record_reads(self):
        reads = []
        for tenant, user, path, status in self._to_read:
            with Client(self.url, self.facts["keys"][tenant], user) as client:
                answer = read(client, path)
            assert answer["status"] == status, (path, answer)
            reads.append({"tenant": tenant, "user": user, "path": path, "answer": answer})
        return reads

    def _read(self, *paths, tenant="default", user="ann", status=200):
        """They are read at the end, once nothing changes any more."""
        self._to_read += [(tenant, user, path, status) for path in paths]

    def _read_session(self, session, **caller):
        self._read(f"/api/v1/sessions/{quote(session, safe='')}/chats", **caller)

    def _read_chat(self, chat):
        self._read(chat, f"{chat}/receipt", f"{chat}/events")

    def _save_in_admin(self, path, **fields):
        response = self.admin.submit(f"/admin/{path}/", **fields)
        assert response.status_code == 302, re.findall("errorlist.*", response.text)

    def _secret_from_admin(self, path, prefix, **fields):
        page = self.admin.submit(f"/admin/{path}/", **fields).text
        return re.search(rf"{prefix}[\w+/=]{{40,}}", page)[0]

    def _row_in_admin(self, path, search):
        page = self.admin.get(f"/admin/{path}/", params={"q": search}).text
        return re.search(rf"/admin/{path}/(\d+)/change/", page)[1]

    def _begin_half_an_answer(self, client, question, session):
        self.vendor.will("Half an ans", threading.Event())
        chat = client.begin(question, session=session)
        with client.listen(chat) as events:
            read_until(events, "Half an ans")
        return chat

    def _write_rounds(self, client, session):
        """With one turn more, these are a block beyond the two rounds that "rememberer" keeps."""
        for number in range(1, 22):
            contents = {"requestContent": f"Round {number}", "responseContent": f"Noted {number}"}
            client.post("/sessionCallback", json={"sessionId": session, **contents})

    def _set_up_tenants(self):
        self._save_in_admin("login", username="admin", password=self.facts["admin_password"])
        self.facts["webhook_secret"] = self._secret_from_admin(
            "tenants/tenant/add", "whsec_", name="acme", webhook_url=f"{self.webhook_url}/hook"
        )
        acme = self._row_in_admin("tenants/tenant", "acme")
        keys, add = self.facts["keys"], "tenants/apikey/add"
        keys["acme"] = self._secret_from_admin(add, "hub_", tenant=acme, name="shop", active="on")
        keys["revoked"] = self._secret_from_admin(add, "hub_", tenant=acme, name="leaked")
        self._read("/api/v1/sessions", tenant="revoked", status=401)

    def _set_up_models(self):
        self._save_in_admin(
            "agents/cataloguemodel/add",
            vendor="chatgpt",
            name="test-model",
            currency="USD",
            input_price="1.25",
            cached_input_price="0.125",
            output_price="10",
            extra_parameters='{"seed": 7}',
        )
        # In format 1 any name that is not built in, even this one, speaks Chat Completions.
        self._save_in_admin(
            "agents/credential/add",
            vendor="anthropic",
            base_url=self.vendor.url("chatgpt"),
            key=STORED_VENDOR_KEY,
            active="on",
        )

    def _add_knowledge(self):
        default, acme = self.client("default"), self.client("acme")
        embedding = {"vendor": "chatgpt", "model": "test-embedding"}
        base = default.post(BASES, json={"name": "Handbook 手册", "embedding": embedding}).json()
        self.facts["base"] = base["id"]
        self._add_document(default, base["id"], "travel.md", "# Travel\nA company car is free.")
        self._add_document(default, base["id"], "pets.txt", "Bring your dog on Fridays.")
        self._add_document(default, base["id"], "假期.txt", "年假有十五天。")
        self._add_document(default, base["id"], "broken.pdf", "%PDF-1.7 cut", state="failed")
        self._read(BASES, f"{BASES}/{base['id']}/documents", user=None)

        notes = self.facts["acme_base"] = acme.post(BASES, json={"name": "Notes"}).json()["id"]
        self.facts["discarded_document"] = self._add_document(acme, notes, "old.txt", "Old prices.")
        # The index on disk then holds a document that is deleted, and lacks one that is added.
        acme.post(f"{BASES}/{notes}/search", json={"query": "prices"})

    def _add_document(self, client, base, name, text, state="ready"):
        documents = f"{BASES}/{base}/documents"
        document = client.upload(name, text, documents).json()["id"]
        wait_for(lambda: client.get(f"{documents}/{document}").json()["state"] == state)
        return document

    def _add_agents(self):
        def add(tenant, agent_id, **configs):
            configs = {"vendor": "chatgpt", "model": "test-model", **configs}
            body = {"agent_id": agent_id, "name": agent_id.title(), "configs": configs}
            self.client(tenant).post("/api/v1/agents", json=body)

        self._save_in_admin("agents/skill/add", tenant=1, name="polite", instructions="Say 请.")
        for tenant in ("default", "acme"):
            add(tenant, "test")
            add(tenant, "titler", auto_title=True)
            add(tenant, "rememberer", long_memory=True, history_rounds=2)
        add(
            "default", "concierge", system_prompt="First wording.", greeting="Hello 👋", team="desk"
        )
        add("default", "clerk", tools=["order_status"])
        add("default", "librarian", knowledge_bases=[self.facts["base"]])
        add("default", "stored-key", vendor="anthropic")
        add("default", "retired", tools=["order_status"])
        add("acme", "acme-clerk", tools=["order_status"])
        edit = {"system_prompt": "You serve {{city}}.", "variables": ["city"], "skills": ["polite"]}
        self.client("default").patch("/api/v1/agents/concierge", json={"configs": edit})
        self.client("default").delete("/api/v1/agents/retired")
        self.facts["concierge_row"] = self._row_in_admin("agents/agentinfo", "concierge")
        self._read("/api/v1/agents/retired", status=404)

    def _end_chats_in_every_way(self):
        self.vendor.will(Think("Let me think. 想一想"), "你好 🌍", ' it\'s "quoted" \\ \n%s')
        completed = self.ann.chat("Hello 世界 😀", session="states")
        self.vendor.will(Refuse(400, "No."))
        failed = self.ann.chat("This one fails", session="states")
        stopped = self._begin_half_an_answer(self.ann, "This one is stopped", "states")
        self.ann.post(f"{stopped}/stop")
        self.ann.patch("/api/v1/sessions/states", json={"name": "Every state ✅", "pinned": True})
        for chat in (f"{CHATS}/{completed['id']}", f"{CHATS}/{failed['id']}", stopped):
            self._read_chat(chat)
        self._read_session("states")
        self._read("/vercel/test/chat/states/messages", "/v1/conversations/states/items")

        # The same id in another tenant is another session.
        self.client("acme", "ann").chat("Acme's own", session="states")
        self._read_session("states", tenant="acme")
        self._read("/api/v1/sessions/states", user="bob", status=404)

    def _answer_again(self):
        self.vendor.will("First answer")
        chat_id = self.ann.chat("First wording", session="versions")["id"]
        chat = self.facts["chat_with_versions"] = f"{CHATS}/{chat_id}"
        self.ann.put(f"{chat}/feedback", json={"rating": "down", "comment": "太短 👎"})
        self.vendor.will("Second answer")
        self.ann.post(f"{chat}/regenerate", json={"content": "Second wording"})
        self.ann.put(f"{chat}/feedback", json={"rating": "up"})
        later = self.ann.chat("Later", session="versions")["id"]
        self.vendor.will(Refuse(400, "No."))
        self.ann.post(f"{CHATS}/{later}/regenerate", json={"content": "Set aside"})
        fork = self.ann.post("/api/v1/sessions/versions/fork", json={"chat": chat_id}).json()
        self.facts["fork"] = fork["id"]
        self._read(f"{chat}/versions", f"{chat}/receipt?version=1")
        self._read("/api/v1/sessions/versions/export?format=json")
        self._read_session("versions")
        self._read_session(fork["id"])

    def _use_the_agents_capabilities(self):
        calls = [("order_status", {"order": 7}), ("order_status", {"order": 8})]
        self.vendor.will(Think("I need the orders."), Calls(calls, "Looking. "))
        self.vendor.will("Both have shipped.")
        tools = self.ann.chat("Where are my orders?", "clerk", session="tools")
        knowledge = self.ann.chat("Is the car free?", "librarian", session="knowledge")
        self.ann.chat("Who are you?", "concierge", session="team/desk", variables={"city": "Oslo"})
        self.ann.chat("By the stored key", "stored-key", session="vendors")
        self.ann.chat("By a replacement model", "4", session="vendors")
        self.ann.chat("Titled", "titler", session="titled")
        wait_for(lambda: self.ann.get("/api/v1/sessions/titled").json()["name"] != "Titled")
        self._read_chat(f"{CHATS}/{tools['id']}")
        self._read_chat(f"{CHATS}/{knowledge['id']}")
        self._read("/vercel/clerk/chat/tools/messages", f"/v1/responses/resp_{tools['id']}")
        self._read("/vercel/librarian/chat/knowledge/messages")
        self._read_session("team/desk")
        self._read_session("vendors")

    def _attach_files(self):
        files = self.facts["files"] = {
            "contract": self.ann.upload("合同.txt", CONTRACT).json()["id"],
            "image": self.ann.upload("dot.png", IMAGE).json()["id"],
            "unused": self.ann.upload("unused.txt", "Not asked about yet.").json()["id"],
        }
        self.vendor.will("I have read them.")
        self.ann.chat(
            "Read these", session="files", attachments=[files["contract"], files["image"]]
        )
        self._read_session("files")

    def _use_the_original_protocol(self):
        self.ann.ask("旧的问题", id="original-chat", session="original")
        self.ann.ask("新的问题", id="original-chat")
        self._read("/ai-model-hub/chat/original-chat", "/ai-model-hub/session/original")
        self._read("/ai-model-hub/agent/concierge", f"{CHATS}/original-chat/versions")

    def _use_openai_protocols(self):
        messages = [user_says("Earlier"), {"role": "assistant", "content": "Yes"}, user_says("Now")]
        body = {"model": "test", "messages": messages, "user": "end-user-7"}
        completion = self.ann.post("/v1/chat/completions", json=body)
        self._read_session(completion.headers["X-Session-Id"])
        unstored = {"model": "test", "messages": [user_says("Off the record")], "store": False}
        self.ann.post("/v1/chat/completions", json=unstored)

        body = {"items": [user_says("An item"), {"role": "assistant", "content": "Its answer"}]}
        body["metadata"] = {"topic": "démo"}
        conversation = self.ann.post("/v1/conversations", json=body).json()["id"]
        body = {"model": "test", "input": "A response", "conversation": conversation}
        body |= {"instructions": "Be brief.", "metadata": {"ticket": "12"}, "user": "end-user-7"}
        response = self.facts["response"] = self.ann.post("/v1/responses", json=body).json()["id"]
        self._read(f"/v1/responses/{response}", f"/v1/responses/{response}/input_items")
        self._read(f"/v1/conversations/{conversation}", f"/v1/conversations/{conversation}/items")

    def _leave_client_tool_calls_waiting(self):
        self.vendor.will(Calls([("weather", {"city": "北京"})], "I will look."))
        body = {"model": "test", "messages": [user_says("Is it cold?")], "tools": COMPLETIONS_TOOLS}
        headers = {"X-Session-Id": "waiting"}
        completion = self.ann.post("/v1/chat/completions", json=body, headers=headers).json()
        self.facts["waiting_message"] = completion["choices"][0]["message"]
        self._read_session("waiting")

        self.vendor.will(Calls([("weather", {"city": "Oslo"})]))
        body = {"model": "test", "input": "Is it wet?", "tools": RESPONSES_TOOLS}
        response = self.ann.post("/v1/responses", json=body).json()
        [call] = response["output"]
        self.facts["waiting_response"] = {"id": response["id"], "call_id": call["call_id"]}
        self._read(f"/v1/responses/{response['id']}")

    def _use_vercel_protocol(self):
        with_token = self.client("default").with_token("ann")
        for message_id, text in [("m1", "From a browser"), ("m2", "And again")]:
            message = {"id": message_id, "role": "user", "parts": [{"type": "text", "text": text}]}
            body = {"id": "vercel", "messages": [message]}
            with_token.post("/vercel/echo/chat", json=body).raise_for_status()
        self._read("/vercel/echo/chat/vercel/messages")

    def _use_the_history_service(self):
        history = History(self.client("default"), "张伟")
        parts = [
            {"type": "text", "text": "这是什么？"},
            {"type": "image_url", "image_url": {"url": IMAGE_URL}},
        ]
        history.write("主线", "好的", "rounds", remark="备注 📝")
        history.write(user_says(parts), "一个点", "rounds", "side")
        self.facts["round"] = history.write("Once", "Only once", "rounds", "side", roundId="r1")
        deleted = history.write("Deleted round", "Gone", "rounds", "side")
        history.post("/deleteMessages", ids=[deleted])
        self._read("/historyList", "/sessionHistory?sessionId=rounds", user="张伟")
        for route in ("/historyMessages", "/sessionHistory"):
            self._read(f"{route}?sessionId=rounds&nodeId=side", user="张伟")
        self._read(f"/api/v1/users/{quote('张伟')}/export", user=None)

    def _fill_long_memory(self):
        bob = self.client("default", "bob")
        self._write_rounds(bob, "long")
        self.vendor.will("Noted 22")
        self.vendor.will("Bob counted to twenty.")
        bob.chat("Round 22", "rememberer", session="long")
        wait_for(lambda: "summaries" in bob.get("/api/v1/sessions/long/export?format=json").json())
        self._read("/historyMessages?sessionId=long", user="bob")

    def _delete_and_archive(self):
        cy = self.client("default", "cy")
        cy.chat("Kept", session="pruned", attachments=[cy.upload("cy.txt", "Cy's.").json()["id"]])
        deleted = f"{CHATS}/{cy.chat('Deleted chat', session='pruned')['id']}"
        cy.delete(deleted)
        cy.chat("In a deleted session", session="deleted")
        cy.delete("/api/v1/sessions/deleted")
        cy.chat("Moderated", session="moderated")
        sessions = "hub_sessions/sessioninfo"
        row = self._row_in_admin(sessions, "moderated")
        self._save_in_admin(f"{sessions}/{row}/delete", post="yes")
        cy.post("/api/v1/sessions", json={"id": "archived", "name": "Empty"})
        cy.patch("/api/v1/sessions/archived", json={"archived": True})
        self._read(deleted, "/api/v1/sessions/deleted", user="cy", status=404)
        self._read("/api/v1/sessions", "/api/v1/sessions?archived=true", user="cy")
        self._read("/api/v1/users/cy/export", user=None)

        self.client("default", "erased").chat("Forget me")
        self.client("default").delete("/api/v1/users/erased")

    def _use_idempotency_keys(self):
        requests = {
            "native": (CHATS, {"agent": "test", "session": "once", "content": "Only once"}),
            "completions": (
                "/v1/chat/completions",
                {"model": "test", "messages": [user_says("Only once")]},
            ),
            "responses": ("/v1/responses", {"model": "test", "input": "Only once"}),
        }
        self.facts["idempotent"] = {}
        for key, (path, body) in requests.items():
            answer = self.ann.post(path, json=body, headers={"Idempotency-Key": key}).json()
            self.facts["idempotent"][key] = {"path": path, "body": body, "id": answer["id"]}

    def _set_limits(self):
        self.client("default", "capped").chat("Before the limit")
        capped, bob = (self._row_in_admin("tenants/user", name) for name in ("capped", "bob"))
        for limit in [
            {"kind": "monthly_tokens", "amount": 50_000_000},
            {"kind": "requests_per_minute", "amount": 5000, "key": 1},
            {"kind": "daily_cost", "amount": "12.5", "currency": "USD", "user": bob},
            {"kind": "daily_tokens", "amount": 0, "user": capped},
        ]:
            self._save_in_admin("usage/limit/add", tenant=1, **limit)

    def _read_lists(self):
        self.client("default").chat("As the default user", session="no-user")
        self._read("/api/v1/sessions", "/api/v1/agents", "/v1/models", user=None)
        self._read("/api/v1/agents", tenant="acme", user=None)
        self._read("/api/v1/sessions", f"/api/v1/search?q={quote('世界')}")
        for groups in ("day,purpose", "agent,model", "user"):
            self._read(
                f"/api/v1/usage?start=2000-01-01&end=2999-01-01&group_by={groups}", user=None
            )
