"""The generated scenarios of the deep stage. Each function yields its smallest scenarios first.

The scenarios combine these dimensions:

values       every kind of value in every field of a request or a response
errors       every kind of exception, and each way in which cancelled work can end
time         a cancellation at each point where the code waits
concurrency  requests that overlap, and a handler that is registered during a request
"""

import asyncio
import json
from collections.abc import Iterator
from itertools import product
from json import JSONDecodeError
from typing import Any

from harness.players.errors import KINDS, CtrlC
from katas.endpoint import arc
from katas.endpoint.arc import ArcError
from katas.endpoint.checks import scenario as make
from katas.endpoint.checks.scenario import (
    ABSENT,
    CANCEL,
    CREATE,
    FORWARD,
    INFO,
    POST,
    REGISTER,
    VALIDATE,
    Failure,
    Scenario,
    Step,
    Stub,
    request,
)


class OwnArcError(ArcError):
    """A handler's own subclass."""


class LibraryError(Exception):
    """Has a code and a message, like an ArcError, but is not an ArcError."""

    code, message, details = arc.CHAT_NOT_FOUND, make.SECRET, None


LIBRARY_CRASH, KEY_ERROR = Failure(LibraryError), Failure(KeyError)
CRASHES = [
    LIBRARY_CRASH,
    KEY_ERROR,
    *map(Failure, KINDS),
    Failure(asyncio.TimeoutError),
    Failure(RecursionError),
    Failure(RuntimeError, ()),
    Failure(JSONDecodeError, (make.SECRET, "", 0)),
]
UNKNOWN_CHAT = make.refusal(arc.CHAT_NOT_FOUND, "No such chat.", {"chatId": "c"})
REFUSALS = [
    UNKNOWN_CHAT,
    make.refusal(arc.AGENT_NOT_FOUND, "Not here.", {"agentId": "other"}),
    make.refusal(arc.INTERNAL_ERROR, "Out of paper."),
    make.refusal(0, ""),
    Failure(OwnArcError, (7, "Mine.")),
]
RESULT_THAT_LOOKS_LIKE_AN_ERROR = {"error": {"code": 1, "message": "Data"}, "result": None}
RESULTS: list[Any] = [{}, {"by": "hr"}, RESULT_THAT_LOOKS_LIKE_AN_ERROR]

TEXTS, NUMBERS, DICTS = ["", " ", "x"], [0, -7, 1.5, 10**30], [{}, {"a": None}]
VALUES: list[Any] = [ABSENT, None, True, False, [], ["x"], *TEXTS, *NUMBERS, *DICTS]
VALID: dict[str, list[Any]] = {
    "id": [*TEXTS, *NUMBERS],
    **dict.fromkeys(["method", "requestAgent", "targetAgent"], TEXTS),
    "params": DICTS,
    "traceId": [ABSENT, None, *TEXTS],
    "extra": VALUES,
}
VERSIONS: list[Any] = [None, 1.0, 1, True, ["1.0"], {}]
VERSIONS += ["", "1", "1.", "1.00", "1.0.1", "1.1", "0.9", " 1.0"]
UNUSUAL_REQUESTS = [
    request(id=0, params={"chatId": "c", "deep": {"a": [1, None]}}, extra=[], result=1, error=1),
    request(traceId=ABSENT),
    request(traceId=None, id=""),
    request(traceId="", requestAgent="", id=1.5),
    request(requestAgent="Größe", method="chat.message"),
    request(targetAgent="finance", method="chat.end"),
]


def run(*steps: Step) -> Scenario:
    return Scenario(steps)


def with_field(do: str, field: str, value: Any, **more: Any) -> Step:
    flaw = None
    if not any(type(value) is type(valid) and value == valid for valid in VALID[field]):
        flaw = make.missing(field) if value is ABSENT else make.wrong_type(field)
    return Step(do, request(**{field: value}, **more), flaw)


def in_envelope(envelope: arc.Json, step: Step) -> Step:
    own = {field: step.request[field] for field in ("method", "params")}
    return step._replace(request=envelope | own)


def caller_cancelled(step: Step, *moments: float, rounds: int = 4) -> Iterator[Step]:
    """The caller is cancelled at each moment, and in the event loop's next few iterations."""
    for seconds, later in product(moments, range(rounds)):
        yield step._replace(give_up=seconds, rounds=later)


def envelopes() -> Iterator[Scenario]:
    values: list[Any] = [None, 7, True, "arc", [], ["arc"], list(request()), [request()]]
    for value in values:
        yield run(Step(VALIDATE, value, make.NO_OBJECT))
    for empty in {}, request(arc=ABSENT):
        yield run(Step(VALIDATE, empty, make.missing("arc")))
    for version in VERSIONS:
        yield run(Step(VALIDATE, request(arc=version), make.OTHER_VERSION))
    for field, value in product(VALID, VALUES):
        yield run(step := with_field(VALIDATE, field, value))
        other = with_field(VALIDATE, field, value, arc="2.0")
        yield run(other._replace(flaw=step.flaw or make.OTHER_VERSION))


def requests() -> Iterator[Scenario]:
    answers = Stub({"by": "hr"})

    def post(stub: Stub = answers, /, **changes: Any) -> Step:
        return Step(POST, request(**changes), stub=stub)

    for result in RESULTS:
        yield run(post(Stub(result)))
    for unusual in UNUSUAL_REQUESTS:
        yield run(Step(POST, unusual))
    yield run(Step(POST, b"\xef\xbb\xbf" + json.dumps(request()).encode()))  # A byte-order mark.
    for body in b"", b"{", b"\xff\xfe", b"NaN", b"[" * 70 + b"]" * 70:
        yield run(Step(POST, body, make.NO_JSON))
    for body in b"null", b"[]", b"7", b'"hr"':
        yield run(Step(POST, body, make.NO_OBJECT))
    for field, value in product(VALID, (ABSENT, [])):
        yield run(with_field(POST, field, value))
    for agent in "hr", "legal":
        yield run(post(arc="2.0", targetAgent=agent)._replace(flaw=make.OTHER_VERSION))
    for agent, method in product(("legal", "HR", " hr", ""), ("chat.start", "fly")):
        yield run(post(targetAgent=agent, method=method))
    for method in "chat.end", "fly", "Chat.Start", "chat", "":
        yield run(post(method=method))
    for failure in *REFUSALS, *CRASHES:
        yield run(post(Stub(raises=failure)))
    for unusual in UNUSUAL_REQUESTS:  # Code that reports an error may read the envelope.
        for failure in UNKNOWN_CHAT, LIBRARY_CRASH:
            yield run(Step(POST, unusual, stub=Stub(raises=failure)))
        for field in "targetAgent", "method":
            yield run(Step(POST, unusual | {field: "other"}))
    yield run(post(Stub({}, takes=7200)))
    for step in caller_cancelled(post(), 0, 0.5, 1):
        yield run(step)
    crash, garbage = post(Stub(raises=LIBRARY_CRASH)), Step(POST, b"{", make.NO_JSON)
    other = post(Stub({"n": 2}), id="r2", traceId="t-2", targetAgent="finance")
    for first, second in product((post(), crash), (post(Stub({"n": 2})), other, garbage)):
        for after in None, 0.25:
            yield run(first, second._replace(after=after))
    for changes in {}, {"method": "chat.end"}, {"targetAgent": "late"}:
        register = Step(REGISTER, request(**changes))
        yield run(post(**changes), register, post(**changes))
        yield run(post(), register._replace(after=0.25), post(**changes)._replace(after=0.25))


def responses() -> Iterator[Stub]:
    """Responses that combine every kind of "error" with every kind of "result"."""
    gone = {"code": arc.CHAT_NOT_FOUND, "message": "Gone"}
    usable = [gone, {"code": 0, "message": ""}, gone | {"details": None}]
    usable += [gone | {"details": {"chatId": "c"}, "hint": 1}, gone | {"code": arc.INTERNAL_ERROR}]
    garbled = ["code message", ["code", "message"], True, {"code": 1}, {"message": "No code"}]
    results: list[Any] = [ABSENT, None, {}, {"by": "hr"}]
    errors: list[Any] = [ABSENT, None, {}, *usable, *garbled, gone | {"code": "-1"}]
    others = product((ABSENT, None), ("ok", [], [["a", 1]], 0, RESULT_THAT_LOOKS_LIKE_AN_ERROR))
    for error, result in *product(errors, results), *others:
        means = ["result" if isinstance(result, dict) else "unusable"]
        if error in usable:
            means = ["error"]
        elif error in garbled:
            means = ["unusable"]
        elif error and error is not ABSENT:  # The code's type need not be checked.
            means = ["error", "unusable"]
        parts = {"result": result, "error": error}
        response = {key: value for key, value in parts.items() if value is not ABSENT}
        yield Stub(response, means=tuple(means))
    broken: list[Any] = [None, 7, "<html>error result", ["error", "result"], [{"result": {}}]]
    yield from (Stub(response, means=("unusable",)) for response in broken)


def forwards() -> Iterator[Scenario]:
    plain = Step(FORWARD, request(), stub=Stub({"result": {"by": "hr"}, "error": None}))
    for unusual in UNUSUAL_REQUESTS:
        yield run(plain._replace(request=unusual))
    for stub in responses():
        yield run(plain._replace(stub=stub))
    for failure in *CRASHES, make.refusal(arc.CHAT_NOT_FOUND, make.SECRET):
        yield run(plain._replace(stub=Stub(raises=failure)))
    yield run(plain._replace(stub=Stub(raises=LIBRARY_CRASH, before_await=True)))
    refused = Stub({"error": {"code": arc.CHAT_NOT_FOUND, "message": "Gone"}}, means=("error",))
    faults = refused, Stub(raises=LIBRARY_CRASH), Stub(None, means=("unusable",))
    for unusual, stub in product(UNUSUAL_REQUESTS, faults):
        yield run(Step(FORWARD, unusual, stub=stub))
    yield run(plain._replace(stub=plain.stub._replace(takes=7200)))
    for step in caller_cancelled(plain, 0, 0.5, 1):
        yield run(step)
    for after in None, 0.25:
        yield run(plain, plain._replace(stub=Stub({"result": {"n": 2}}), after=after))


def tasks() -> Iterator[Scenario]:
    work = Stub(takes=10)
    create = make.create("audit", work)
    info, cancel = make.about_task(INFO, job=1), make.about_task(CANCEL, job=1)
    early_cancel = cancel._replace(after=1)
    for text in "audit", " Audit Q3 ", "", " ":
        yield run(make.create(text, work))
    parts = {"parts": [{"type": "TextPart", "content": text} for text in ("one", "two")]}
    both = request(method=CREATE, params={"initialMessage": parts, "taskId": "mine"})
    yield run(Step(CREATE, both, stub=work, text="one\ntwo"))
    yield run(create, info._replace(request=both | {"method": INFO}))
    bad: list[Any] = [{}, {"initialMessage": "audit"}, {"message": parts}]
    for params in bad:
        yield run(Step(CREATE, request(method=CREATE, params=params), make.NO_TEXT))
    bad = [{}, {"taskId": "other"}, {"taskId": []}]
    for method, params in product((INFO, CANCEL), bad):
        yield run(create, Step(method, request(method=method, params=params)))
    for failure, after in product((None, KEY_ERROR, UNKNOWN_CHAT), (0, 1, 10, 11)):
        created = create._replace(stub=work._replace(raises=failure))
        yield run(created, info._replace(after=after))
        yield run(created, cancel._replace(after=after), cancel, info)
    yield run(create._replace(stub=Stub(takes=7200)), info._replace(after=7000))
    for then, seconds in product(("stops", "fails", "finishes"), (0, 2)):
        created = create._replace(stub=work._replace(clean_up=seconds, then=then))
        yield run(created, early_cancel, cancel, info)
        for step in caller_cancelled(early_cancel, *sorted({0, seconds})):
            yield run(created, step)
        for concurrent, after in product((info, cancel), (0, 1) if seconds else (0,)):
            yield run(created, early_cancel, concurrent._replace(after=after))
        if seconds:
            yield run(created, early_cancel._replace(give_up=1), info, cancel)
    for failure in UNKNOWN_CHAT, Failure(asyncio.TimeoutError):
        yield run(create._replace(stub=Stub(raises=failure, takes=10, then="fails")), early_cancel)
    for unusual in UNUSUAL_REQUESTS:
        yield run(*(in_envelope(unusual, step) for step in (create, early_cancel, cancel, info)))
    for job, other_job in (1, 2), (2, 1):
        steps = early_cancel._replace(job=job), info._replace(job=other_job), info._replace(job=job)
        yield run(create, create, *steps)
    yield run(create._replace(stub=work._replace(clean_up=400)), early_cancel)


def ctrl_c() -> Iterator[Scenario]:
    """The user presses Ctrl-C during a call. Correct code ends with KeyboardInterrupt."""
    for do in POST, FORWARD:
        yield run(Step(do, request(), stub=Stub(raises=Failure(CtrlC, ()))))


def random_requests(st: Any) -> Any:
    """A Hypothesis strategy that changes several fields. Sampling from a list keeps it fast."""

    def built(changes: list[tuple[str, Any]], failure: Failure | None) -> Scenario:
        fields = dict(changes)
        flaws = [with_field(POST, field, value).flaw for field, value in fields.items()]
        flaw = next(filter(None, flaws), None)
        return run(Step(POST, request(**fields), flaw, Stub({}, failure)))

    changes = st.lists(st.sampled_from(list(product(VALID, VALUES))), max_size=3)
    return st.builds(built, changes, st.sampled_from([None, *REFUSALS]))
