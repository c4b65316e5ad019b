"""Reads a scenario file of the sessions kata. scenarios/README.md describes the format."""

from harness.fields import Table
from katas.sessions.checks.scenario import METHODS, STORED, TEAM, Says, Scenario, Step

KEYS = ("steps", "specialists", "max_hops")
MOST_STEPS = 100
MOST_HOPS = 20
STEP_KEYS = {
    "start": ("route", "replies"),
    "message": ("route", "replies"),
    "end": (),
    STORED: ("ended",),
}


def read(file: Table) -> Scenario:
    team = tuple(dict.fromkeys(file.texts("specialists", TEAM, most=100)))
    if not team:
        raise file.fault("specialists", "name at least one")
    keys = (*STEP_KEYS, "chat", "after", "route", "replies", "ended")
    steps: list[Step] = []
    for table in file.tables("steps", keys, "step", most=MOST_STEPS):
        steps.append(step := _step(table, team))
        if step.do in ("message", "end"):
            opened = {one.chat for one in steps if one.do in ("start", STORED)}
            table.warn_if_near("chat", step.chat, opened)
    if not any(step.do in METHODS for step in steps):
        raise file.fault("steps", "add a step with start, message or end")
    return Scenario(tuple(steps), file.whole("max_hops", 3, most=MOST_HOPS), team)


def _step(table: Table, team: tuple[str, ...]) -> Step:
    verbs = [verb for verb in STEP_KEYS if verb in table]
    if len(verbs) != 1:
        raise table.fault("", f"needs exactly one of {', '.join(STEP_KEYS)}")
    do = verbs[0]
    for key in table:
        if key not in (do, "chat", "after", *STEP_KEYS[do]):
            raise table.fault(key, f'has no meaning beside "{do}"')
    after = table.number("after") if "after" in table else None
    step = Step(do, chat=table.get("chat", str, "chat-1"), after=after)
    if do == "end":
        if not table.get("end", bool):
            raise table.fault("end", "should be true. To keep the chat open, leave the step out")
        return step
    if do == STORED:
        name = _specialist(table, STORED, team)
        return step._replace(route=name, own_id=f"{name}#0", ended=table.get("ended", bool, False))
    keys = ("text", "hand_off", "reason", "fails", "takes")
    replies = table.tables("replies", keys, "reply", (), most=MOST_HOPS + 1)
    return step._replace(
        text=table.get(do, str),
        route=_specialist(table, "route", team),
        replies=tuple(_says(reply, team) for reply in replies),
    )


def _specialist(table: Table, key: str, team: tuple[str, ...]) -> str:
    name = table.get(key, str, team[0])
    return name if name in team else table.option(key, name, team)


def _says(table: Table, team: tuple[str, ...]) -> Says:
    hand_off = None
    if "hand_off" in table or "reason" in table:
        hand_off = table.get("hand_off", str), table.get("reason", str)
        table.warn_if_near("hand_off", hand_off[0], team)
    fails = table.get("fails", bool, False)
    if fails and (hand_off or "text" in table):
        raise table.fault("fails", "a specialist that fails gives no text and no hand-off")
    text = table.get("text", str) if "text" in table else None
    return Says(hand_off, ConnectionError if fails else None, text, table.number("takes", 1))
