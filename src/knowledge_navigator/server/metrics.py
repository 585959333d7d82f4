"""The figures that Prometheus collects."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from knowledge_navigator.domain.answer import Answer
from knowledge_navigator.telemetry import outcome_of

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 90)


class Metrics:
    def __init__(self, pending: Callable[[], float]) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def histogram(name: str, description: str, *labels: str) -> Histogram:
            return Histogram(f"navigator_{name}", description, labels, registry=registry, buckets=_SECONDS)

        self._requests = histogram("request_seconds", "HTTP requests.", "method", "route", "status")
        self._questions = histogram("question_seconds", "Questions, without their wait.", "outcome", "cache")
        self._stages = histogram("stage_seconds", "A question's time in each node.", "node")
        self._repairs = Counter("navigator_repairs", "Repairs.", ["kind"], registry=registry)
        waiting = Gauge("navigator_questions_pending", "Waiting or being worked on.", registry=registry)
        waiting.set_function(pending)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).observe(seconds)

    def count_answer(self, answer: Answer) -> None:
        cache = "hit" if answer.served_from_cache else "miss"
        self._questions.labels(outcome_of(answer), cache).observe(answer.latency_ms / 1000)
        for node, milliseconds in answer.stage_timings.items():
            self._stages.labels(node).observe(milliseconds / 1000)
        for correction in [] if answer.served_from_cache else answer.corrections:
            self._repairs.labels(correction.kind).inc()
