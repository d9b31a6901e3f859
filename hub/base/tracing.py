"""OpenTelemetry spans. With no collector set, nothing of OpenTelemetry is even imported.

Spans hold ids, counts and codes. They never hold a message's text, nor an exception's, which may
quote one.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from django.conf import settings


class _Tracer:
    def __init__(self) -> None:
        from opentelemetry import propagate, trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        name = os.environ.get("OTEL_SERVICE_NAME", "ai-model-hub")
        self.provider = TracerProvider(resource=Resource.create({"service.name": name}))
        self.provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self.trace = trace
        self.propagate = propagate
        self._tracer = self.provider.get_tracer("ai-model-hub")

    @contextmanager
    def span(self, name: str, kind: str, parent: Mapping[str, Any] | None) -> Iterator[None]:
        with self._tracer.start_as_current_span(
            name,
            context=self.propagate.extract(parent) if parent else None,
            kind=self.trace.SpanKind[kind],
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            try:
                yield
            except Exception as error:
                code = getattr(error, "code", None) or getattr(error, "kind", type(error).__name__)
                span.set_attribute("error.type", str(code))
                span.set_status(self.trace.StatusCode.ERROR)
                raise


_tracer = _Tracer() if settings.HUB_TRACING else None
_NO_SPAN = nullcontext()


def span(
    name: str, *, kind: str = "INTERNAL", parent: Mapping[str, Any] | None = None
) -> AbstractContextManager[None]:
    """`parent` holds a `traceparent` that came from another process."""
    return _tracer.span(name, kind, parent) if _tracer else _NO_SPAN


def describe(attributes: Mapping[str, Any], *, name: str = "") -> None:
    """Add to the span that is open."""
    if _tracer:
        current = _tracer.trace.get_current_span()
        current.set_attributes({key: v for key, v in attributes.items() if v not in (None, "")})
        if name:
            current.update_name(name)


def headers() -> dict[str, str]:
    """Return the headers that let another process continue this trace."""
    carrier: dict[str, str] = {}
    if _tracer:
        _tracer.propagate.inject(carrier)
    return carrier


def flush() -> None:
    if _tracer:
        _tracer.provider.force_flush(3000)
