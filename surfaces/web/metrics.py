"""Prometheus metrics: the server's requests, and the state of the store at the moment of a scrape."""

import time
from collections import Counter
from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...projections.checkouts import Checkouts
from ...projections.inference import Queue
from ...projections.swarm.agents import agents
from ...projections.swarm.claims import Claims
from .context import Context


class Metrics(Collector):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self._requests = Histogram(
            "wakeline_request_seconds", "Time until an answer begins", ["route", "status"], registry=self._registry
        )

    async def page(self, request: Request) -> Response:
        if request.state.access.is_limited:
            return PlainTextResponse("The metrics are of the whole store, and this token is limited to a part.", 403)
        return Response(await run_in_threadpool(generate_latest, self._registry), media_type=CONTENT_TYPE_LATEST)

    def counting(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            start = time.perf_counter()

            async def timed(message: Message) -> None:
                if message["type"] == "http.response.start":
                    # The route and not the path, so that no client can add a series.
                    route = getattr(scope.get("route"), "path", "other")
                    self._requests.labels(route, message["status"]).observe(time.perf_counter() - start)
                await send(message)

            await app(scope, receive, timed)

        return counted

    def collect(self) -> Iterator[Metric]:
        store, log, now = self._context.store, self._context.log, time.time_ns()
        known, queue = Checkouts.fold(log), Queue.of(store, log)
        yield CounterMetricFamily("wakeline_events", "Events in the log", log.head)
        yield GaugeMetricFamily("wakeline_repositories", "Repositories in the store", len(known.remotes))
        yield GaugeMetricFamily("wakeline_claims", "Claims in force", len(Claims.current(store, log).live(now)))
        yield GaugeMetricFamily(
            "wakeline_model_requests", "Requests that the model has yet to answer", len(queue.requests)
        )
        states = GaugeMetricFamily("wakeline_agents", "Agents by state", labels=["state"])
        for state, count in Counter(agent.state(now) for agent in agents(log)).items():
            states.add_metric([state], count)
        tokens = CounterMetricFamily("wakeline_model_tokens", "Tokens by model", labels=["model", "kind"])
        for model, usage in queue.usage.items():
            tokens.add_metric([model, "prompt"], usage.prompt_tokens)
            tokens.add_metric([model, "completion"], usage.completion_tokens)
        yield from (states, tokens)
