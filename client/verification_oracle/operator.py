"""The operator's side: tasks, tokens, findings and the log."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from verification_oracle.calls import Call, Upload, nothing
from verification_oracle.errors import BrokenTask
from verification_oracle.folders import TaskFolder, read_folder
from verification_oracle.harness import Harness
from verification_oracle.limits import MAX_PAGE
from verification_oracle.records import read
from verification_oracle.results import Added, Chain, Finding, Pruned, Regraded, Split, Task, Token, Verification
from verification_oracle.v1 import operator_pb2

_METHODS = operator_pb2.DESCRIPTOR.services_by_name["OperatorService"].methods_by_name
_TASKS_A_CALL = 1000
_BYTES_A_CALL = 64 << 20


class Operator(Harness):
    """Does all that a harness does, and manages the service."""

    def add_task(self, folder: str | os.PathLike[str]) -> Task:
        """Try a task, and make it the current version of its id. Raises BrokenTask, and says why."""
        (added,) = self.add_tasks([read_folder(Path(folder))])
        if not added.task:
            raise BrokenTask(f"{folder}: {added.fault}")
        return added.task

    def add_tasks(self, folders: Iterable[TaskFolder]) -> Iterator[Added]:
        """Add many tasks as the result is iterated. Each has its version, or its fault."""
        batch: list[TaskFolder] = []
        size = 0
        for folder in folders:
            if batch and (len(batch) == _TASKS_A_CALL or size + folder.size > _BYTES_A_CALL):
                yield from self._add(batch)
                batch, size = [], 0
            batch.append(folder)
            size += folder.size
        if batch:
            yield from self._add(batch)

    def list_tasks(self) -> list[Task]:
        """Every task's current version."""
        tasks: list[Task] = []
        while page := self._list("ListTasks", "tasks", after=tasks[-1].id if tasks else "", limit=MAX_PAGE):
            tasks += page
        return tasks

    def list_versions(self, task: str) -> list[Task]:
        """A task's versions, newest first."""
        return self._list("ListTasks", "tasks", task=task, limit=MAX_PAGE)

    def get_split(self, task: str, split: str | None = None) -> Split:
        """The row ids on each side: of the current version, or of the split that a final names."""
        return self._send(Call(_METHODS["GetSplit"], {"task": task, "split": split}))

    def create_token(self, role: Literal["harness", "viewer", "operator"] | str, name: str = "") -> Token:
        """Make a token. Its secret is in `.token`, this once."""
        return self._send(Call(_METHODS["CreateToken"], {"role": role, "name": name}))

    def list_tokens(self) -> list[Token]:
        return self._list("ListTokens", "tokens")

    def revoke_token(self, id: str) -> None:
        """Revoke a token by its id, or a run's token by the run's id."""
        self._send(Call(_METHODS["RevokeToken"], {"id": id}, decode=nothing))

    def close_run(self, run_id: str) -> None:
        """Refuse the run's further checks. The harness can still finalize it."""
        self._send(Call(_METHODS["CloseRun"], {"run_id": run_id}, decode=nothing))

    def list_findings(
        self, *, task: str | None = None, status: str | None = None, offset: int = 0, limit: int = 100
    ) -> list[Finding]:
        """A page of findings, newest first."""
        return self._list("ListFindings", "findings", task=task, status=status, offset=offset, limit=limit)

    def watch_findings(self, after: int | None = None) -> Iterator[Finding]:
        """Findings as they are made, from now or from the one after the id `after`."""
        return self._stream(Call(_METHODS["WatchFindings"], {"after": after}))

    def review_finding(self, id: int, status: Literal["confirmed", "dismissed", "open"]) -> Finding:
        return self._send(Call(_METHODS["ReviewFinding"], {"id": id, "status": status}))

    def detect(self, *, task: str | None = None, run_id: str | None = None) -> list[Finding]:
        """Run detection again over stored runs, and get their findings."""
        return self._list("Detect", "findings", task=task, run_id=run_id)

    def regrade(self, task: str, *, dry_run: bool = False) -> list[Regraded]:
        """Score stored finals against the task's current version."""
        return self._list("Regrade", "runs", task=task, dry_run=dry_run)

    def get_head(self) -> list[Chain]:
        """The end of each of the log's chains. Keep it elsewhere, to verify against later."""
        return self._list("GetHead", "chains")

    def export_log(self, *, answers: bool = True) -> Iterator[bytes]:
        """The log as JSON Lines, in pieces."""
        return self._download("ExportLog", without_answers=not answers)

    def verify_log(self, head: Sequence[Chain] = ()) -> Verification:
        """Recompute the log's hashes, and see that it still holds an earlier `head`."""
        return self._send(Call(_METHODS["VerifyLog"], {"head": {"chains": [vars(chain) for chain in head]}}))

    def prune(self, older_than_s: float) -> Pruned:
        """Delete the stored answers of old checks."""
        return self._send(Call(_METHODS["Prune"], {"older_than_s": older_than_s}))

    def backup(self) -> Iterator[bytes]:
        """A consistent copy of everything stored, in pieces."""
        return self._download("Backup")

    def _add(self, folders: list[TaskFolder]) -> list[Added]:
        upload = Upload()
        tasks = [
            {"name": folder.name, "files": [{"path": p, "content": upload.content(d)} for p, d in folder.files.items()]}
            for folder in folders
        ]
        return self._send(Call(_METHODS["AddTasks"], {"tasks": tasks}, upload.streamed, lambda r: read(r.results)))

    def _list(self, method: str, key: str, /, **fields: Any) -> list[Any]:
        return self._send(Call(_METHODS[method], fields, decode=lambda response: read(getattr(response, key))))

    def _download(self, method: str, /, **fields: Any) -> Iterator[bytes]:
        return self._stream(Call(_METHODS[method], fields, decode=lambda chunk: chunk.data))
