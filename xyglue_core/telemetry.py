"""OpenTelemetry spans. They carry ids, names and counts, and never a person's or a model's text."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

Value = str | int | float | bool | None
# Takes more attributes. `error.type` marks the span as failed.
Describe = Callable[[dict[str, Value]], None]

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

logger = logging.getLogger(__name__)


@contextmanager
def span(name: str, attributes: dict[str, Value]) -> Iterator[Describe]:
    """Does nothing unless an endpoint is set, or the program has a tracer provider of its own."""
    if not _has_a_provider():
        yield lambda _: None
        return
    from opentelemetry import trace

    # An exception's message could hold a secret.
    with trace.get_tracer("xyglue").start_as_current_span(
        name, record_exception=False, set_status_on_exception=False
    ) as current:

        def describe(more: dict[str, Value]) -> None:
            current.set_attributes({key: value for key, value in more.items() if value is not None})
            if more.get("error.type"):
                current.set_status(trace.StatusCode.ERROR)

        describe(attributes)
        try:
            yield describe
        except Exception as error:
            if not getattr(error, "is_a_pause", False):
                describe({"error.type": type(error).__name__})
            raise


def _has_a_provider() -> bool:
    _export_if_configured()
    if "opentelemetry.sdk.trace" not in sys.modules:
        return False
    # Other libraries import the SDK without using it.
    from opentelemetry import trace

    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


@cache
def _export_if_configured() -> None:
    if not any(map(os.environ.get, _ENDPOINTS)):
        return
    try:
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        logger.warning("No spans are sent: install XYGLUE with its `otel` extra.")
        return
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        service = os.environ.get("OTEL_SERVICE_NAME", "xyglue")
        provider = TracerProvider(resource=Resource.create({"service.name": service}))
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        trace.set_tracer_provider(provider)
