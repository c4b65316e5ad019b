"""The rules of the endpoint kata. A rule's id is the function and the rule's name, as in
"forward.private"."""

from collections.abc import Iterator
from typing import Any

from harness.events import CALLS, RAISES, Event, Log
from harness.players.errors import CTRL_C_RULE, CTRL_C_WAS_CAUGHT, CtrlC
from harness.rules import Finding, Rule, by_part, caught
from harness.text import quote
from katas.endpoint import arc
from katas.endpoint.arc import ArcError, Json, code_name
from katas.endpoint.checks.calls import AT_ONCE, Call
from katas.endpoint.checks.events import status
from katas.endpoint.checks.player import (
    ADDS,
    FAILS,
    FINISHES,
    INTERRUPTED,
    REGISTERS,
    REPORTS,
    RUNS,
    SENDS,
    STARTS,
    STOPS,
)
from katas.endpoint.checks.scenario import (
    CANCEL,
    CREATE,
    FORWARD,
    ME,
    POST,
    REGISTER,
    VALIDATE,
    Scenario,
    Step,
)

STATUS_AFTER = {FINISHES: "COMPLETED", FAILS: "FAILED", STOPS: "CANCELED"}

_RULES = {
    "cancellation": Rule(
        "CancelledError propagates if the caller is cancelled, and only then",
        "At an `await`, CancelledError can mean that your caller was cancelled, or that the task\n"
        "that you await was cancelled. Only your caller's cancellation must propagate.",
    ),
    "ctrl_c": CTRL_C_RULE,
    "private": Rule(
        "the caller never receives the text of an unexpected exception",
        "The text may contain a file path, a database query or a password.\n"
        "Log the exception, and give the caller a message that is always the same.",
    ),
    "message": Rule("every error has a message, which is a string"),
    "unchanged": Rule(
        "the request and the registered agents are not changed",
        "If you need different values, make a copy and change the copy.",
    ),
    "envelope": Rule("validate accepts every valid envelope, and rejects every invalid envelope"),
    "dispatch": Rule("the right handler is called exactly once, with the whole request"),
    "error": Rule("each problem gets the right ARC error"),
    "response": Rule("every response is built with arc.respond"),
    "sent": Rule("a copy of the request is sent exactly once"),
    "reply": Rule("the caller gets the other server's result or error, or AGENT_UNREACHABLE"),
    "at_once": Rule("a request does not wait for the work of another request"),
    "started": Rule("a valid task.create request starts its work as one job"),
    "described": Rule("the result describes the job's current state"),
    "stopped": Rule("task.cancel cancels the right job, and waits until the work has stopped"),
}
RULES, TODOS = by_part({1: "validate", 2: "handle", 3: "forward", 4: "handle_task"}, _RULES)


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    called = {event.to for event in log.of(CALLS)}
    for number, step in enumerate(scenario.steps, 1):
        if step.do in (VALIDATE, POST) and f"validate {number}" in called:
            judge_validate(Call(log, "validate", number, step))  # `handle` relies on it.
        if step.do == POST:
            yield from caught(judge_handle, Call(log, "handle", number, step), scenario)
        elif step.do == FORWARD:
            yield from caught(judge_forward, Call(log, "forward", number, step))
        elif step.do not in (VALIDATE, REGISTER):
            judge_task(Call(log, "handle_task", number, step))
    judge_works(scenario, log)


def _decoded(step: Step) -> Any:
    """The request that the step's body holds, or the ArcError of decoding it."""
    try:
        return arc.decode(step.request) if isinstance(step.request, bytes) else step.request
    except ArcError as error:
        return error


def _caught_no_ctrl_c(call: Call) -> None:
    """If a Ctrl-C had propagated, the run would not have ended."""
    for event in call.log.of(FAILS):
        if event.to == call.name and isinstance(event.data["error"], CtrlC):
            call.broken("ctrl_c", CTRL_C_WAS_CAUGHT)


def judge_validate(call: Call) -> None:
    if call.start.data["arguments"][0].value != _decoded(call.step):
        return  # `handle` gave `validate` a different value, so the rules of `handle` judge this.
    if flaw := call.step.flaw:
        call.raised_own("envelope", flaw.code, flaw.why)
    else:
        call.returned("envelope", "this request is valid")
        call.changes_nothing()


def judge_handle(call: Call, scenario: Scenario) -> None:
    step, request = call.step, _decoded(call.step)
    if call.was_cancelled():
        return
    _caught_no_ctrl_c(call)
    if call.end.kind == RAISES:
        raised = type(call.error).__name__
        call.broken("error", f"handle raised {raised}. It should return a response with an error.")
    call.changes_nothing()
    if isinstance(request, ArcError):
        _refused(call, None, request, str(step.flaw and step.flaw.why), unchanged=True)
    elif step.flaw:
        raised_inside = call.log.of(RAISES, actor=f"validate {call.number}")
        error = raised_inside[0].data["error"] if raised_inside else ArcError(step.flaw.code, "")
        unchanged = isinstance(error, ArcError) and error.code == step.flaw.code
        due = error if unchanged else ArcError(step.flaw.code, "")
        _refused(call, request, due, step.flaw.why, unchanged and bool(raised_inside))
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
        headline = f"the handler was called {len(runs)} times. It should be called exactly once."
        call.broken("dispatch", headline, runs[1] if runs else None)
    if runs[0].data["value"].value != (agent, method, handlers[agent][method]):
        headline = (
            "handle called the wrong handler. It should call the handler that is "
            f"currently registered for {quote(agent)} and {quote(method)}."
        )
        call.broken("dispatch", headline, runs[0])
    heard = runs[0].data["request"].value
    if isinstance(heard, dict):  # No trace id and None mean the same.
        heard = {"traceId": None, **heard}
    headline = "the handler should get the whole request, unchanged."
    call.same("dispatch", headline, heard, {"traceId": None, **request}, runs[0])
    if runs[0].time > call.start.time + AT_ONCE:
        headline = "handle delayed this request. It should call the handler immediately."
        call.broken("at_once", headline, runs[0])
    error = call.step.stub.raises and call.step.stub.raises.new()
    if isinstance(error, ArcError):
        _answered(call, request, error, "the handler raised an ArcError", unchanged=True)
    elif error:
        why = f"the handler raised {type(error).__name__}"
        _answered(call, request, ArcError(arc.INTERNAL_ERROR, ""), why)
    else:
        expected = arc.respond(request, result=call.step.stub.gives)
        headline = "the response should be arc.respond(request, result=the handler's result)."
        call.same("response", headline, call.end.data["value"].value, expected)


def _refused(call: Call, request: Any, due: ArcError, why: str, unchanged: bool = False) -> None:
    for run in call.did(RUNS):
        call.broken("dispatch", f"{why}, but a handler was called. No handler should run.", run)
    _answered(call, request, due, why, unchanged)


def _answered(call: Call, request: Any, due: ArcError, why: str, unchanged: bool = False) -> None:
    """With `unchanged`, the error must be exactly `due`. Otherwise, any message is accepted."""
    response = call.end.data["value"].value
    if not unchanged:
        call.leaks_nothing(response)
    should = f"{why}, so the response should have the error {code_name(due.code)}"
    error = response.get("error") if isinstance(response, dict) else None
    if not isinstance(error, dict):
        call.broken("error", f"{should}. The response has no error.")
    if error.get("code") != due.code:
        call.broken("error", f"{should}, not {code_name(error.get('code'))}.")
    call.has_text(error.get("message"))
    if not unchanged:
        due = ArcError(due.code, error["message"], due.details or error.get("details"))
    expected = arc.respond(request, error=due)
    headline = "the response should have the ArcError that was raised, unchanged."
    if not unchanged:
        headline = "the error has the wrong details."
    call.same("error", headline, error, expected["error"])
    headline = "the response should be arc.respond(request, error=...), for the decoded request."
    call.same("response", headline, response, expected)


def _why_unusable(response: Any) -> str:
    if not isinstance(response, dict):
        return "the response is not a dict"
    if not response.get("error"):
        return 'the response has no error, and its "result" is missing or is not a dict'
    return 'the response has an "error" that is not a dict with "code" and "message"'


def judge_forward(call: Call) -> None:
    stub, sends = call.step.stub, call.did(SENDS)
    call.changes_nothing()
    if call.was_cancelled():
        return
    _caught_no_ctrl_c(call)
    if not sends:
        call.returned("sent", "the request should be sent")
    if len(sends) != 1:
        headline = f"forward called `send` {len(sends)} times. It should call `send` exactly once."
        call.broken("sent", headline, sends[1] if sends else None)
    headline = 'forward should send a copy of the request in which only "requestAgent" is changed.'
    expected = call.step.request | {"requestAgent": ME}
    call.same("sent", headline, sends[0].data["value"].value, expected, sends[0])
    if stub.raises:
        why = f"send raised {stub.raises.kind.__name__}"
        return call.raised_own("reply", arc.AGENT_UNREACHABLE, why)
    unreachable = getattr(call.error, "code", None) == arc.AGENT_UNREACHABLE
    read_as = "unusable" if unreachable else "error" if call.error else "result"
    meaning = read_as if read_as in stub.means else stub.means[0]
    if meaning == "unusable":
        why = _why_unusable(stub.gives)
        call.raised_own("reply", arc.AGENT_UNREACHABLE, why)
    elif meaning == "error":
        far = stub.gives["error"]
        error = call.raised("reply", far["code"], "the response has an error")
        headline = "the ArcError should have the other server's message and details."
        passed_on = {"message": error.message, "details": error.details}
        expected = {"message": far["message"], "details": far.get("details") or {}}
        call.same("reply", headline, passed_on, expected)
    else:
        result = call.returned("reply", "the response has a result and no error")
        headline = "forward should return the response's result, unchanged."
        call.same("reply", headline, result, stub.gives["result"])


def judge_task(call: Call) -> None:
    """These rules check what the work really did, and not only the status of its job."""
    step = call.step
    if call.was_cancelled():
        return
    starts = call.log.of(STARTS, actor=f"work {call.number}")
    if step.do != CREATE or step.flaw:
        for event in [*call.did(ADDS), *starts]:
            why = step.flaw.why if step.flaw else f"this is a {step.do} request"
            call.broken("started", f"{why}, so handle_task should not start a job. It did.", event)
    job = call.start.data["arguments"][0].job
    if step.flaw:
        call.raised_own("error", step.flaw.code, step.flaw.why)
    elif step.do == CREATE:
        _created(call, starts)
    elif job is None:
        call.raised_own("error", arc.TASK_NOT_FOUND, "no job has this taskId")
    elif step.do == CANCEL:
        _cancelled(call, status(job))
    else:
        _did_not_wait(call)
        _describes(call, call.returned("described", "the job exists").job, job)


def _did_not_wait(call: Call) -> None:
    if call.end.time > call.start.time + AT_ONCE:
        call.broken("at_once", f"{call.step.do} should return immediately, but it waited.")


def _describes(call: Call, now: Any, *also_true: Any) -> None:
    def comparable(description: Any) -> Any:
        """Without "canceledAt", because each call may read that value from the real clock."""
        if status(description) != "CANCELED":
            return description
        return description | {"task": description["task"] | {"canceledAt": "a time"}}

    result = comparable(call.end.data["value"].value)
    if result not in map(comparable, also_true):
        headline = f"{call.step.do} should return job.describe(), with the job's current state."
        if status(result) and result["task"] != now["task"]:
            call.same("described", headline, result["task"], comparable(now)["task"])
        call.same("described", headline, result, comparable(now))


def _created(call: Call, starts: list[Event]) -> None:
    _did_not_wait(call)
    now = call.returned("started", "this task.create request is valid").job
    if len(added := call.did(ADDS)) != 1 or now is None:
        call.broken("started", f"task.create should add one job, but it added {len(added)}.")
    about = {key: now["task"][key] for key in ("taskId", "createdAt")}
    _describes(call, now, now | {"task": about | {"status": "SUBMITTED"}})
    if len(starts) > 1:
        call.broken("started", "the work was started twice. It should start only once.", starts[1])
    for start in starts:
        headline = "the work should get the text that arc.text_of returns, unchanged."
        call.same("started", headline, start.data["text"], call.step.text, start)


def _cancelled(call: Call, before: str | None) -> None:
    work = f"work {call.step.job}"
    told, ends = call.log.of(INTERRUPTED, actor=work), call.log.of(*STATUS_AFTER, actor=work)
    ended_just_now = ends and call.during(ends[0]) and ends[0].time == call.start.time
    if ended_just_now and call.error and not any(map(call.during, told)):
        before = STATUS_AFTER[ends[0].kind]  # Both happened at one moment. Accept either order.
    if before == "CANCELED":
        return call.raised_own("error", arc.TASK_ALREADY_CANCELED, "the job was already cancelled")
    if before in ("COMPLETED", "FAILED"):
        return call.raised_own(
            "error", arc.TASK_ALREADY_COMPLETED, f"the job had already {before.lower()}"
        )
    if call.error and not isinstance(call.error, arc.ArcError) and ends and ends[0].kind == FAILS:
        headline = (
            "task.cancel raised the work's exception. It should return job.describe() instead."
        )
        call.broken("stopped", headline)
    now = call.returned("stopped", "the job had not ended when task.cancel arrived").job
    if call.log.of(STARTS, actor=work):
        if not ends or call.place(ends[0]) > call.place(call.end):
            headline = "task.cancel returned too early. It should wait until the work has stopped."
            call.broken("stopped", headline)
        if not told and not ended_just_now:
            headline = "the work continued until it ended normally. task.cancel should cancel it."
            call.broken("stopped", headline, ends[0])
    if status(now) not in STATUS_AFTER.values():
        call.broken(
            "stopped", "task.cancel returned too early. It should wait until job.task ends."
        )
    _describes(call, now)


def judge_works(scenario: Scenario, log: Log) -> None:
    """At the end, all work that was not cancelled has run, and each job has the right status."""
    steps = dict(enumerate(scenario.steps, 1))
    for report in log.of(REPORTS):
        number = int(report.actor.split()[-1])
        call, work = Call(log, "handle_task", number, steps[number]), f"work {number}"
        cancels = [n for n, step in steps.items() if step.do == CANCEL and step.job == number]
        asked = [call.place(Call(log, "handle_task", n, steps[n]).start) for n in cancels]
        for told in log.of(INTERRUPTED, actor=work):
            if not asked or call.place(told) < min(asked):
                call.broken(
                    "stopped",
                    "this work was cancelled without a task.cancel request for its job.",
                    told,
                )
        job, ends = report.data["value"].value, log.of(*STATUS_AFTER, actor=work)
        if not ends:
            if not cancels or status(job) != "CANCELED":
                call.broken(
                    "started", "the job's work never finished. It should run to its end.", report
                )
            continue
        if status(job) != (due := STATUS_AFTER[ends[0].kind]):
            call.broken(
                "described",
                f"the work {ends[0].kind}, so the job's status should be {due}.",
                report,
            )
        if ends[0].kind == FINISHES:
            headline, said = "the job should hold the work's result.", job["task"]["messages"]
            call.same("described", headline, said, [arc.message("agent", ends[0].data["text"])])
