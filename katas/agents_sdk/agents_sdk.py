"""The agents_sdk kata: kata 1's supervisor on the OpenAI Agents SDK.

Fill in TODO 1 to 3, then run:  python3 -m unittest -v katas/agents_sdk/test_agents_sdk.py

These hold everywhere:
- The SDK owns the loop, and you set its controls. Let it ask the model, run the tools, count
  the turns and pause for approval. Start it once, and again only after an interruption.
- A turn is one reply of the model. It may hold several tool calls.
- A run leaves nothing behind for the next one, and doesn't change its arguments.
- The model is never shown the text of an exception from a specialist, an action or the approver.
  That text may hold a secret.
- Never catch KeyboardInterrupt: Ctrl-C must end the run, also while the approver is asked.

The bridge (bridge.py) is given. It writes the model's history and the trace for you.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from agents import Agent, MaxTurnsExceeded, RunConfig, Runner, RunResult, RunState, function_tool

from katas.agents_sdk.bridge import Bridge, Model, Step, tool_name  # Not found? Run the test file.


@dataclass
class Run:
    status: str  # "answered" or "budget_exhausted"
    answer: str | None
    turns: int
    trace: list[tuple[str, str]] = field(default_factory=list)


def run_supervisor(
    task: str,
    model: Model,
    specialists: Mapping[str, Callable[[str], str]],
    actions: Mapping[str, Callable[[str], str]],
    approve: Callable[[Step], object],
    max_turns: int = 6,
) -> Run:
    bridge = Bridge(model)
    agent: Agent[Any] = Agent(name="supervisor", model=bridge)
    config = RunConfig(tracing_disabled=True)

    # TODO 1: specialists are tools. (An SDK handoff transfers the chat, and does not come back.)
    # The model can call each specialist, with no approval, and gets its whole reply. Its tool is in
    # agent.tools, and is named tool_name("call", name). To reach a specialist, use bridge.watch for
    # a plain tool, or bridge.model_of for an Agent of its own.
    # By default, an unknown tool name ends the run with an error. Have the SDK tell the model
    # instead, so that the run goes on.

    def run(start: str | RunState[Any]) -> RunResult | None:
        """Run the SDK, from the task or from a paused state. None: the budget is spent."""
        # TODO 2: the turn budget.
        # Have the SDK ask the model at most max_turns times (0 means never), and return None
        # when it stops for that reason. Let any other exception propagate.
        # The SDK keeps its count across a pause. It must always run with `config`.
        return Runner.run_sync(agent, start, run_config=config)

    # TODO 3: the approval gate.
    # From the first run on, each action is a tool in agent.tools, named tool_name("act", name).
    # The SDK itself must pause before it runs one. Each request in a pause is an interruption, and
    # gets one question: approve(bridge.step_of(interruption)). An answer covers that one step.
    # The same run then goes on from where it paused, and the SDK runs only the approved actions.
    # Only True itself is a yes: an approver may return anything, such as None or "no".
    # If approve raises an Exception, count that as a no, or let it propagate.
    # The code after yours needs `result`: what run() returned last.
    for name, action in actions.items():
        tool = function_tool(bridge.watch(action), name_override=tool_name("act", name))
        agent.tools.append(tool)
    result = run(task)

    turns = len(bridge.steps)
    if result is None:
        return Run("budget_exhausted", None, turns, [*bridge.trace, ("stopped", "budget")])
    return Run("answered", result.final_output, turns, bridge.trace)


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/agents_sdk/test_agents_sdk.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
