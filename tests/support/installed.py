"""Try an installed `ai-model-hub`, given by its path, as its first user would."""

import re
import sys
import tempfile

import httpx

from tests.support.client import Client
from tests.support.processes import Hub


def main(program):
    with tempfile.TemporaryDirectory() as folder:
        hub = Hub(folder)
        hub.command[:2] = [program]
        with hub:
            client = Client(hub.url, hub.first_key)
            for question in ("First question", "Second question"):
                assert question in client.chat(question, agent="echo", session="s")["answer"]
            assert len(client.get("/api/v1/sessions/s/chats").json()["results"]) == 2
            for page in ("/", "/admin/login/", "/api/docs"):
                html = httpx.get(hub.url + page, follow_redirects=True).raise_for_status().text
                files = re.findall(r'"(/static/[^"]+)"', html)
                assert any(".css" in file for file in files), page
                for file in files:
                    httpx.get(hub.url + file).raise_for_status()
    print(f"{program} works.")


if __name__ == "__main__":
    main(sys.argv[1])
