"""Reads a scenario file of the endpoint kata. scenarios/README.md has the format."""

import json
from collections.abc import Mapping
from typing import Any

from harness.fields import Table
from harness.players import errors
from katas.endpoint import arc
from katas.endpoint.checks import scenario as make
from katas.endpoint.checks.scenario import (
    CANCEL,
    FORWARD,
    INFO,
    POST,
    Failure,
    Scenario,
    Step,
    Stub,
)

KEYS = ("steps", "agents")
MAX_STEPS = 100
MAX_CLEAN_UP = 600
FIELDS = tuple(make.request())

FLAWS = ("missing", "wrong_type", "version")
OUTCOMES = ("reply", "error", "garbage")
STEP_KEYS = {
    "post": ("method", "seconds", *FLAWS, "reply", "error"),
    "body": (),
    "forward": ("method", "seconds", *OUTCOMES),
    "create": ("seconds", "error", "clean_up", "then"),
    "info": (),
    "cancel": (),
}
CODES = {name: code for code, name in arc.NAMES.items()}
TIMING = ("after", "give_up")


def read(file: Table) -> Scenario:
    listed = file.table("agents")
    agents = {name: tuple(listed.texts(name)) for name in listed} or make.AGENTS
    keys = [*STEP_KEYS, *TIMING, *dict.fromkeys(key for own in STEP_KEYS.values() for key in own)]
    steps: list[Step] = []
    created: dict[str, int] = {}
    for number, table in enumerate(file.tables("steps", keys, "step", maximum=MAX_STEPS), 1):
        do = table.kind(STEP_KEYS, TIMING)
        subject = table.get(do, str)
        if do == "post":
            step = _post(table, subject, agents)
        elif do == "body":
            step = _body(table, subject)
        elif do == "forward":
            step = _forward(table, subject)
        elif do == "create":
            step, created[subject] = make.create(subject, _work(table)), number
        else:
            table.warn_if_near(do, subject, created)
            step = make.about_task(INFO if do == "info" else CANCEL, created.get(subject, 0))
        after, give_up = (table.number(key) if key in table else None for key in TIMING)
        steps.append(step._replace(after=after, give_up=give_up))
    if not steps:
        raise file.fault("steps", "add at least one step")
    return Scenario(tuple(steps), agents)


def _post(table: Table, agent: str, agents: Mapping[str, tuple[str, ...]]) -> Step:
    method = table.get("method", str, "chat.start")
    table.warn_if_near("post", agent, agents)
    table.warn_if_near("method", method, agents.get(agent, ()))
    request, flaw = make.request(targetAgent=agent, method=method), None
    match table.one_of(FLAWS, required=False):
        case "missing":
            field = table.choice("missing", FIELDS)
            del request[field]
            flaw = None if field == "traceId" else make.missing(field)
        case "wrong_type":
            request[field := table.choice("wrong_type", FIELDS)] = True
            flaw = make.OTHER_VERSION if field == "arc" else make.wrong_type(field)
        case "version":
            request["arc"] = table.get("version", str)
            flaw = None if request["arc"] == "1.0" else make.OTHER_VERSION
    table.one_of(OUTCOMES, required=False)
    return Step(POST, request, flaw, Stub(_result(table), _failure(table), _seconds(table, 1)))


def _body(table: Table, text: str) -> Step:
    try:
        value = arc.decode(text.encode())
    except arc.ArcError:
        return Step(POST, text.encode(), make.NO_JSON)
    if isinstance(value, dict):
        raise table.fault("body", 'this text is a JSON object. To send an object, use "post"')
    return Step(POST, text.encode(), make.NO_OBJECT)


def _forward(table: Table, agent: str) -> Step:
    request = make.request(targetAgent=agent, method=table.get("method", str, "chat.start"))
    stub = Stub({"result": _result(table), "error": None}, _failure(table), _seconds(table, 1))
    if table.one_of(OUTCOMES, required=False) == "garbage":
        stub = stub._replace(gives=table.get("garbage", str), means=("unusable",))
    elif stub.raises and stub.raises.kind is arc.ArcError:
        error = dict(zip(("code", "message"), stub.raises.arguments, strict=False))
        stub = stub._replace(gives={"result": None, "error": error}, raises=None, means=("error",))
    return Step(FORWARD, request, stub=stub)


def _seconds(table: Table, default: float) -> float:
    return table.number("seconds", default)


def _work(table: Table) -> Stub:
    return Stub(
        raises=_failure(table),
        takes=_seconds(table, 60),
        clean_up=table.number("clean_up", 0, maximum=MAX_CLEAN_UP),
        then=table.choice("then", ("stops", "fails", "finishes"), "stops"),
    )


def _result(table: Table) -> dict[str, Any]:
    is_text = isinstance(table.raw("reply", {}), str)
    result = {"text": table.raw("reply")} if is_text else table.get("reply", dict, {})
    try:
        arc.decode(json.dumps(result).encode())
    except (TypeError, arc.ArcError):
        cause = (
            "this must be valid as JSON. It can't contain dates, nan or inf, "
            f"and can't be nested more than {arc.MAX_DEPTH} levels deep"
        )
        raise table.fault("reply", cause) from None
    return result


def _failure(table: Table) -> Failure | None:
    """One of ARC's errors, or a crash whose text has a secret in it."""
    error = errors.read(table, "RuntimeError", [*CODES, *errors.COMMON])
    if error is None:
        return None
    if error.kind in CODES:
        return make.refusal(CODES[error.kind], error.text or "The agent refuses.")
    text = f"{error.text or 'it failed'} (password {make.SECRET})"
    return Failure(errors.COMMON[error.kind], (text,))
