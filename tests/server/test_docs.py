"""The manual's examples are run as they stand, and its links and settings are real."""

import re
import subprocess
import sys

import pytest

from tests.support.processes import ROOT, Hub

pytestmark = pytest.mark.standalone

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language, holding):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    return [block for block in found if holding in block]


def test_the_request_examples(tmp_path):
    for page in PAGES:
        for block in blocks(page, "python", ".py, on PYTHONPATH"):
            (tmp_path / re.match(r"# (\S+\.py)", block)[1]).write_text(block)
    plugins = {
        "HUB_PIPELINE_STEPS": "house.Rules",
        "HUB_TOOLS": "shop.order_status",
        "PYTHONPATH": ".",
    }
    with Hub(tmp_path, env=plugins) as hub:
        env = {**hub.env, "HUB": hub.url, "KEY": hub.first_key}
        strict = 'set -euo pipefail; curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'
        ran = 0
        for page in PAGES:
            script = "".join(blocks(page, "sh", "curl "))
            script = re.sub(r"^export HUB=.*\n", "", script, flags=re.M)
            commands = [["bash", "-c", strict + script]] * bool(script)
            commands += [
                [sys.executable, "-c", block] for block in blocks(page, "python", "OpenAI(")
            ]
            for command in commands:
                done = subprocess.run(
                    command, cwd=tmp_path, env=env, capture_output=True, text=True
                )
                assert done.returncode == 0, f"{page.name}: {done.stdout[-500:]} {done.stderr}"
                assert not re.search(r'"(failed|interrupted|fail)"', done.stdout), page.name
                ran += 1
        assert ran >= 7
        assert '"ERROR"' not in hub.log


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ], anchor


def test_every_setting_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    names = set(re.findall(r'setting\(\s*"(\w+)"', (ROOT / "hub/settings.py").read_text()))
    assert {name for name in names if name not in manual} == {"OTEL_EXPORTER_OTLP_PROTOCOL"}
