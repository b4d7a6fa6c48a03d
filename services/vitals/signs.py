"""One server's health checks and measurements."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

PREFIX = "boardcast_"
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
PULSE = 0.25
"""Seconds between two measurements of the event loop's lag."""

Read = Callable[[], float | Mapping[str, float]]
log = logging.getLogger(__name__)


class Vitals:
    """Parts hand it functions, which it calls on the event loop at each request: they must be quick, and never wait.

    Metrics' names gain the prefix `boardcast_`, and counters' the suffix `_total`.
    """

    def __init__(self, role: str) -> None:
        self.role = role
        self.registry = CollectorRegistry()
        self._checks: dict[str, tuple[str, Callable[[], object]]] = {}
        self._links: dict[str, Callable[[], object]] = {}
        self._lag = self.histogram("loop_lag_seconds", "How late the event loop wakes")
        release = version("boardcast")
        ProcessCollector(registry=self.registry)
        self.gauge("role", "This process's role", lambda: {role: 1}, by="role")
        self.gauge("version", "Boardcast's version", lambda: {release: 1}, by="version")
        self.gauge("check_ok", "Whether a health check passes", self._verdicts, by="check")
        self.gauge("link_up", "Whether a link to another system works", self._link_states, by="link")

    def check(self, name: str, cause: str, is_well: Callable[[], object]) -> None:
        """The process cannot do its job unless `is_well()`. Anyone may read the cause, which is why it is fixed."""
        self._checks[name] = cause, is_well

    def link(self, name: str, is_up: Callable[[], object]) -> None:
        """Another system, whose outage is measured but leaves this process healthy."""
        self._links[name] = is_up

    def gauge(self, name: str, meaning: str, read: Read, *, by: str | None = None) -> None:
        """With `by`, `read` gives a number for each value of that label."""
        self.registry.register(_Reading(GaugeMetricFamily, PREFIX + name, meaning, read, by))

    def total(self, name: str, meaning: str, read: Read, *, by: str | None = None) -> None:
        """Like `gauge`, for a count that the part keeps itself and that only grows."""
        self.registry.register(_Reading(CounterMetricFamily, PREFIX + name, meaning, read, by))

    def histogram(self, name: str, meaning: str, buckets: Sequence[float] = SECONDS) -> Histogram:
        """Any thread may `observe` a value, or `time` a block."""
        return Histogram(PREFIX + name, meaning, buckets=buckets, registry=self.registry)

    def causes(self) -> dict[str, str]:
        """What is wrong, by the name of its check."""
        return {name: cause for name, (cause, is_well) in self._checks.items() if not _holds(name, is_well)}

    async def run(self) -> None:
        """Measures the loop's lag, for ever."""
        while True:
            due = time.monotonic() + PULSE
            await asyncio.sleep(PULSE)
            self._lag.observe(max(time.monotonic() - due, 0))

    def _verdicts(self) -> dict[str, float]:
        failing = self.causes()
        return {name: name not in failing for name in self._checks}

    def _link_states(self) -> dict[str, float]:
        return {name: _holds(name, is_up) for name, is_up in self._links.items()}


def _holds(name: str, condition: Callable[[], object]) -> bool:
    try:
        return bool(condition())
    except Exception:
        log.exception("cannot check %s", name)
        return False


@dataclass(eq=False)
class _Reading:
    family: type[GaugeMetricFamily | CounterMetricFamily]
    name: str
    meaning: str
    read: Read
    by: str | None

    def describe(self) -> Iterator[Metric]:
        """With this, the registry refuses a name that it has already."""
        yield self.family(self.name, self.meaning)

    def collect(self) -> Iterator[Metric]:
        try:
            found = self.read()
        except Exception:  # The rest are needed most when something is broken.
            log.exception("cannot measure %s", self.name)
            return
        metric = self.family(self.name, self.meaning, labels=[self.by] if self.by else [])
        if isinstance(found, Mapping):
            for label, value in found.items():
                metric.add_metric([label], float(value))
        else:
            metric.add_metric([], float(found))
        yield metric
