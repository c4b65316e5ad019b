"""The rules for `handle_task`. They go by what the work did, not only by what its job says."""

from typing import Any

from harness.events import Event, Log
from katas.endpoint import arc
from katas.endpoint.checks.calls import AT_ONCE, Call
from katas.endpoint.checks.player import ADDS, FAILS, FINISHES, INTERRUPTED, REPORTS, STARTS, STOPS
from katas.endpoint.checks.scenario import CANCEL, CREATE, Scenario
from katas.endpoint.checks.shown import status

STATUS_AFTER = {FINISHES: "COMPLETED", FAILS: "FAILED", STOPS: "CANCELED"}


def judge_call(call: Call) -> None:
    step = call.step
    if call.was_cancelled():
        return
    starts = call.log.of(STARTS, actor=f"work {call.number}")
    if step.do != CREATE or step.flaw:
        for event in [*call.did(ADDS), *starts]:
            why = step.flaw.why if step.flaw else f"this is a {step.do}"
            call.broken("started", f"{why}, so nothing should be started.", event)
    job = call.start.data["arguments"][0].job
    if step.flaw:
        call.raised_own("error", step.flaw.code, step.flaw.why)
    elif step.do == CREATE:
        _created(call, starts)
    elif job is None:
        call.raised_own("error", arc.TASK_NOT_FOUND, "there is no such task")
    elif step.do == CANCEL:
        _cancelled(call, status(job))
    else:
        _did_not_wait(call)
        _describes(call, call.returned("described", "the task exists").job, job)


def _did_not_wait(call: Call) -> None:
    if call.end.time > call.start.time + AT_ONCE:
        call.broken("at_once", f"{call.step.do} should return at once, but it waited.")


def _describes(call: Call, now: Any, *also_true: Any) -> None:
    def comparable(description: Any) -> Any:
        """Without "canceledAt", which may be read off the real clock at each call."""
        if status(description) != "CANCELED":
            return description
        return description | {"task": description["task"] | {"canceledAt": "a time"}}

    result = comparable(call.end.data["value"].value)
    if result not in map(comparable, also_true):
        headline = f"{call.step.do} should return job.describe(), for the job as it is by then."
        if status(result) and result["task"] != now["task"]:
            call.same("described", headline, result["task"], comparable(now)["task"])
        call.same("described", headline, result, comparable(now))


def _created(call: Call, starts: list[Event]) -> None:
    _did_not_wait(call)
    now = call.returned("started", "this task.create is valid").job
    if len(added := call.did(ADDS)) != 1 or now is None:
        call.broken("started", f"task.create should add one job, but it added {len(added)}.")
    about = {key: now["task"][key] for key in ("taskId", "createdAt")}
    _describes(call, now, now | {"task": about | {"status": "SUBMITTED"}})
    if len(starts) > 1:
        call.broken("started", "the work was started more than once.", starts[1])
    for start in starts:
        headline = "the work should get the message's text, as arc.text_of gives it."
        call.same("started", headline, start.data["text"], call.step.text, start)


def _cancelled(call: Call, before: str | None) -> None:
    work = f"work {call.step.job}"
    told, ends = call.log.of(INTERRUPTED, actor=work), call.log.of(*STATUS_AFTER, actor=work)
    ended_just_now = ends and call.during(ends[0]) and ends[0].time == call.start.time
    if ended_just_now and call.error and not any(map(call.during, told)):
        before = STATUS_AFTER[ends[0].kind]  # It is a tie, so either order is true.
    if before == "CANCELED":
        return call.raised_own("error", arc.TASK_ALREADY_CANCELED, "the job was cancelled before")
    if before in ("COMPLETED", "FAILED"):
        return call.raised_own("error", arc.TASK_ALREADY_COMPLETED, f"the job had {before.lower()}")
    if call.error and not isinstance(call.error, arc.ArcError) and ends and ends[0].kind == FAILS:
        headline = (
            "the work's own exception came out of task.cancel, which should describe the job."
        )
        call.broken("stopped", headline)
    now = call.returned("stopped", "the job had not ended when task.cancel came").job
    if call.log.of(STARTS, actor=work):
        if not ends or call.place(ends[0]) > call.place(call.end):
            call.broken("stopped", "task.cancel returned, but the work had not stopped yet.")
        if not told and not ended_just_now:
            call.broken("stopped", "the work was never cancelled. It ran to its end.", ends[0])
    if status(now) not in STATUS_AFTER.values():
        call.broken("stopped", "task.cancel returned, but the job's task had not ended yet.")
    _describes(call, now)


def judge_works(scenario: Scenario, log: Log) -> None:
    """In the end, each work has run unless it was cancelled, and its job tells the truth."""
    steps = dict(enumerate(scenario.steps, 1))
    for report in log.of(REPORTS):
        number = int(report.actor.split()[-1])
        call, work = Call(log, "handle_task", number, steps[number]), f"work {number}"
        cancels = [n for n, step in steps.items() if step.do == CANCEL and step.job == number]
        asked = [call.place(Call(log, "handle_task", n, steps[n]).start) for n in cancels]
        for told in log.of(INTERRUPTED, actor=work):
            if not asked or call.place(told) < min(asked):
                call.broken(
                    "stopped", "this work was cancelled, but no task.cancel named it.", told
                )
        job, ends = report.data["value"].value, log.of(*STATUS_AFTER, actor=work)
        if not ends:
            if not cancels or status(job) != "CANCELED":
                call.broken("started", "the job's work never ran to its end.", report)
            continue
        if status(job) != (due := STATUS_AFTER[ends[0].kind]):
            call.broken(
                "described", f"the work {ends[0].kind}, so its job should be {due}.", report
            )
        if ends[0].kind == FINISHES:
            headline, said = "the job should hold the work's result.", job["task"]["messages"]
            call.same("described", headline, said, [arc.message("agent", ends[0].data["text"])])
