"""Given: lets the Agents SDK drive a scripted model, and notes down what the SDK does.

A "call" or "act" step becomes a call of the tool named tool_name(kind, name), with one
argument, `text`. An "answer" step becomes the final message.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

import agents
from agents.testing import assistant_message, function_call

# The SDK sends traces to its maker unless it is told not to.
agents.set_tracing_disabled(True)


@dataclass
class Step:
    kind: str  # "call", "act" or "answer"
    name: str = ""
    text: str = ""


class Model(Protocol):
    def next_step(self, history: list[str]) -> Step: ...


def tool_name(kind: str, name: str) -> str:
    """The kind is part of the name, so a call can never reach an action."""
    return f"{kind}_{name}"


class Bridge(agents.Model):
    def __init__(self, model: Model) -> None:
        self.model = model
        self.steps: list[Step] = []  # One a turn.
        self.trace: list[tuple[str, str]] = []

    def watch(self, function: Callable[[str], str]) -> Callable[[str], Awaitable[str]]:
        """A specialist or an action, ready for function_tool. The trace notes that it ran."""

        async def tool(text: str) -> str:
            step = self.steps[-1]
            self.trace[-1] = ("call" if step.kind == "call" else "ran", step.name)
            return function(text)

        return tool

    def step_of(self, item: agents.ToolApprovalItem) -> Step:
        """The step that one of the SDK's interruptions is about."""
        return self.steps[int(str(item.call_id))]

    async def get_response(
        self,
        system_instructions: str | None,
        input: str | list[Any],
        model_settings: agents.ModelSettings,
        tools: list[agents.Tool],
        *rest: Any,
        **more: Any,
    ) -> agents.ModelResponse:
        step = self.model.next_step(self._history(input))
        number = str(len(self.steps))
        self.steps.append(step)
        if step.kind == "answer":
            self.trace.append(("answer", ""))
            output = assistant_message(step.text)
        else:
            name = tool_name(step.kind, step.name)
            known = any(tool.name == name for tool in tools)
            self.trace.append(("denied" if known else "unknown", step.name))  # Unless it runs.
            output = function_call(name, {"text": step.text}, call_id=number)
        return agents.ModelResponse([output], agents.Usage(), response_id=None)

    def _history(self, items: str | list[Any]) -> list[str]:
        """What the SDK shows the model, as kata 1's list of strings."""
        history = []
        for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
            if item.get("role") == "user":
                history.append(f"Task: {item['content']}")
            elif item.get("type") == "function_call_output":
                history.append(f"{self.steps[int(item['call_id'])].name}: {item['output']}")
        return history

    def stream_response(self, *arguments: Any, **options: Any) -> NoReturn:
        raise agents.UserError("The scripted model does not stream. Use Runner.run_sync.")
