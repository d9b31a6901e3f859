import shutil

import pytest

from agents.knowledge import index
from agents.knowledge.models import Document, KnowledgeBase
from hub.usage.models import UsageEntry
from tests.capabilities import samples

BASES = "/api/v1/knowledge-bases"
TEXTS = {
    "cars.txt": "An automobile needs servicing.",
    "dogs.md": "Walking a hound.",
    "狐狸.txt": "狐狸在夜间捕食老鼠。",
}


@pytest.fixture
def make_base(client, queued):
    def make(texts=TEXTS, **fields):
        base = f"{BASES}/{client.post(BASES, json={'name': 'Pets', **fields}).json()['id']}"
        states = {
            client.upload(name, text, f"{base}/documents").json()["state"]
            for name, text in texts.items()
        }
        assert states == {"queued"}
        queued.run()
        return base

    return make


def found(client, base, query):
    return [
        hit["document"]
        for hit in client.post(f"{base}/search", json={"query": query}).json()["results"]
    ]


def test_keywords_need_no_model_and_the_index_follows_the_database(client, vendor, make_base):
    base = make_base()
    assert [
        found(client, base, q) for q in ("SERVICED", "狐狸吃什么", "nothing", 'walks" (AND')
    ] == [
        ["cars.txt"],
        ["狐狸.txt"],
        [],
        ["dogs.md"],
    ]
    client.delete(f"{base}/documents/{Document.objects.get(name='dogs.md').pk}")
    assert found(client, base, "hound") == []

    shutil.rmtree(KnowledgeBase.objects.get().index_folder)  # as on a host that is new
    index._open.clear()
    assert (found(client, base, "automobile hound"), vendor.calls) == (["cars.txt"], [])


@pytest.mark.parametrize("name", ["chatgpt", "aliyun", "doubao", "ollama"])
def test_hybrid_finds_by_meaning_within_the_vendors_batches(client, make_base, name):
    texts = {"long.txt": "Filler words here. " * 1000 + "A hound.", "cars.txt": TEXTS["cars.txt"]}
    base = make_base(texts, embedding={"vendor": name, "model": "test"})
    assert [found(client, base, query)[0] for query in ("my car", "my dog")] == [
        "cars.txt",
        "long.txt",
    ]
    assert UsageEntry.objects.filter(purpose="embedding").count() == 4


def test_a_model_with_a_small_window_embeds_a_passages_start(client, make_base):
    texts = {"long.txt": "A hound. " + "Filler words here. " * 50, "cars.txt": TEXTS["cars.txt"]}
    base = make_base(texts, embedding={"vendor": "ollama", "model": "test-small"})
    assert found(client, base, "my dog")[0] == "long.txt"


def test_a_failure_is_shown_and_can_be_indexed_again(client, admin, queued, make_base):
    base = make_base(
        {"scan.pdf": samples.pdf(), "a.txt": "car"},
        embedding={"vendor": "aliyun", "model": "wrong"},
    )
    documents = client.get(f"{base}/documents").json()["results"]
    assert [document["state"] for document in documents] == ["failed"] * 2
    assert "scanned" in documents[0]["error"]

    page = f"/admin/agents/knowledgebase/{KnowledgeBase.objects.get().pk}/change/"
    admin.submit(page, name="Pets", embedding_vendor="aliyun", embedding_model="test")
    queued.run()
    assert found(client, base, "automobile") == ["a.txt"]


def test_a_document_deleted_while_it_waits_never_appears(client, queued, make_base):
    base = make_base({"a.txt": "kept"})
    client.delete(
        f"{base}/documents/{client.upload('b.txt', 'gone', f'{base}/documents').json()['id']}"
    )
    queued.run()
    assert found(client, base, "kept gone") == ["a.txt"]


def test_an_admin_uploads_and_an_answer_carries_its_sources(
    client, admin, vendor, queued, make_agent
):
    base, page = KnowledgeBase.objects.create(name="Pets"), "/admin/agents/document/add/"
    large = TEXTS["dogs.md"] + " " * 3 * 2**20
    admin.post(
        page,
        data={**admin.hidden_fields(page), "base": base.pk},
        files={"file": ("dogs.md", large)},
    )
    queued.run()
    make_agent(knowledge_bases=[base.pk], system_prompt="Ours.")
    chat = client.chat("About walking?")

    assert (vendor.last.texts[0], "Walking a hound." in vendor.last.texts[1]) == ("Ours.", True)
    assert [(source["title"], source["text"]) for source in chat["sources"]] == [
        ("dogs.md", TEXTS["dogs.md"])
    ]
    assert client.get(f"/api/v1/chats/{chat['id']}/receipt").json()["sources"] == chat["sources"]
    assert client.chat("Unrelated")["sources"] == []
