"""The server under load, while documents are uploaded and deleted.

    python benchmarks/server_load.py [--seconds 120] [--clients 32]

It starts its own server on loopback, on a fresh library of the demo's documents, and prints JSON. The
load runs with the cache off, so that its throughput can be set beside that of `ask --batch`. It exits with
1 if a target is missed.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median, quantiles

import httpx
import psutil

from knowledge_navigator import demo
from knowledge_navigator.evaluation.dataset import load_dataset

NAVIGATOR = [sys.executable, "-m", "knowledge_navigator"]
CHURN_SECONDS = 5
"""How long each uploaded document stays."""
FLAT_MB = 50


class Load:
    def __init__(self, client: httpx.AsyncClient, queries: list[str], seconds: float) -> None:
        self.client, self.queries, self.end = client, queries, time.monotonic() + seconds
        self.statuses: Counter[int] = Counter()
        self.deleted: set[int] = set()
        self.began, self.last_answer = time.monotonic(), self.end
        self.depot = 0
        self.answers = self.stale = self.from_uploads = 0
        self.health_ms: list[float] = []
        self.memory_mb: list[float] = []

    @property
    def is_running(self) -> bool:
        return time.monotonic() < self.end

    async def call(self, method: str, path: str, **options: object) -> httpx.Response:
        response = await self.client.request(method, path, **options)
        self.statuses[response.status_code] += 1
        return response

    async def ask(self, seed: int) -> None:
        """One question in ten is about the present upload, or the one just deleted."""
        chance = random.Random(seed)
        while self.is_running:
            depot = f"What is the parking fee at depot {self.depot - chance.randrange(2)}?"
            query, gone = depot if chance.random() < 0.1 else chance.choice(self.queries), set(self.deleted)
            response = await self.call("POST", "/chat", json={"query": query})
            if response.is_success:
                answer = response.json()
                self.answers, self.last_answer = self.answers + 1, time.monotonic()
                self.stale += any(
                    each["document_id"] in gone for each in answer["citations"] + answer["retrieved"]
                )
                self.from_uploads += any(
                    each["source"].startswith("uploads/") for each in answer["citations"]
                )
            else:
                await asyncio.sleep(int(response.headers.get("retry-after", 1)))

    async def churn(self) -> None:
        for self.depot in itertools.count(100):
            text = f"# Depot {self.depot}\n\nThe parking fee at depot {self.depot} is 9 euros."
            job = (await self.call("POST", "/api/ingest", files={"file": (f"{self.depot}.md", text)})).json()
            while job["state"] not in ("ready", "failed"):
                await asyncio.sleep(0.5)
                job = (await self.call("GET", f"/api/jobs/{job['job_id']}")).json()
            await asyncio.sleep(CHURN_SECONDS)
            document = job["result"]["documents"][0]["document_id"]
            (await self.call("DELETE", f"/api/documents/{document}")).raise_for_status()
            self.deleted.add(document)
            if not self.is_running:
                return

    async def watch(self, server: psutil.Process) -> None:
        while self.is_running:
            began = time.perf_counter()
            await self.call("GET", "/health")
            self.health_ms.append(1000 * (time.perf_counter() - began))
            self.memory_mb.append(server.memory_info().rss / 1e6)
            await asyncio.sleep(0.25)


@contextmanager
def serving(environment: dict[str, str]) -> Iterator[tuple[str, psutil.Process]]:
    command = [*NAVIGATOR, "serve", "--port", "0", "--log-level", "warning"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            url = process.stdout.readline().split()[-1]
            while httpx.get(f"{url}/health", timeout=120, trust_env=False).json()["status"] == "starting":
                time.sleep(0.5)
            yield url, psutil.Process(process.pid)
        finally:
            process.terminate()


def batch_rate(queries: list[str], environment: dict[str, str]) -> float:
    """Questions a second, from the first reply on, so that the start is not counted."""
    with tempfile.TemporaryFile() as lines:
        lines.write("".join(json.dumps({"id": 0, "query": query}) + "\n" for query in queries).encode())
        lines.seek(0)
        command = [*NAVIGATOR, "ask", "--batch", "-"]
        with subprocess.Popen(command, env=environment, stdin=lines, stdout=subprocess.PIPE) as process:
            times = [time.monotonic() for _ in process.stdout]
    return (len(times) - 1) / (times[-1] - times[0])


async def under_load(
    url: str, server: psutil.Process, queries: list[str], clients: int, seconds: float
) -> dict:
    async with httpx.AsyncClient(base_url=url, timeout=120, trust_env=False) as client:
        load = Load(client, queries, seconds)
        await asyncio.gather(*map(load.ask, range(clients)), load.churn(), load.watch(server))
    quarter = max(1, len(load.memory_mb) // 4)
    return {
        "statuses": dict(load.statuses),
        "questions_a_second": round(load.answers / (load.last_answer - load.began), 2),
        "documents_deleted": len(load.deleted),
        "answers_from_uploads": load.from_uploads,
        "answers_from_deleted": load.stale,
        "health_ms": {
            "median": round(median(load.health_ms), 1),
            "p99": round(quantiles(load.health_ms, n=100, method="inclusive")[-1], 1),
            "max": round(max(load.health_ms), 1),
        },
        "memory_mb_by_quarter": [round(median(load.memory_mb[n * quarter :][:quarter])) for n in range(4)],
    }


def hits_and_misses(url: str, queries: list[str]) -> dict:
    """As a client sees them, one at a time, over the questions whose answers are kept."""
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        pairs = [[client.post("/chat", json={"query": query}) for _ in range(2)] for query in queries]
    kept = [pair for pair in pairs if [each.json()["served_from_cache"] for each in pair] == [False, True]]
    miss, hit = (median(1000 * pair[n].elapsed.total_seconds() for pair in kept) for n in (0, 1))
    return {"miss_ms": round(miss, 1), "hit_ms": round(hit, 1), "hit_speedup": round(miss / hit, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--questions", type=int, default=120, help="How many of the demo's are asked.")
    options = parser.parse_args()
    queries = [row.query for row in load_dataset(demo.QUESTIONS) if not row.history][: options.questions]
    with tempfile.TemporaryDirectory() as home:
        cached = {**os.environ, "NAVIGATOR_HOME": home, "NAVIGATOR_RATE_LIMIT": "0", "NAVIGATOR_CACHE": "on"}
        uncached = cached | {"NAVIGATOR_CACHE": "off"}
        subprocess.run(
            [*NAVIGATOR, "ingest", demo.DOCUMENTS], env=cached, check=True, stdout=subprocess.DEVNULL
        )
        figures = {"batch_questions_a_second": round(batch_rate(queries, uncached), 2)}
        with serving(uncached) as (url, server):
            figures |= asyncio.run(under_load(url, server, queries, options.clients, options.seconds))
        with serving(cached) as (url, _):
            figures |= hits_and_misses(url, queries)
    memory = figures["memory_mb_by_quarter"]
    targets = {
        "no_500": 500 not in figures["statuses"],
        "no_answer_from_deleted": not figures["answers_from_deleted"],
        "flat_memory": memory[3] - memory[1] < FLAT_MB,
        "health_under_100_ms": figures["health_ms"]["max"] < 100,
        "as_fast_as_batch": figures["questions_a_second"] >= figures["batch_questions_a_second"],
        "hit_10_times_faster": figures["hit_speedup"] >= 10,
    }
    print(json.dumps(figures | {"targets": targets}, indent=2))
    sys.exit(0 if all(targets.values()) else 1)


if __name__ == "__main__":
    main()
