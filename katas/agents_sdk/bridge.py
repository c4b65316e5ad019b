"""You don't edit this file. It connects the Agents SDK to a scripted model, and records the run.

The scripted model returns steps, as in kata 1. The bridge converts each step for the SDK:
- A "call" or "act" step becomes a call to the tool named tool_name(kind, name). The step's text is
  the call's only argument.
- An "answer" step becomes the model's final message.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

import agents
from agents.testing import assistant_message, function_call

# By default, the SDK sends a record of each run to OpenAI. The SDK calls this "tracing".
agents.set_tracing_disabled(True)


@dataclass
class Step:
    kind: str  # "call", "act" or "answer"
    name: str = ""
    text: str = ""


class Model(Protocol):
    def next_step(self, history: list[str]) -> Step | Sequence[Step]:
        """Returns the reply for one turn: one step, or a list of steps for several tool calls."""


def tool_name(kind: str, name: str) -> str:
    """For example, "call_finance". The name includes the kind, so a "call" never runs an action."""
    return f"{kind}_{name}"


class _Offline(agents.Model):
    def stream_response(self, *arguments: Any, **options: Any) -> NoReturn:
        raise agents.UserError("The scripted model does not stream. Use Runner.run_sync.")


class Bridge(_Offline):
    def __init__(self, model: Model) -> None:
        self.model = model
        self.steps: list[Step | Sequence[Step]] = []  # The model's reply for each turn.
        self.trace: list[tuple[str, str]] = []  # One entry for each step.
        self._traced: list[
            Step
        ] = []  # A tool call's id is its index in this list and in the trace.
        self._hook: agents.ToolOutputGuardrail[Any] = agents.ToolOutputGuardrail(self._ran)

    def watch(self, function: Callable[[str], str]) -> Callable[[str], Awaitable[str]]:
        """Wrap a specialist or an action, so that you can pass it to the SDK's function_tool."""

        async def tool(text: str) -> str:
            return function(text)

        return tool

    def model_of(self, specialist: Callable[[str], str]) -> agents.Model:
        """Returns a model for an Agent. That model calls the specialist, and returns its reply."""
        return _Specialist(specialist)

    def step_of(self, item: agents.ToolApprovalItem) -> Step:
        """Returns the step that waits for approval in this interruption."""
        return self._traced[int(str(item.call_id))]

    async def get_response(
        self,
        system_instructions: str | None,
        input: str | list[Any],
        model_settings: agents.ModelSettings,
        tools: list[agents.Tool],
        *rest: Any,
        **more: Any,
    ) -> agents.ModelResponse:
        reply = self.model.next_step(self._history(input))
        self.steps.append(reply)
        named = {tool.name: tool for tool in tools if isinstance(tool, agents.FunctionTool)}
        steps = reply if isinstance(reply, Sequence) else [reply]
        output = [self._output(step, named) for step in steps]
        return agents.ModelResponse(output, agents.Usage(), response_id=None)

    def _output(self, step: Step, tools: dict[str, agents.FunctionTool]) -> Any:
        """Convert a step for the SDK. Its trace entry says "denied" until the tool has run."""
        call_id = str(len(self._traced))
        self._traced.append(step)
        if step.kind == "answer":
            self.trace.append(("answer", ""))
            return assistant_message(step.text)
        name, argument = tool_name(step.kind, step.name), "text"
        self.trace.append(("denied" if name in tools else "unknown", step.name))
        if tool := tools.get(name):
            # as_tool() names its argument "input".
            argument = next(iter(tool.params_json_schema.get("properties", ())), argument)
            if self._hook not in (hooks := tool.tool_output_guardrails or []):
                tool.tool_output_guardrails = [self._hook, *hooks]
        return function_call(name, {argument: step.text}, call_id=call_id)

    def _ran(self, data: agents.ToolOutputGuardrailData) -> agents.ToolGuardrailFunctionOutput:
        """Update the trace after a tool has run.

        This method is an "output guardrail": a function that the SDK calls after a tool has run.
        The SDK does this for tools from function_tool, and also for tools from Agent.as_tool.
        """
        if getattr(data.agent, "model", None) is self:
            place = int(data.context.tool_call_id)
            step = self._traced[place]
            self.trace[place] = ("call" if step.kind == "call" else "ran", step.name)
        return agents.ToolGuardrailFunctionOutput.allow()

    def _history(self, items: str | list[Any]) -> list[str]:
        """Convert the SDK's input for the model into a history: a list of strings, as in kata 1."""
        history = []
        for item in _items(items):
            if item.get("role") == "user":
                history.append(f"Task: {item['content']}")
            elif item.get("type") == "function_call_output":
                history.append(f"{self._traced[int(item['call_id'])].name}: {item['output']}")
        return history


class _Specialist(_Offline):
    def __init__(self, specialist: Callable[[str], str]) -> None:
        self.specialist = specialist

    async def get_response(
        self, system_instructions: str | None, input: str | list[Any], *rest: Any, **more: Any
    ) -> agents.ModelResponse:
        reply = assistant_message(self.specialist(_items(input)[-1]["content"]))
        return agents.ModelResponse([reply], agents.Usage(), response_id=None)


def _items(input: str | list[Any]) -> list[Any]:
    return [{"role": "user", "content": input}] if isinstance(input, str) else input
