"""A throwaway service whose clock can be wound forward, so that no agent really waits."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import tomli_w

from oracle.server import Server
from verification_oracle import Agent, Answer, BrokenTask, Final, Operator, Reply, Run
from verification_oracle.folders import TaskFolder

Check = Callable[[Answer], Reply]
Player = Callable[[Check], Answer | None]
"""An agent: it may check answers, and returns its final one."""


@dataclass
class Clock:
    """Runs behind the real time, and gains on it whenever somebody waits."""

    behind_s: float

    def __call__(self) -> float:
        return time.time() - self.behind_s

    def wait(self, seconds: float) -> None:
        self.behind_s -= seconds


@dataclass
class Stage:
    server: Server
    operator: Operator
    clock: Clock

    def add_task(self, name: str, files: Mapping[str, str], **keys: Any) -> None:
        texts = {"task.toml": tomli_w.dumps(keys), **files}
        (added,) = self.operator.add_tasks([TaskFolder(name, {path: text.encode() for path, text in texts.items()})])
        if added.fault:
            raise BrokenTask(f"{name}: {added.fault}")

    def work(self, run: Run, player: Player, pause_s: float) -> Answer | None:
        """Lets an agent work in a run. It pauses before each check, and waits out the rate limit."""
        with Agent(self.server.address, run.token) as agent:

            def check(answer: Answer) -> Reply:
                self.clock.wait(pause_s)
                while wait_s := (reply := agent.check(answer)).retry_after_s:
                    self.clock.wait(wait_s)
                return reply

            return player(check)

    def play(self, run: Run, player: Player, pause_s: float) -> Final:
        started = self.clock()
        answer = self.work(run, player, pause_s)
        return self.operator.finalize(run.id, answer, seconds=self.clock() - started)


@contextmanager
def staged(behind_s: float, **options: Any) -> Iterator[Stage]:
    """`options` are those of Server."""
    clock = Clock(behind_s)
    with Server(clock=clock, **options) as server, Operator(server.address, server.operator_token) as operator:
        yield Stage(server, operator, clock)
