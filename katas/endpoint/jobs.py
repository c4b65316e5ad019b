"""Stores the work that runs in the background. This file is finished.

ARC calls a piece of background work a "task", but asyncio uses that word too. So here, ARC's task
is called a Job. Each Job holds the asyncio task that does the work, in `job.task`.
"""

import asyncio
from uuid import uuid4

from katas.endpoint.arc import TASK_NOT_FOUND, ArcError, Json, message, timestamp


class Job:
    def __init__(self, task: asyncio.Future[str]) -> None:
        self.task = task
        self.id = f"task-{uuid4()}"
        self.created_at = timestamp()
        self.ended_at: str | None = None
        self.started = False

    def describe(self) -> Json:
        """The result for task.create, task.info and task.cancel, with the job's current status."""
        about: Json
        if not self.task.done():
            about = {"status": "WORKING" if self.started else "SUBMITTED"}
        elif self.task.cancelled():
            about = {"status": "CANCELED", "canceledAt": self.ended_at or timestamp()}
        elif self.task.exception():
            about = {"status": "FAILED"}
        else:
            about = {"status": "COMPLETED", "messages": [message("agent", self.task.result())]}
        return {"type": "task", "task": {"taskId": self.id, "createdAt": self.created_at, **about}}


class Jobs:
    """Stores the jobs. A job is removed `keep` seconds after it has ended."""

    def __init__(self, keep: float = 3600) -> None:
        self.keep = keep
        self.by_id: dict[str, Job] = {}

    def add(self, task: asyncio.Future[str]) -> Job:
        """Store an asyncio task as a new job, and return the job."""
        job, loop = Job(task), task.get_loop()

        def ended(_: object) -> None:
            job.ended_at = timestamp()
            loop.call_later(self.keep, self.by_id.pop, job.id)

        self.by_id[job.id] = job
        loop.call_soon(setattr, job, "started", True)
        task.add_done_callback(ended)
        return job

    def find(self, task_id: object) -> Job:
        """Return the job that has this id. Raise ArcError if no job has this id."""
        if not isinstance(task_id, str) or task_id not in self.by_id:
            raise ArcError(TASK_NOT_FOUND, "There is no such task.", {"taskId": task_id})
        return self.by_id[task_id]
