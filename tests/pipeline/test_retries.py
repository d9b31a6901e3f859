import pytest

from agents.config import config_problems
from agents.models import Credential
from hub.base.secrets import encrypt
from tests.support.fake_vendor import RESET, Refuse, Think
from tests.support.vendor_rules import error, key_of

BUSY = Refuse(503, "busy")
NO_CREDIT = Refuse(429, error("x", type="insufficient_quota"))
BLOCKED = Refuse(400, error("x", code="content_filter"))
FALLBACKS = [
    {"vendor": "unconfigured", "model": "test"},
    {"vendor": "aliyun", "model": "test-2"},
    {"vendor": "ollama", "model": "test-3"},
]


@pytest.mark.parametrize(
    ("failure", "calls"),
    [
        ((BUSY,), 3),
        ((Refuse(429, "slow down"),), 3),
        ((b": ping\n\n", RESET), 3),
        ((Refuse(429, "slow down", {"Retry-After": "3600"}),), 1),
        ((NO_CREDIT,), 1),
        ((BLOCKED,), 1),
        ((Refuse(401, "who?"),), 1),
        ((Think("hm"), RESET), 1),
    ],
)
def test_only_what_retryable_is_retried(client, vendor, failure, calls):
    vendor.will(*failure, times=2)
    assert client.chat()["state"] == ("completed" if calls == 3 else "failed")
    assert len(vendor.calls) == calls


def test_retries_end(client, vendor):
    vendor.will(BUSY, times=9)
    assert (client.chat()["error"]["code"], len(vendor.calls)) == ("unavailable", 3)


@pytest.mark.parametrize("header", [{"Retry-After": "0.4"}, {"retry-after-ms": "400"}])
def test_retry_after_is_kept(client, vendor, header):
    vendor.will(Refuse(429, "slow down", header))
    client.chat()
    assert vendor.calls[1].at - vendor.calls[0].at >= 0.39


def test_fallbacks_go_in_order_and_the_answer_says_which(client, vendor, make_agent):
    make_agent(fallbacks=FALLBACKS)
    vendor.will(NO_CREDIT)
    vendor.will(BUSY, times=3)
    chat = client.chat()
    assert [call.vendor for call in vendor.calls] == ["chatgpt", *["aliyun"] * 3, "ollama"]
    assert (chat["state"], chat["vendor"], chat["model"]) == ("completed", "ollama", "test-3")


@pytest.mark.parametrize("failure", [(BLOCKED,), ("text", RESET)])
def test_no_fallback_past_a_filter_or_after_text(client, vendor, make_agent, failure):
    make_agent(fallbacks=FALLBACKS)
    vendor.will(*failure)
    assert (client.chat()["state"], len(vendor.calls)) == ("failed", 1)


def test_echo_is_never_a_fallback():
    echo = {"vendor": "echo", "model": "echo"}
    assert config_problems({**echo, "fallbacks": [echo]})[0][0] == "fallbacks.0"


def test_credentials_share_the_load_and_a_failing_one_rests(client, vendor, make_agent):
    make_agent(vendor="pool")
    for key in ("revoked", f"{key_of('pool')}-a", f"{key_of('pool')}-b"):
        Credential.objects.create(
            vendor="pool", base_url=vendor.url("pool"), encrypted_key=encrypt(key)
        )
    assert {client.chat()["state"] for _ in range(12)} == {"completed"}

    used = [call.headers["Authorization"][-1] for call in vendor.calls]
    assert used.count("d") == 1
    assert min(used.count("a"), used.count("b")) >= 5
