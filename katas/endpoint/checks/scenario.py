"""A scenario of the endpoint kata. Each step also holds the error that it should get, if any."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from katas.endpoint import arc
from katas.endpoint.arc import ArcError, Json

VALIDATE, POST, REGISTER, FORWARD = "validate", "post", "register", "forward"
CREATE, INFO, CANCEL = "task.create", "task.info", "task.cancel"

ME = "supervisor"  # The argument `me` of `forward`.
SECRET = "hunter2"  # Every unexpected exception's text has this in it.
ABSENT: Any = object()
AGENTS = {"hr": ("chat.start", "chat.message"), "finance": ("chat.start", "chat.end")}


class Flaw(NamedTuple):
    """What is wrong with a request, and the error code that the request should get."""

    code: int
    why: str


class Failure(NamedTuple):
    """An exception to raise. Each run gets a new exception object."""

    kind: type[BaseException]
    arguments: tuple[Any, ...] = (f"{SECRET} was refused: password={SECRET}",)

    def new(self) -> BaseException:
        error = self.kind(*self.arguments)
        error.__cause__ = OSError(SECRET)  # The caller must not see even an ArcError's cause.
        return error


class Stub(NamedTuple):
    """What a step's handler, `send` or work does."""

    gives: Any = None  # A handler's result, or the response that `send` gives.
    raises: Failure | None = None
    takes: float = 1
    before_await: bool = False  # `send` is a plain function, and raises when it is called.
    means: tuple[str, ...] = ("result",)  # The accepted readings: result, error or unusable.
    clean_up: float = 0  # The seconds that cancelled work needs for its clean-up.
    then: str = "stops"  # How the work ends after its clean-up: stops, fails or finishes.


class Step(NamedTuple):
    do: str
    request: Any  # For a POST, it may be the body's bytes.
    flaw: Flaw | None = None
    stub: Stub = Stub({})
    text: str = ""  # The text that a task.create holds.
    job: int = 0  # The number of the step that created the job that this request is about.
    # The seconds after the previous step began. If None, the step waits for all earlier steps.
    after: float | None = None
    give_up: float | None = None  # The caller is cancelled after this many seconds.
    rounds: int = 0  # The cancellation is delayed by this many iterations of the event loop.


class Scenario(NamedTuple):
    steps: tuple[Step, ...]
    agents: Mapping[str, tuple[str, ...]] = AGENTS


def request(**changes: Any) -> Json:
    """A valid request, with some fields changed or ABSENT."""
    fields = {"arc": "1.0", "id": "r1", "method": "chat.start", "requestAgent": "web"}
    changed = {**fields, "targetAgent": "hr", "params": {}, "traceId": "t-1", **changes}
    return {key: value for key, value in changed.items() if value is not ABSENT}


def missing(field: str) -> Flaw:
    return Flaw(arc.INVALID_REQUEST, f'"{field}" is missing')


def wrong_type(field: str) -> Flaw:
    return Flaw(arc.INVALID_REQUEST, f'"{field}" has the wrong type')


NO_OBJECT = Flaw(arc.INVALID_REQUEST, "the request is not a dict")
NO_JSON = Flaw(arc.PARSE_ERROR, "the body is not valid JSON")
OTHER_VERSION = Flaw(arc.WRONG_VERSION, '"arc" is not the string "1.0"')
NO_TEXT = Flaw(arc.INVALID_PARAMS, "the request has no message with a text")


def refusal(code: int, message: str, details: Json | None = None) -> Failure:
    return Failure(ArcError, (code, message, details))


def create(text: str, work: Stub) -> Step:
    params = {"initialMessage": arc.message("user", text)}
    flaw = None if text.strip() else NO_TEXT
    return Step(CREATE, request(method=CREATE, params=params), flaw, work, text)


def about_task(method: str, job: int) -> Step:
    """If the step numbered `job` created a task, the player puts that task's id in."""
    return Step(method, request(method=method, params={"taskId": "no-such-task"}), job=job)


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs to show. Requests and responses are shown in the timeline."""
    if any(step.do == POST for step in scenario.steps):
        return {"agents": {name: list(methods) for name, methods in scenario.agents.items()}}
    return {}
