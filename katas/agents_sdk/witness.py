"""How the checks see that the SDK, and not a loop of your own, did the work."""

from collections.abc import Callable
from importlib import import_module, metadata
from types import SimpleNamespace
from typing import Any, NoReturn
from unittest import SkipTest
from unittest.mock import patch

from harness.failure import CheckFailed

TESTED = "0.28."


def require_sdk() -> None:
    try:
        installed = metadata.version("openai-agents")
    except metadata.PackageNotFoundError:
        installed = ""
    if not installed.startswith(TESTED):
        raise SkipTest(f'this kata needs: pip install "openai-agents=={TESTED}*"')
    # Loading the SDK takes seconds, which must not look like a hang in the learner's file.
    import_module("katas.agents_sdk.bridge")


def _bypassed(todo: int, headline: str) -> NoReturn:
    raise CheckFailed(todo, "the SDK does the work", headline)


class Witness:
    """Stands between the learner's code and the model, the approver and the SDK's runner."""

    def __init__(self, model: Any, approve: Callable[[Any], bool]) -> None:
        self.model = model
        self.approver = approve
        self.limits: list[object] = []  # The max_turns of each start of the SDK.
        self.running = False
        self.turns_outside = 0
        self.interruptions = 0
        self.questions = 0

    def next_step(self, history: list[str]) -> Any:
        self.turns_outside += not self.running
        return self.model.next_step(history)

    def approve(self, step: Any) -> bool:
        self.questions += 1
        return self.approver(step)

    def watching(self) -> Any:
        runner = import_module("agents.run").AgentRunner
        real = runner.run

        async def run(*arguments: Any, **options: Any) -> Any:
            self.limits.append(options.get("max_turns"))
            self.running = True
            try:
                result = await real(*arguments, **options)
            finally:
                self.running = False
            self.interruptions += len(result.interruptions)
            return result

        return patch.object(runner, "run", run)

    def judge(self, run: Any, max_turns: int) -> None:
        if self.turns_outside:
            _bypassed(1, "your code asked the model itself. Leave that to the SDK's Runner.")
        if len(self.limits) > 1 + self.interruptions:
            _bypassed(1, "the SDK was started again with no interruption. Let it run the loop.")
        if self.questions > self.interruptions:
            _bypassed(3, "approve() was asked with no interruption from the SDK to answer.")
        stopped = getattr(run, "status", None) == "budget_exhausted"
        if stopped and self.limits[:1] not in ([], [max_turns]):
            _bypassed(2, f"the budget is {max_turns}, but the SDK's limit was {self.limits[0]}.")


def witnessed(code: Any) -> Any:
    """The learner's code with kata 1's interface, failing when it goes round the SDK."""
    supervise = code.run_supervisor

    def run_supervisor(
        task: str, model: Any, specialists: Any, actions: Any, approve: Any, **options: int
    ) -> Any:
        witness = Witness(model, approve)
        with witness.watching():
            run = supervise(task, witness, specialists, actions, witness.approve, **options)
        witness.judge(run, options.get("max_turns", 6))
        return run

    return SimpleNamespace(Step=code.Step, Run=code.Run, run_supervisor=run_supervisor)
