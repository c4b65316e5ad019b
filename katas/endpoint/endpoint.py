"""The endpoint kata: many agents share one URL, which receives POST requests at /arc.

First read arc.py and jobs.py quickly. Fill in TODO 1 to 4, then run:
    python3 -m unittest -v katas/endpoint/test_endpoint.py

These rules apply to all four TODOs:
- "Raise arc.INVALID_REQUEST" means: raise ArcError(arc.INVALID_REQUEST, message). The same is
  true for the other error codes. You choose the words of the message.
- Never put the text of an unexpected exception into an error. That text may contain a file path,
  a database query or a password.
- If the asyncio task that runs your code is cancelled, let the CancelledError propagate.
- Let KeyboardInterrupt (Ctrl-C) propagate too.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from katas.endpoint import arc  # Import error? Start test_endpoint.py, not this file.
from katas.endpoint.arc import ArcError, Json
from katas.endpoint.jobs import Jobs

Handler = Callable[[Json], Awaitable[Json]]  # It takes a whole request, and returns the result.

log = logging.getLogger("endpoint")


def validate(request: Any) -> None:
    # TODO 1: raise an ArcError if the request's envelope (its outer fields) is not valid.
    # First check the structure. Raise arc.INVALID_REQUEST if any of these rules is broken:
    # - The request is a dict.
    # - The key "arc" exists. In this first check, it can have any value.
    # - "id" is a string or a number. True and False do not count as numbers.
    # - "method", "requestAgent" and "targetAgent" are strings.
    # - "params" is a dict.
    # - "traceId" is a string or None. This is the only key that may be missing.
    # The request may also have other keys.
    #
    # If the structure is valid, check the version:
    # - Raise arc.WRONG_VERSION if the value of "arc" is not the string "1.0".
    #
    # Replace the code below. It accepts every request.
    return


class Endpoint:
    def __init__(self) -> None:
        self.agents: dict[str, dict[str, Handler]] = {}

    def register(self, agent: str, method: str, handler: Handler) -> None:
        """Add a handler. This can be called at any time, even while requests are running."""
        self.agents.setdefault(agent, {})[method] = handler

    def discover(self) -> dict[str, list[str]]:
        return {agent: list(methods) for agent, methods in self.agents.items()}

    async def handle(self, body: bytes) -> Json:
        request = None
        # TODO 2: give the request to the right handler, and return a response even after an error.
        # - Decode the body with arc.decode, and check the request with validate.
        # - If both succeed, call the handler for the request's "targetAgent" and "method".
        #   Call the handler exactly once, and give it the whole request.
        # - Build every response with arc.respond. As the first argument, pass the decoded request.
        #   If arc.decode has failed, pass None.
        # - If the handler returns a result, the response has that result.
        #
        # In these cases, the response has an ArcError instead of a result:
        # - The agent is unknown: arc.AGENT_NOT_FOUND, with the details {"agentId": the name}.
        # - The agent is known, but it does not have the method: arc.METHOD_NOT_FOUND.
        # - arc.decode, validate or the handler raises an ArcError: that same error, unchanged.
        # - Any other Exception is raised: arc.INTERNAL_ERROR.
        #
        # Replace the code below. It shows the text of every exception to the caller.
        try:
            request = arc.decode(body)
            validate(request)
            handler = self.agents[request["targetAgent"]][request["method"]]
            return arc.respond(request, result=await handler(request))
        except Exception as error:
            return arc.respond(request, error=ArcError(arc.INTERNAL_ERROR, str(error)))


async def forward(request: Json, send: Callable[[Json], Awaitable[Any]], me: str) -> Json:
    """Handles a request for an agent that runs on another server.

    `await send(request)` sends a request to that server, and returns the server's response.
    `me` is the name of the agent that forwards the request.
    """
    # TODO 3: send the request to the other server, and return the result from the response.
    # Call `send` exactly once, with a copy of the request. In the copy, set "requestAgent" to `me`.
    # All other fields must stay the same, especially "traceId".
    #
    # Then use the first of these cases that applies:
    # 1. `send` raises any Exception: raise arc.AGENT_UNREACHABLE.
    # 2. The response's "error" is a dict that has the keys "code" and "message": raise an ArcError
    #    with that code and that message. If the dict has "details", include them too.
    #    You do not have to check the types of the code and the message.
    # 3. The response's "error" is any other value that is not empty: raise arc.AGENT_UNREACHABLE.
    #    For example, {"result": {}, "error": "it failed"} is not a success.
    #    Examples of an empty "error" are None, {} and a missing key.
    # 4. The response's "result" is a dict: return that dict.
    # 5. In every other case, raise arc.AGENT_UNREACHABLE. For example, the response is not a dict.
    raise NotImplementedError("TODO 3")


async def handle_task(request: Json, jobs: Jobs, work: Callable[[str], Awaitable[str]]) -> Json:
    """Handles the methods task.create, task.info and task.cancel.

    For any other method, you can choose what happens.
    """
    method, params = request["method"], request["params"]
    # TODO 4: run work in the background as a job, and let the caller ask about it or cancel it.
    # All three methods return job.describe().
    #
    # task.create:
    # - Get the text with arc.text_of(params.get("initialMessage")). If arc.text_of raises an
    #   exception, do not start any work.
    # - Start work(text) in the background, and add it to `jobs` as one new job.
    # - Return immediately. Do not wait for the work.
    #
    # task.info:
    # - Find the job with jobs.find(params.get("taskId")).
    # - Return immediately. Do not wait for the work.
    #
    # task.cancel:
    # - Find the job in the same way as for task.info.
    # - If the job has already ended because it was cancelled, raise arc.TASK_ALREADY_CANCELED.
    # - If the job has already ended in any other way, raise arc.TASK_ALREADY_COMPLETED.
    # - Otherwise, cancel the work, and wait until the work has really stopped.
    # - Cancelled work may need time to clean up. After the clean-up, the work may raise an
    #   exception or even return a result. In all of these cases, wait and return job.describe().
    # - A second task.cancel request may arrive during the clean-up. The second request must also
    #   wait until the work has stopped, and return job.describe(). You can choose whether the
    #   second request cancels the work again, which interrupts the clean-up.
    raise NotImplementedError("TODO 4")


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/endpoint/test_endpoint.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
