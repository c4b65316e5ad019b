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
    return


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
        try:
            request = arc.decode(body)
            validate(request)
            handler = self.agents[request["targetAgent"]][request["method"]]
            return arc.respond(request, result=await handler(request))
        except Exception as error:
            return arc.respond(request, error=ArcError(arc.INTERNAL_ERROR, str(error)))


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
    raise NotImplementedError("TODO 3")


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
    raise NotImplementedError("TODO 4")


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/endpoint/test_endpoint.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
