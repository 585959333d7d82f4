import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import UUID

import langsmith
import pytest
from langchain_core.tracers.langchain import wait_for_all_tracers
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.server.library import DOCUMENTS, PASSWORD
from tests.server.running import serving

QUESTION = "Which port does the staging database listen on?"
PROJECT = b'[{"id": "%s", "tenant_id": "%s", "name": "p", "reference_dataset_id": null}]' % (
    (str(UUID(int=1)).encode(),) * 2
)


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        body = PROJECT if self.path.startswith("/sessions") else b"{}" * (self.command == "GET")
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def received(monkeypatch):
    """What arrives where every tracing variable that another program might have set points."""
    collector = ThreadingHTTPServer(("127.0.0.1", 0), Collector)
    collector.received, url = [], f"http://127.0.0.1:{collector.server_port}"
    threading.Thread(target=collector.serve_forever, args=(0.01,), daemon=True).start()
    with monkeypatch.context() as patch:
        for name in ("LANGCHAIN_TRACING_V2", "LANGSMITH_TRACING", "FASTAPI_OTEL_AUTO_CONFIGURE"):
            patch.setenv(name, "true")
        for name in ("LANGSMITH_ENDPOINT", "LANGCHAIN_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"):
            patch.setenv(name, url)
        patch.setenv("LANGSMITH_API_KEY", "inherited")
        langsmith.utils.get_env_var.cache_clear()
        yield collector.received
    langsmith.utils.get_env_var.cache_clear()
    collector.shutdown()
    collector.server_close()


def ask(**settings):
    with serving(**settings) as server:
        server.navigator.documents.put("staging.md", DOCUMENTS["staging.md"])
        answer = server.ask(QUESTION)
        return answer, server.get(f"/api/trace/{answer['trace_id']}/link")["url"], server.get("/api/health")


def test_inherited_tracing_variables_send_nothing(received):
    assert langsmith.utils.tracing_is_enabled()
    _, link, health = ask()
    wait_for_all_tracers()
    assert (received, link, health["leaves_machine"]) == ([], None, [])


def test_spans_carry_the_trace_id_and_each_node_but_no_text(received):
    answer, _, health = ask(tracing="otlp")
    exports = [ExportTraceServiceRequest.FromString(body) for body in received]
    spans = [span for each in exports for span in each.resource_spans[0].scope_spans[0].spans]
    assert [span.name for span in spans] == [*(step["node"] for step in answer["trace"]), "question"]
    assert {span.trace_id.hex() for span in spans} == {answer["trace_id"]}
    assert b"staging" not in b"".join(received) and health["leaves_machine"]


def test_langsmith_gets_the_masked_answer_and_has_a_link(received):
    answer, link, health = ask(tracing="langsmith")
    sent = b"".join(received).decode()
    assert QUESTION in sent and '"rerank"' in sent and PASSWORD not in sent
    assert str(UUID(answer["trace_id"])) in link
    assert health["leaves_machine"][0]["to"] == os.environ["LANGSMITH_ENDPOINT"]
