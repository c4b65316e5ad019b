"""Run these checks with:  python3 -m unittest -v katas/endpoint/test_endpoint.py

The checks do not use the network. They use a virtual clock, so asyncio.sleep takes no real time.
"""

import asyncio
import json
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import Search, with_scenarios
from katas.endpoint import arc
from katas.endpoint.checks import sweep
from katas.endpoint.checks.playbook import PLAYBOOK
from katas.endpoint.checks.scenario import ABSENT, request
from katas.endpoint.jobs import Jobs

KATA = Kata("katas/endpoint/endpoint.py", PLAYBOOK)


async def hr(request):
    return {"by": "hr"}


async def finance(request):
    raise KeyError("password=hunter2")


class Checks(Readable):
    kata = KATA

    def endpoint(self):
        self.code.validate = lambda request: None  # A mistake in TODO 1 must not fail these checks.
        endpoint = self.code.Endpoint()
        endpoint.register("finance", "chat.start", finance)
        endpoint.register("hr", "chat.start", hr)
        return endpoint

    async def post(self, agent, method):
        self.case(f"request   has the method {method!r} and the target agent {agent!r}")
        body = json.dumps(request(targetAgent=agent, method=method)).encode()
        return await self.endpoint().handle(body)

    def has_code(self, code, expected):
        self.same(arc.code_name(code), arc.code_name(expected), "the error's code")

    def has_error(self, response, expected):
        self.expect(response and response.get("error"), "the response has no error")
        self.has_code(response["error"]["code"], expected)

    def test_1_discovery(self):
        """An endpoint can list its agents and their methods."""
        self.same(self.endpoint().discover(), {"finance": ["chat.start"], "hr": ["chat.start"]})

    def test_2_the_envelope(self):
        """TODO 1: validate accepts a valid envelope, and raises ArcError for other envelopes."""
        self.call(self.code.validate, request())
        for invalid, mistake, code in [
            (request(method=ABSENT), 'it has no "method"', arc.INVALID_REQUEST),
            (request(params="none"), '"params" is not a dict', arc.INVALID_REQUEST),
            (request(arc="2.0"), '"arc" is not "1.0"', arc.WRONG_VERSION),
        ]:
            self.case(f"envelope  is invalid, because {mistake}")
            self.has_code(self.raises(arc.ArcError, self.code.validate, invalid).code, code)

    async def test_3_dispatch(self):
        """TODO 2: handle calls the right handler, and reports an unknown agent or method."""
        response = await self.post("hr", "chat.start")
        self.same(response, arc.respond(request(), result={"by": "hr"}))
        self.has_error(await self.post("legal", "chat.start"), arc.AGENT_NOT_FOUND)
        self.has_error(await self.post("hr", "chat.fly"), arc.METHOD_NOT_FOUND)

    async def test_4_a_handler_crashes(self):
        """TODO 2: a crash in a handler becomes INTERNAL_ERROR, without the exception's text."""
        response = await self.post("finance", "chat.start")
        self.note("handler   raises KeyError('password=hunter2')")
        self.has_error(response, arc.INTERNAL_ERROR)
        leak = f"the response contains the password. Its error is {response['error']}"
        self.expect("hunter2" not in str(response), leak)

    async def test_5_forwarding(self):
        """TODO 3: forward keeps the trace id, and gives the caller the server's result or error."""
        sent, response = [], {"result": {"by": "hr"}, "error": None}

        async def send(request):
            sent.append(request)
            self.note(f"send      returns {response}")
            return response

        self.same(await self.code.forward(request(), send, "supervisor"), {"by": "hr"})
        self.same(sent, [request(requestAgent="supervisor")], "the requests that were sent")
        response = {"result": None, "error": {"code": arc.CHAT_NOT_FOUND, "message": "Gone"}}
        error = await self.awaiting_raises(arc.ArcError, self.code.forward(request(), send, "me"))
        self.has_code(error.code, arc.CHAT_NOT_FOUND)

    async def test_6_a_cancel_stops_the_work(self):
        """TODO 4: work runs in the background, and task.cancel waits until the work stops."""
        jobs, stopped = Jobs(), []

        async def work(text):
            try:
                await asyncio.sleep(60)
            finally:
                await asyncio.sleep(2)
                stopped.append(text)

        async def call(method, **params):
            self.note(f"request   {method}")
            result = await self.code.handle_task(request(method=method, params=params), jobs, work)
            problem = f"handle_task returned {result!r} instead of job.describe()"
            self.expect(isinstance(result, dict) and "task" in result, problem)
            return result["task"]

        self.note("work      takes 60 s, and needs 2 s to clean up after it is cancelled")
        task_id = (await call("task.create", initialMessage=arc.message("user", "audit")))["taskId"]
        await asyncio.sleep(1)
        self.same((await call("task.info", taskId=task_id))["status"], "WORKING")
        self.same((await call("task.cancel", taskId=task_id))["status"], "CANCELED")
        self.same(stopped, ["audit"], "the work that has stopped")


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_envelopes(self):
        """TODO 1: validate checks the type of every field first, and the version last."""
        self.search(sweep.envelopes())

    def test_2_requests(self):
        """TODO 2: handle deals with every error, a cancelled caller and concurrent requests."""
        self.search(sweep.requests())

    def test_3_forwards(self):
        """TODO 3: forward deals with every response, every exception and a cancelled caller."""
        self.search(sweep.forwards())

    def test_4_tasks(self):
        """TODO 4: handle_task deals with every way that work ends, and with concurrent requests."""
        self.search(sweep.tasks())

    def test_5_ctrl_c(self):
        """Your code lets KeyboardInterrupt (Ctrl-C) propagate."""
        self.search(sweep.ctrl_c())

    def test_random_requests(self):
        """A request that has several unusual fields gets the right response."""
        self.search_at_random(sweep.random_requests)


if __name__ == "__main__":
    unittest.main(verbosity=2)
