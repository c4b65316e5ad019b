"""Reads a scenario file of the sessions kata. scenarios/README.md has the format."""

from harness.fields import Table
from harness.players import errors
from katas.sessions.checks.scenario import METHODS, STORED, TEAM, Says, Scenario, Step

KEYS = ("steps", "specialists", "max_hops")
MAX_STEPS = 100
MAX_HOPS = 20
STEP_KEYS = {
    "start": ("route", "replies"),
    "message": ("route", "replies"),
    "end": (),
    STORED: ("ended",),
}


def read(file: Table) -> Scenario:
    listed = file.cast("specialists", maximum=100)
    team = tuple(listed) if "specialists" in file else TEAM
    if any(len(texts) > 1 for texts in listed.values()):
        cause = 'give each specialist only one reply. For other replies, use "replies" in a step'
        raise file.fault("specialists", cause)
    if not team:
        raise file.fault("specialists", "name at least one specialist")
    keys = (*STEP_KEYS, "chat", "after", "route", "replies", "ended")
    steps: list[Step] = []
    for table in file.tables("steps", keys, "step", maximum=MAX_STEPS):
        steps.append(step := _step(table, team))
        if step.do in ("message", "end"):
            opened = {one.chat for one in steps if one.do in ("start", STORED)}
            table.warn_if_near("chat", step.chat, opened)
    if not any(step.do in METHODS for step in steps):
        raise file.fault("steps", "add at least one step that has the key start, message or end")
    usual = {name: texts[0] for name, texts in listed.items() if texts}
    return Scenario(tuple(steps), file.whole("max_hops", 3, maximum=MAX_HOPS), team, usual)


def _step(table: Table, team: tuple[str, ...]) -> Step:
    do = table.kind(STEP_KEYS, ("chat", "after"))
    after = table.number("after") if "after" in table else None
    step = Step(do, chat=table.get("chat", str, "chat-1"), after=after)
    if do == "end":
        if not table.get("end", bool):
            raise table.fault("end", "should be true. To keep the chat open, remove this step")
        return step
    if do == STORED:
        name = _specialist(table, STORED, team)
        return step._replace(route=name, own_id=f"{name}#0", ended=table.get("ended", bool, False))
    keys = ("reply", "hand_off", "reason", "error", "seconds")
    replies = table.tables("replies", keys, "reply", (), maximum=MAX_HOPS + 1)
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
    seconds = table.number("seconds", 1)
    if error := errors.read(table, "ConnectionError"):
        if hand_off or "reply" in table:
            cause = 'a specialist that fails can\'t also have "reply" or "hand_off"'
            raise table.fault("error", cause)
        return Says(None, errors.COMMON[error.kind], error.text, seconds)
    return Says(hand_off, None, table.get("reply", str) if "reply" in table else None, seconds)
