import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.model_server import use
from tests.runs.helpers import agent, brief_file, xyglue

pytestmark = pytest.mark.long


def test_spans_nest_from_the_run_to_model_calls_and_tools_and_hold_no_text(
    model, transactional_db, tmp_path
):
    bodies = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    model.set_script([use("read_file", path="private-name"), "Private answer."])
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, args=[0.02], daemon=True).start()
        endpoint = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
        file = brief_file(tmp_path, [agent("Private instruction")])
        done = xyglue("run", "Private goal", "--brief", file, "--mode", "auto", **endpoint)
        collector.shutdown()
    assert done.returncode == 0, done.stderr
    assert b"private" not in b"".join(bodies).lower()
    spans = {
        span.span_id: span
        for body in bodies
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        if scope.scope.name == "xyglue"
        for span in scope.spans
    }
    tree = [
        (
            span.name.split()[0],
            span.parent_span_id and spans[span.parent_span_id].name,
            span.status.code,
        )
        for span in spans.values()
    ]
    failed = 2
    assert tree == [
        ("chat", "step", 0),
        ("execute_tool", "step", failed),
        ("chat", "step", 0),
        ("step", "run", 0),
        ("run", b"", 0),
    ]
