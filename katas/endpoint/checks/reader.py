"""Reads a scenario file of the endpoint kata. See docs/scenarios.md."""

import json
from collections.abc import Mapping
from typing import Any

from harness.fields import Table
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
MOST_STEPS = 100
MOST_CLEAN_UP = 600
FIELDS = tuple(make.request())

FLAWS = ("missing", "wrong_type", "version")
OUTCOMES = ("result", "error", "crashes", "garbage")
STEP_KEYS = {
    "post": ("method", "takes", *FLAWS, "result", "error", "crashes"),
    "body": (),
    "forward": ("method", "takes", *OUTCOMES),
    "create": ("takes", "crashes", "clean_up", "then"),
    "info": (),
    "cancel": (),
}
TIMING = ("after", "give_up")


def read(file: Table) -> Scenario:
    listed = file.table("agents")
    agents = {name: tuple(listed.texts(name)) for name in listed} or make.AGENTS
    keys = [*STEP_KEYS, *TIMING, *dict.fromkeys(key for own in STEP_KEYS.values() for key in own)]
    steps: list[Step] = []
    created: dict[str, int] = {}
    for number, table in enumerate(file.tables("steps", keys, "step", most=MOST_STEPS), 1):
        do = _one_of(table, tuple(STEP_KEYS))
        if do is None:
            raise table.fault("", f"needs one of {', '.join(STEP_KEYS)}")
        for key in table:
            if key not in (do, *TIMING, *STEP_KEYS[do]):
                raise table.fault(key, f'has no meaning beside "{do}"')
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
        raise file.fault("steps", "add at least one")
    return Scenario(tuple(steps), agents)


def _one_of(table: Table, keys: tuple[str, ...]) -> str | None:
    found = [key for key in keys if key in table]
    if len(found) > 1:
        raise table.fault("", f'has both "{found[0]}" and "{found[1]}". Keep one')
    return found[0] if found else None


def _post(table: Table, agent: str, agents: Mapping[str, tuple[str, ...]]) -> Step:
    method = table.get("method", str, "chat.start")
    table.warn_if_near("post", agent, agents)
    table.warn_if_near("method", method, agents.get(agent, ()))
    request, flaw = make.request(targetAgent=agent, method=method), None
    match _one_of(table, FLAWS):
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
    raises = _crash(table)
    if _one_of(table, OUTCOMES) == "error":
        raises = make.refusal(_error_code(table), "The agent refuses.")
    return Step(POST, request, flaw, Stub(_result(table), raises, table.number("takes", 1)))


def _body(table: Table, text: str) -> Step:
    try:
        value = arc.decode(text.encode())
    except arc.ArcError:
        return Step(POST, text.encode(), make.NO_JSON)
    if isinstance(value, dict):
        raise table.fault("body", 'is a JSON object. For a request, use "post"')
    return Step(POST, text.encode(), make.NO_OBJECT)


def _forward(table: Table, agent: str) -> Step:
    request = make.request(targetAgent=agent, method=table.get("method", str, "chat.start"))
    stub = Stub({"result": _result(table), "error": None}, _crash(table), table.number("takes", 1))
    match _one_of(table, OUTCOMES):
        case "error":
            error = {"code": _error_code(table), "message": "The agent refuses."}
            stub = stub._replace(gives={"result": None, "error": error}, means=("error",))
        case "garbage":
            stub = stub._replace(gives=table.get("garbage", str), means=("unusable",))
    return Step(FORWARD, request, stub=stub)


def _work(table: Table) -> Stub:
    return Stub(
        raises=_crash(table),
        takes=table.number("takes", 60),
        clean_up=table.number("clean_up", 0, most=MOST_CLEAN_UP),
        then=table.choice("then", ("stops", "fails", "finishes"), "stops"),
    )


def _result(table: Table) -> dict[str, Any]:
    result = table.get("result", dict, {})
    try:
        arc.decode(json.dumps(result).encode())
    except (TypeError, arc.ArcError):
        cause = f"must fit in JSON: no dates, no nan or inf, at most {arc.DEEPEST} levels"
        raise table.fault("result", cause) from None
    return result


def _error_code(table: Table) -> int:
    codes = {name: code for code, name in arc.NAMES.items()}
    return codes[table.choice("error", tuple(codes))]


def _crash(table: Table) -> Failure | None:
    if "crashes" not in table:
        return None
    return Failure(RuntimeError, (f"{table.get('crashes', str)} (password {make.SECRET})",))
