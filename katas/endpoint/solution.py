"""The endpoint kata: many agents behind one POST /arc.

Skim arc.py and jobs.py, fill in TODO 1 to 4, then run:
    python3 -m unittest -v katas/endpoint/test_endpoint.py

These hold everywhere:
- A fault is raised as arc.ArcError(code, message). The message's wording is yours, but it
  never holds the text of an unexpected exception: that may be a path, a query or a password.
- The caller's own cancellation (asyncio.CancelledError) is never swallowed, and neither is
  Ctrl-C (KeyboardInterrupt).
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from katas.endpoint import arc  # Not found? Run the test file.
from katas.endpoint.arc import ArcError, Json
from katas.endpoint.jobs import Jobs

Handler = Callable[[Json], Awaitable[Json]]  # From a whole request to its result.

log = logging.getLogger("endpoint")


def validate(request: Any) -> None:
    # TODO 1: the envelope, which is the fields that every request has.
    # Raise arc.INVALID_REQUEST unless the request is a dict that has
    # - "arc", with any value;
    # - "id": a string or a number (True and False are not numbers);
    # - "method", "requestAgent" and "targetAgent": strings;
    # - "params": a dict;
    # - "traceId": a string, or None, or no such key. Further keys are allowed.
    # Only then, raise arc.WRONG_VERSION unless "arc" is the string "1.0".
    # Replace the first draft below, which accepts everything.
    # BEGIN SOLUTION
    # starter: return
    if not isinstance(request, dict) or "arc" not in request:
        raise ArcError(arc.INVALID_REQUEST, 'A request is an object with an "arc" field.')
    if type(request.get("id")) not in (str, int, float):
        raise ArcError(arc.INVALID_REQUEST, '"id" must be a string or a number.')
    for name in ("method", "requestAgent", "targetAgent"):
        if not isinstance(request.get(name), str):
            raise ArcError(arc.INVALID_REQUEST, f'"{name}" must be a string.')
    if not isinstance(request.get("params"), dict):
        raise ArcError(arc.INVALID_REQUEST, '"params" must be an object.')
    if not isinstance(request.get("traceId"), str | None):
        raise ArcError(arc.INVALID_REQUEST, '"traceId" must be a string.')
    if request["arc"] != "1.0":
        raise ArcError(arc.WRONG_VERSION, 'This endpoint speaks ARC "1.0".')
    # END SOLUTION


class Endpoint:
    def __init__(self) -> None:
        self.agents: dict[str, dict[str, Handler]] = {}

    def register(self, agent: str, method: str, handler: Handler) -> None:
        """May be called at any time, also while requests are under way."""
        self.agents.setdefault(agent, {})[method] = handler

    def discover(self) -> dict[str, list[str]]:
        return {agent: list(methods) for agent, methods in self.agents.items()}

    async def handle(self, body: bytes) -> Json:
        request = None
        # TODO 2: dispatch, and never crash.
        # Every body gets a response, which arc.respond builds for the decoded request. A request
        # that passes arc.decode and validate reaches the handler for its targetAgent and method,
        # once and with all of its fields. The response has that handler's result.
        # After a fault, the response has an ArcError instead:
        # - arc.AGENT_NOT_FOUND, with the details {"agentId": its name};
        # - arc.METHOD_NOT_FOUND, if the agent is known but has no such method;
        # - any ArcError that was raised on the way, as it is;
        # - arc.INTERNAL_ERROR for any other Exception.
        # Replace the first draft below, which tells the caller too much.
        # BEGIN SOLUTION
        # starter: try:
        # starter:     request = arc.decode(body)
        # starter:     validate(request)
        # starter:     handler = self.agents[request["targetAgent"]][request["method"]]
        # starter:     return arc.respond(request, result=await handler(request))
        # starter: except Exception as error:
        # starter:     return arc.respond(request, error=ArcError(arc.INTERNAL_ERROR, str(error)))
        try:
            request = arc.decode(body)
            validate(request)
            agent, method = request["targetAgent"], request["method"]
            if agent not in self.agents:
                raise ArcError(arc.AGENT_NOT_FOUND, "There is no such agent.", {"agentId": agent})
            if method not in self.agents[agent]:
                raise ArcError(arc.METHOD_NOT_FOUND, "The agent has no such method.")
            return arc.respond(request, result=await self.agents[agent][method](request))
        except ArcError as error:
            return arc.respond(request, error=error)
        except Exception:
            log.exception("A handler failed")
            return arc.respond(request, error=ArcError(arc.INTERNAL_ERROR, "The agent failed."))
        # END SOLUTION


async def forward(request: Json, send: Callable[[Json], Awaitable[Any]], me: str) -> Json:
    """Handles a request for an agent on another server. `send` posts one and gives the response."""
    # TODO 3: forward a request, as a proxy does.
    # Send, once, a copy of the request in which requestAgent is `me` and all else is the same,
    # the traceId above all. Return the response's "result". But if its "error" is a dict with
    # a "code" and a "message", raise an ArcError with those, and its "details" if it has any.
    # Raise arc.AGENT_UNREACHABLE if `send` raises any Exception, or if the response has
    # neither such an error nor a dict as its result.
    # Raise it too if "error" is not empty but is no such dict, even if there is a result:
    # {"result": {}, "error": "it failed"} is not a success.
    # You need not check the types of "code" and "message".
    # BEGIN SOLUTION
    try:
        response = await send({**request, "requestAgent": me})
    except Exception:
        response = None
    match response:
        case {"error": {"code": code, "message": message} as error}:
            raise ArcError(code, message, error.get("details"))
        case {"result": dict(result)} if not response.get("error"):
            return result
    raise ArcError(arc.AGENT_UNREACHABLE, "The agent's server gave no usable response.")
    # END SOLUTION


async def handle_task(request: Json, jobs: Jobs, work: Callable[[str], Awaitable[str]]) -> Json:
    """Handles task.create, task.info and task.cancel. Each returns job.describe().

    What happens for any other method is up to you.
    """
    method, params = request["method"], request["params"]
    # TODO 4: delegate without waiting.
    # task.create returns at once, while work(text) runs on as one new job in `jobs`. The text is
    #   arc.text_of(params.get("initialMessage")); if that raises, start nothing.
    # task.info is about the job that jobs.find gives for params.get("taskId"). It never waits.
    # task.cancel names its job in the same way. It cancels the work, and returns only when that has
    #   really stopped. If it has already ended, raise arc.TASK_ALREADY_CANCELED for a cancelled job
    #   and arc.TASK_ALREADY_COMPLETED for any other.
    #   Cancelled work may take time to clean up, and may then raise, or even return a result. In
    #   each case, wait for its end and describe the job. A second task.cancel that comes meanwhile
    #   does the same. It may interrupt the clean-up, or leave it alone.
    # BEGIN SOLUTION
    if method not in ("task.create", "task.info", "task.cancel"):
        raise ArcError(arc.METHOD_NOT_FOUND, "There is no such task method.")
    if method == "task.create":
        text = arc.text_of(params.get("initialMessage"))
        return jobs.add(asyncio.ensure_future(work(text))).describe()
    job = jobs.find(params.get("taskId"))
    if method == "task.cancel":
        if job.task.cancelled():
            raise ArcError(arc.TASK_ALREADY_CANCELED, "The task was cancelled before.")
        if job.task.done():
            raise ArcError(arc.TASK_ALREADY_COMPLETED, "The task has ended.")
        job.task.cancel()
        await asyncio.wait([job.task])  # Unlike `await job.task`, this raises nothing of the job's.
    return job.describe()
    # END SOLUTION


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/endpoint/test_endpoint.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
