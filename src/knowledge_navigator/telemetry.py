"""Logs and traces. Nothing heavy is imported, and nothing is sent, unless the setting `tracing` says so."""

import json
import logging
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from typing import Protocol
from uuid import UUID

from knowledge_navigator.domain.answer import Answer, TraceStep
from knowledge_navigator.errors import UsageError
from knowledge_navigator.settings.server import ServerSettings

SERVICE = "knowledge-navigator"
SEND_SECONDS = 5
LINK_RETRY_SECONDS = 30

_OWN_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}

logger = logging.getLogger(__name__)


class JsonFormatter(logging.Formatter):
    """One object a line, with the record's `extra` fields."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _OWN_FIELDS},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def log_as_json(level: str) -> None:
    """To standard error: our own records from this level, and other libraries' warnings."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger(__package__).setLevel(level.upper())


def outcome_of(answer: Answer) -> str:
    return answer.abstain_code or "answered"


class Tracer(Protocol):
    def send(self, answer: Answer) -> None:
        """Returns at once; a thread does the sending."""

    def link(self, trace_id: str) -> str | None: ...

    def close(self) -> None: ...


class Telemetry:
    def __init__(self, settings: ServerSettings) -> None:
        self._tracer: Tracer | None = None
        if settings.tracing != "off":
            self._tracer = _Spans() if settings.tracing == "otlp" else _LangSmith(settings)

    def report(self, answer: Answer) -> None:
        """Of a finished and masked answer. The log holds none of its words."""
        logger.info("question", extra={**_facts(answer), "stage_timings": answer.stage_timings})
        if self._tracer:
            self._tracer.send(answer)

    def link(self, trace_id: str) -> str | None:
        """Where a person can open the trace outside. It may take a request to find out."""
        return self._tracer.link(trace_id) if self._tracer else None

    def close(self) -> None:
        if self._tracer:
            self._tracer.close()


def _facts(answer: Answer) -> dict[str, str | float | bool]:
    return {
        "trace_id": answer.trace_id,
        "outcome": outcome_of(answer),
        "confidence": answer.confidence,
        "strategy": answer.retrieval_strategy,
        "repairs": len(answer.corrections),
        "served_from_cache": answer.served_from_cache,
        "latency_ms": answer.latency_ms,
    }


def _end_of(step: TraceStep) -> datetime:
    return step.ts + timedelta(milliseconds=step.duration_ms)


class _Spans:
    """A span for the question, under its own trace id, and one for each node. They hold no text."""

    def __init__(self) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

        current = self._current = threading.local()

        class OurIds(RandomIdGenerator):
            def generate_trace_id(self) -> int:
                return int(current.trace_id, 16)

        resource = Resource.create({"service.name": SERVICE}).merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource, id_generator=OurIds())
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=SEND_SECONDS)))
        self._tracer = self._provider.get_tracer(__package__)

    def send(self, answer: Answer) -> None:
        from opentelemetry.context import Context
        from opentelemetry.trace import set_span_in_context

        def nanoseconds(moment: datetime) -> int:
            return int(moment.timestamp() * 1e9)

        self._current.trace_id = answer.trace_id
        facts = {f"navigator.{name}": value for name, value in _facts(answer).items()}
        began = nanoseconds(answer.trace[0].ts)
        root = self._tracer.start_span("question", Context(), attributes=facts, start_time=began)
        for step in answer.trace:
            self._tracer.start_span(
                step.node,
                set_span_in_context(root),
                attributes={"navigator.status": step.status},
                start_time=nanoseconds(step.ts),
            ).end(nanoseconds(_end_of(step)))
        root.end()

    def link(self, trace_id: str) -> None:
        """A collector does not say where its traces are shown."""

    def close(self) -> None:
        self._provider.force_flush(SEND_SECONDS * 1000)


class _LangSmith:
    """Made from the finished answer, since the tracer in LangGraph would send unmasked passages."""

    def __init__(self, settings: ServerSettings) -> None:
        from langsmith import Client

        if settings.langsmith_api_key is None:
            raise UsageError("NAVIGATOR_TRACING is langsmith, which needs a key; set LANGSMITH_API_KEY.")
        self._project = settings.langchain_project
        self._client = Client(
            settings.langsmith_endpoint,
            api_key=settings.langsmith_api_key.get_secret_value(),
            timeout_ms=SEND_SECONDS * 1000,
            omit_traced_runtime_info=True,
        )
        self._project_url: str | None = None
        self._next_lookup = 0.0

    def send(self, answer: Answer) -> None:
        from langsmith import RunTree

        root = RunTree(
            id=UUID(answer.trace_id),
            name="question",
            inputs={"query": answer.query},
            outputs=answer.model_dump(mode="json", exclude={"query", "trace"}),
            start_time=answer.trace[0].ts,
            end_time=_end_of(answer.trace[-1]),
            session_name=self._project,
            ls_client=self._client,
        )
        root.post()
        for step in answer.trace:
            outputs = {"status": step.status, **step.detail}
            root.create_child(step.node, outputs=outputs, start_time=step.ts, end_time=_end_of(step)).post()

    def link(self, trace_id: str) -> str | None:
        """None until LangSmith has made the project, which it does with the first trace."""
        from langsmith.utils import LangSmithError

        if self._project_url is None and time.monotonic() >= self._next_lookup:
            self._next_lookup = time.monotonic() + LINK_RETRY_SECONDS
            try:
                self._project_url = self._client.read_project(project_name=self._project).url
            except LangSmithError as error:
                logger.info("LangSmith gave no address for the project: %s", error)
        return self._project_url and f"{self._project_url}/r/{UUID(trace_id)}?poll=true"

    def close(self) -> None:
        self._client.flush(timeout=SEND_SECONDS)
