"""Prometheus metrics. Every label comes from a small fixed set: none is a task, a run or a token."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from verification_oracle import Outcome

REASONS = ("budget", "rate", "deadline", "closed", "invalid_limit", "storage", "request_id")

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(namespace="oracle", registry=registry)
        queries = Counter(
            "oracle_queries",
            "Logged checks, validations and batch items.",
            ["kind", "outcome", "reason"],
            registry=registry,
        )
        self.queries = cache(queries.labels)
        seconds = Histogram("oracle_call_seconds", "Time to answer.", ["method"], buckets=_SECONDS, registry=registry)
        self.call_seconds = cache(seconds.labels)
        self.call_faults = Counter("oracle_call_faults", "Calls that failed.", ["status"], registry=registry)
        self.runs_opened = Counter("oracle_runs_opened", "Runs opened.", registry=registry)
        self.finals = Counter("oracle_finals", "Finals.", ["outcome"], registry=registry)
        self.checks_per_run = Histogram(
            "oracle_checks_per_run",
            "Checks that a finalized run used.",
            buckets=(0, 1, 2, 3, 5, 10, 20, 50, 100, 1000),
            registry=registry,
        )
        self.budget_used = Histogram(
            "oracle_budget_used_ratio",
            "The share of its budget that a finalized run used.",
            buckets=(0, 0.25, 0.5, 0.75, 0.99, 1),
            registry=registry,
        )
        self.findings = Counter("oracle_findings", "Findings made.", ["pattern"], registry=registry)
        self.detection_failures = Counter("oracle_detection_failures", "Examinations that failed.", registry=registry)
        self.write_failures = Counter("oracle_log_write_failures", "Commits that failed.", registry=registry)
        self.shed = Counter("oracle_shed_calls", "Calls turned away under overload.", registry=registry)
        self.open_runs = Gauge("oracle_open_runs", "Open runs, on all replicas.", registry=registry)
        self.detection_lag = Gauge(
            "oracle_detection_lag_seconds", "The age of the oldest query that awaits detection.", registry=registry
        )

        # A series that first appears at 1 shows no increase, so alerts need each to start at 0.
        for outcome in Outcome:
            self.finals.labels(outcome)
            for reason in REASONS if outcome == Outcome.REFUSED else ("",):
                self.queries("check", outcome, reason)
            self.queries("batch", outcome, "")
