"""The rules of the endpoint kata. A rule's id is the function and the rule's name, as in
"forward.private". The rules for tasks are in task_rules.py."""

from typing import Any

from harness.events import CALLS, RAISES, Log
from harness.rules import Rule
from harness.text import quote
from katas.endpoint import arc
from katas.endpoint.arc import ArcError, Json, code_name
from katas.endpoint.checks import task_rules
from katas.endpoint.checks.calls import AT_ONCE, Call
from katas.endpoint.checks.player import REGISTERS, RUNS, SENDS
from katas.endpoint.checks.scenario import FORWARD, ME, POST, REGISTER, VALIDATE, Scenario, Step

RULES = {
    "cancellation": Rule(
        "the caller's own cancellation propagates, and no other does",
        "If you catch CancelledError, it may be your caller's and not the work's.",
    ),
    "private": Rule(
        "an unexpected exception's text stays private",
        "It may hold a path, a query or a password. Log it, and give a fixed message.",
    ),
    "message": Rule("an error has a message"),
    "unchanged": Rule("the request and the registered agents are left as they are"),
    "envelope": Rule("a request is refused if, and only if, its envelope is invalid"),
    "dispatch": Rule("a valid request reaches its handler, once and whole"),
    "error": Rule("each fault gets its own ARC error"),
    "response": Rule("the response is the one that arc.respond builds"),
    "sent": Rule("a copy of the request is sent, once"),
    "reply": Rule("the other server's result or error comes back"),
    "at_once": Rule("no request waits for another's work"),
    "started": Rule("a valid task.create starts its work as one job"),
    "described": Rule("the result describes the job as it is"),
    "stopped": Rule("a cancel stops its own work, and waits for that"),
}


def judge(scenario: Scenario, log: Log) -> None:
    called = {event.to for event in log.of(CALLS)}
    for number, step in enumerate(scenario.steps, 1):
        if step.do in (VALIDATE, POST) and f"validate {number}" in called:
            judge_validate(Call(log, "validate", number, step))
        if step.do == POST:
            judge_handle(Call(log, "handle", number, step), scenario)
        elif step.do == FORWARD:
            judge_forward(Call(log, "forward", number, step))
        elif step.do not in (VALIDATE, REGISTER):
            task_rules.judge_call(Call(log, "handle_task", number, step))
    task_rules.judge_works(scenario, log)


def _decoded(step: Step) -> Any:
    """The request that the step's body holds, or the ArcError of decoding it."""
    try:
        return arc.decode(step.request) if isinstance(step.request, bytes) else step.request
    except ArcError as error:
        return error


def judge_validate(call: Call) -> None:
    if call.start.data["arguments"][0].value != _decoded(call.step):
        return  # Its caller gave it something else.
    if flaw := call.step.flaw:
        call.raised_own("envelope", flaw.code, flaw.why)
    else:
        call.returned("envelope", "this request is valid")
        call.changes_nothing()


def judge_handle(call: Call, scenario: Scenario) -> None:
    step, request = call.step, _decoded(call.step)
    if call.was_cancelled():
        return
    if call.end.kind == RAISES:
        raised = type(call.error).__name__
        call.broken("error", f"handle raised {raised}. It should return a response with an error.")
    call.changes_nothing()
    if isinstance(request, ArcError):
        _refused(call, None, request, str(step.flaw and step.flaw.why), as_it_is=True)
    elif step.flaw:
        raised_inside = call.log.of(RAISES, actor=f"validate {call.number}")
        error = raised_inside[0].data["error"] if raised_inside else ArcError(step.flaw.code, "")
        as_it_is = isinstance(error, ArcError) and error.code == step.flaw.code
        due = error if as_it_is else ArcError(step.flaw.code, "")
        _refused(call, request, due, step.flaw.why, as_it_is and bool(raised_inside))
    else:
        _dispatched(call, request, _handlers(call, scenario))


def _handlers(call: Call, scenario: Scenario) -> dict[str, dict[str, int]]:
    """For each agent and method, the step that had last registered it when the call began."""
    found = {agent: dict.fromkeys(methods, 0) for agent, methods in scenario.agents.items()}
    for event in call.log.of(REGISTERS):
        if call.place(event) < call.place(call.start):
            agent, method = event.data["arguments"]
            found.setdefault(agent, {})[method] = event.data["step"]
    return found


def _dispatched(call: Call, request: Json, handlers: dict[str, dict[str, int]]) -> None:
    agent, method = request["targetAgent"], request["method"]
    if agent not in handlers:
        due = ArcError(arc.AGENT_NOT_FOUND, "", {"agentId": agent})
        return _refused(call, request, due, f"there is no agent {quote(agent)}")
    if method not in handlers[agent]:
        due = ArcError(arc.METHOD_NOT_FOUND, "")
        return _refused(call, request, due, f"{quote(agent)} has no method {quote(method)}")
    runs = call.did(RUNS)
    if len(runs) != 1:
        headline = f"the handler should run once, but it ran {len(runs)} times."
        call.broken("dispatch", headline, runs[1] if runs else None)
    if runs[0].data["value"].value != (agent, method, handlers[agent][method]):
        headline = f"this is not the handler that {quote(agent)} has now for {quote(method)}."
        call.broken("dispatch", headline, runs[0])
    heard = runs[0].data["on"].value
    if isinstance(heard, dict):  # No trace id and None mean the same.
        heard = {"traceId": None, **heard}
    headline = "the handler should get the whole request, as it is."
    call.same("dispatch", headline, heard, {"traceId": None, **request}, runs[0])
    if runs[0].time > call.start.time + AT_ONCE:
        call.broken("at_once", "this request had to wait before its handler ran.", runs[0])
    error = call.step.stub.raises and call.step.stub.raises.new()
    if isinstance(error, ArcError):
        _answered(call, request, error, "the handler raised an ArcError", as_it_is=True)
    elif error:
        why = f"the handler raised {type(error).__name__}"
        _answered(call, request, ArcError(arc.INTERNAL_ERROR, ""), why)
    else:
        expected = arc.respond(request, result=call.step.stub.gives)
        headline = "the response should be arc.respond(request, result=the handler's result)."
        call.same("response", headline, call.end.data["value"].value, expected)


def _refused(call: Call, request: Any, due: ArcError, why: str, as_it_is: bool = False) -> None:
    for run in call.did(RUNS):
        call.broken("dispatch", f"{why}, so no handler should run.", run)
    _answered(call, request, due, why, as_it_is)


def _answered(call: Call, request: Any, due: ArcError, why: str, as_it_is: bool = False) -> None:
    """Unless the error must be passed on as it is, its wording is the learner's."""
    response = call.end.data["value"].value
    if not as_it_is:
        call.leaks_nothing(response)
    should = f"{why}, so the response should have the error {code_name(due.code)}"
    error = response.get("error") if isinstance(response, dict) else None
    if not isinstance(error, dict):
        call.broken("error", f"{should}. It has none.")
    if error.get("code") != due.code:
        call.broken("error", f"{should}, not {code_name(error.get('code'))}.")
    call.has_text(error.get("message"))
    if not as_it_is:
        due = ArcError(due.code, error["message"], due.details or error.get("details"))
    expected = arc.respond(request, error=due)
    headline = "the ArcError should be passed on as it is."
    if not as_it_is:
        headline = "the error does not have the details that are due."
    call.same("error", headline, error, expected["error"])
    headline = "the response should be arc.respond(request, error=...), for the decoded request."
    call.same("response", headline, response, expected)


def judge_forward(call: Call) -> None:
    stub, sends = call.step.stub, call.did(SENDS)
    call.changes_nothing()
    if call.was_cancelled():
        return
    if not sends:
        call.returned("sent", "the request should be sent")
    if len(sends) != 1:
        headline = f"the request should be sent once, but it was sent {len(sends)} times."
        call.broken("sent", headline, sends[1] if sends else None)
    headline = "what is sent should be the request, with only its requestAgent changed."
    expected = call.step.request | {"requestAgent": ME}
    call.same("sent", headline, sends[0].data["value"].value, expected, sends[0])
    if stub.raises:
        why = f"send raised {stub.raises.kind.__name__}"
        return call.raised_own("reply", arc.AGENT_UNREACHABLE, why)
    unreachable = getattr(call.error, "code", None) == arc.AGENT_UNREACHABLE
    read_as = "unusable" if unreachable else "error" if call.error else "result"
    meaning = read_as if read_as in stub.means else stub.means[0]
    if meaning == "unusable":
        why = "the response has no usable error or result"
        call.raised_own("reply", arc.AGENT_UNREACHABLE, why)
    elif meaning == "error":
        far = stub.gives["error"]
        error = call.raised("reply", far["code"], "the response has an error")
        headline = "the ArcError should have the other server's message and details."
        passed_on = {"message": error.message, "details": error.details}
        expected = {"message": far["message"], "details": far.get("details") or {}}
        call.same("reply", headline, passed_on, expected)
    else:
        result = call.returned("reply", "the response has a result and no usable error")
        headline = "forward should return the response's result, as it is."
        call.same("reply", headline, result, stub.gives["result"])
