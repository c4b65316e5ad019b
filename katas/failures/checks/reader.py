"""Reads a scenario file of the failures kata. scenarios/README.md has the format."""

from harness.fields import Table
from harness.players import errors
from katas.failures.checks.scenario import (
    ERRORS,
    TEXT,
    Breaker,
    Call,
    Retry,
    Scenario,
    Specialist,
    Step,
    Timeout,
    Validated,
    Wrapper,
)

# With these limits, a correct solution never records more events than the log allows.
MAX_CALLS, MAX_SPECIALISTS, MAX_ATTEMPTS, MAX_STEPS, MAX_SECONDS = 50, 5, 10, 50, 3_600

KEYS = ("calls", "specialists", "fallback")
CALL_KEYS = ("at", "text", "cancel_at")
STEP_KEYS = ("seconds", "reply", "confidence", "error", "effect", "stops_in", "times")
SPECIALIST_KEYS = (
    *("script", "timeout", "attempts", "safe_to_repeat"),
    *("threshold", "cool_down", "least_confidence"),
)


def read(file: Table) -> Scenario:
    listed = file.table("specialists")
    if not 1 <= len(listed.data) <= MAX_SPECIALISTS:
        raise listed.fault(
            "", f"write 1 to {MAX_SPECIALISTS} tables of the form [specialists.NAME]"
        )
    specialists = tuple(_specialist(name, listed.table(name, SPECIALIST_KEYS)) for name in listed)
    fallback = file.get("fallback", bool, len(specialists) > 1)
    if len(specialists) > 1 and not fallback:
        raise file.fault("fallback", "this can't be false when there are several specialists")
    if not (fallback or specialists[0].wrappers):
        cause = (
            "this specialist uses none of the learner's code. Add timeout, attempts or threshold "
            "to its table, or set fallback = true at the top of the file"
        )
        raise listed.fault(specialists[0].name, cause)
    calls = tuple(map(_call, file.tables("calls", CALL_KEYS, "call", maximum=MAX_CALLS)))
    if not calls:
        raise file.fault("calls", "give at least one call")
    return Scenario(specialists, calls, fallback)


def _call(table: Table) -> Call:
    at = table.seconds("at", 0)
    cancel_at = table.seconds("cancel_at", 0) if "cancel_at" in table else None
    if cancel_at is not None and cancel_at < at:
        raise table.fault("cancel_at", f"this time is too early: the call starts at {at:g} s")
    return Call(at, table.get("text", str, TEXT), cancel_at)


def _specialist(name: str, table: Table) -> Specialist:
    table.needs("safe_to_repeat", "attempts")
    table.needs("cool_down", "threshold")
    wrappers: list[Wrapper] = []
    if "timeout" in table:
        wrappers.append(Timeout(table.seconds("timeout", 0, MAX_SECONDS)))
    if "attempts" in table:
        attempts = table.whole("attempts", minimum=1, maximum=MAX_ATTEMPTS)
        wrappers.append(Retry(attempts, table.get("safe_to_repeat", bool, False)))
    if "threshold" in table:
        threshold = table.whole("threshold", minimum=1, maximum=MAX_CALLS)
        wrappers.append(Breaker(threshold, table.seconds("cool_down", 30, MAX_SECONDS)))
    if "least_confidence" in table:
        wrappers.append(Validated(table.number("least_confidence", maximum=1)))
    script: list[Step] = []
    for step in table.tables("script", STEP_KEYS, "step", maximum=MAX_STEPS):
        script += [_step(step)] * step.whole("times", 1, minimum=1, maximum=MAX_CALLS)
    if not script:
        raise table.fault("script", "give at least one step")
    return Specialist(name, tuple(script), tuple(wrappers))


def _step(table: Table) -> Step:
    table.one_of(("reply", "error"))
    error = errors.read(table, "Down", ERRORS)
    table.needs("confidence", "reply")
    confidence = table.number("confidence", 0.9, maximum=1)
    return Step(
        table.seconds("seconds", 1, MAX_SECONDS),
        error.kind if error else "",
        {"text": table.get("reply", str, ""), "confidence": confidence},
        table.get("effect", str, ""),
        table.seconds("stops_in", 0, MAX_SECONDS),
        message=(error and error.text) or "",
    )
