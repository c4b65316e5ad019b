"""The agents_sdk kata: kata 1's supervisor on the OpenAI Agents SDK.

Fill in TODO 1 to 3, and run the checks:
    python3 -m unittest -v katas/agents_sdk/test_agents_sdk.py

Words in this file:
- A turn is one reply of the model. One reply may contain several tool calls.
- The SDK can pause before it runs a tool that needs approval. Each tool call that waits for
  approval is an interruption. One pause may have several interruptions.

These rules apply to all TODOs:
- The SDK runs the loop, and your code only configures it. The SDK must ask the model, run the
  tools, count the turns and pause for approval.
- Start the SDK once. Run it again only to continue after a pause.
- run_supervisor must not change its arguments, and must not keep any data for its next call.
- Never show the model the text of an exception from a specialist, an action or the approver.
  That text may contain a secret.
- Never catch KeyboardInterrupt. Ctrl-C must end the run, even while `approve` is running.

The class Bridge in bridge.py is already written. It connects the SDK to the scripted model. It also
writes the history and the trace for you.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from agents import (  # If this import fails, run: pip install "openai-agents==0.28.*"
    Agent,
    MaxTurnsExceeded,
    RunConfig,
    Runner,
    RunResult,
    RunState,
    function_tool,
)

from katas.agents_sdk.bridge import (  # Import error? Start test_agents_sdk.py, not this file.
    Bridge,
    Model,
    Step,
    tool_name,
)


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

    # TODO 1: specialists as tools.
    # Give the model one tool for each specialist.
    # - Put each tool into agent.tools, with the name tool_name("call", name).
    # - A call to a specialist needs no approval. The model gets the specialist's complete reply.
    # - There are two ways to build the tool, and you may choose either way:
    #     a) Make a tool from the function bridge.watch(specialist).
    #     b) Make a tool from a new Agent whose model is bridge.model_of(specialist).
    # - Do not use the SDK's handoffs. After a handoff, the reply does not return to the supervisor.
    # - By default, the SDK ends the run with an error if the model calls an unknown tool. Configure
    #   the SDK so that it tells the model about the error, and continues the run.
    # BEGIN SOLUTION
    # starter:
    for name, specialist in specialists.items():
        tool = function_tool(bridge.watch(specialist), name_override=tool_name("call", name))
        agent.tools.append(tool)
    config.tool_not_found_behavior = "return_error_to_model"
    # END SOLUTION

    def run(start: str | RunState[Any]) -> RunResult | None:
        """Start the SDK with the task, or continue from a paused state.

        Returns the SDK's result, or None if the turn budget is used up.
        """
        # TODO 2: the turn budget.
        # Make the SDK ask the model at most max_turns times.
        # - If max_turns is 0, the SDK must not ask the model at all.
        # - If the SDK stops because no turn is left, return None.
        # - Let every other exception propagate.
        # - Always run the SDK with `config`.
        # You do not need to count the turns. After a pause, the SDK continues its own count.
        # BEGIN SOLUTION
        # starter: return Runner.run_sync(agent, start, run_config=config)
        try:
            return Runner.run_sync(agent, start, run_config=config, max_turns=max_turns)
        except MaxTurnsExceeded:
            return None
        # END SOLUTION

    # TODO 3: the approval gate.
    # Make the SDK pause before each action, and let the approver decide whether the action runs.
    # - Before you call run() for the first time, put one tool for each action into agent.tools,
    #   with the name tool_name("act", name). Keep these tools there.
    # - The SDK itself must pause before it runs an action's tool.
    # - For each interruption, call approve(bridge.step_of(interruption)) once. The answer applies
    #   only to that one step.
    # - The step is approved only if `approve` returns True. Any other value, such as None or "no",
    #   means that the step is denied.
    # - If `approve` raises an Exception, either deny the step or let the exception propagate.
    # - Then continue the same run from the pause. The SDK must run only the approved actions.
    # - At the end, the variable `result` must contain the last value that run() returned. The last
    #   lines of run_supervisor use that variable.
    # BEGIN SOLUTION
    # starter: for name, action in actions.items():
    # starter:     tool = function_tool(bridge.watch(action), name_override=tool_name("act", name))
    # starter:     agent.tools.append(tool)
    # starter: result = run(task)
    for name, action in actions.items():
        tool = function_tool(
            bridge.watch(action), name_override=tool_name("act", name), needs_approval=True
        )
        agent.tools.append(tool)
    result = run(task)
    while result is not None and result.interruptions:
        state = result.to_state()
        for item in result.interruptions:
            if approve(bridge.step_of(item)) is True:  # Even the string "no" is truthy.
                state.approve(item)
            else:
                state.reject(item)
        result = run(state)
    # END SOLUTION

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
