from types import SimpleNamespace

import pytest

from tests.server.test_worker import AUTO_TITLE
from tests.support.client import Client
from tests.support.fake_vendor import Refuse
from tests.support.processes import wait_for
from tests.support.receiver import http_server

pytestmark = pytest.mark.standalone

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


@pytest.fixture
def collector():
    service = pytest.importorskip("opentelemetry.proto.collector.trace.v1.trace_service_pb2")

    spans = []

    def respond(path, headers, body):
        for resource in service.ExportTraceServiceRequest.FromString(body).resource_spans:
            spans.extend(span for scope in resource.scope_spans for span in scope.spans)
        return 200 if path == "/v1/traces" else 404, {}, b""

    with http_server(respond) as url:
        yield SimpleNamespace(url=url, spans=spans)


def test_one_trace_from_the_caller_to_the_worker(production, sql, vendor, collector):
    hub = production(OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, OTEL_BSP_SCHEDULE_DELAY="100")
    with hub, hub.celery("worker"):
        sql(AUTO_TITLE)
        client = Client(hub.url, hub.first_key)
        vendor.will(Refuse(400, "private words"))
        client.ask("private words", agent="3")
        client.headers["traceparent"] = f"00-{TRACE}-{PARENT}-01"
        client.ask("private words", agent="3")
        wait_for(lambda: any("run_job" in span.name for span in collector.spans), 60)
        hub.stop()

    spans = {span.span_id.hex(): span for span in collector.spans if span.trace_id.hex() == TRACE}
    names = {PARENT: "caller"} | {key: span.name for key, span in spans.items()}
    request, task = "POST /ai-model-hub/ai/stream/chat", "task run_job"
    assert {(names[span.parent_span_id.hex()], span.name) for span in spans.values()} == {
        ("caller", request),
        (request, "execute_up"),
        (request, "chat qwen-max"),
        (request, "execute_down"),
        ("execute_down", task),
        (task, "chat qwen-max"),
    }
    call = next(span for span in spans.values() if span.name == "chat qwen-max")
    attributes = {pair.key: pair.value for pair in call.attributes}
    assert attributes["gen_ai.provider.name"].string_value == "aliyun"
    assert attributes["gen_ai.usage.output_tokens"].int_value == 7
    assert "bad_request" in str(collector.spans)
    assert "private" not in str(collector.spans)
