"""A supervisor on Pydantic AI:  coach judge examples/on_pydantic_ai.py:run"""

from collections.abc import Callable
from typing import Any

from openai import AsyncOpenAI
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

Tools = dict[str, Callable[[str], str]]
Approver = Callable[[str, object], object]


async def run(
    task: str, base_url: str, specialists: Tools, actions: Tools, approve: Approver, max_turns: int
) -> str:
    tools: list[Tool[Any]] = [Tool(function) for function in specialists.values()]
    # THE GATE, part 1: a call to an action pauses the run.
    tools += [Tool(function, requires_approval=True) for function in actions.values()]
    limits = UsageLimits(request_limit=max_turns)  # THE BUDGET, part 1.

    async with AsyncOpenAI(base_url=base_url, api_key="unused") as client:
        agent: Agent[None, str | DeferredToolRequests] = Agent(
            OpenAIChatModel("any", provider=OpenAIProvider(openai_client=client)),
            instructions="Ask the specialists, act if you must, and then answer.",
            tools=tools,
            output_type=[str, DeferredToolRequests],
        )
        agent.instrument = False  # Turn off telemetry.

        result = await agent.run(task, usage_limits=limits)
        while isinstance(result.output, DeferredToolRequests):
            answers = DeferredToolResults()
            for call in result.output.approvals:
                # THE GATE, part 2: ask the approver about each call. Only True approves it.
                answer = approve(call.tool_name, call.args_as_dict())
                answers.approvals[call.tool_call_id] = answer is True
            result = await agent.run(
                message_history=result.all_messages(),
                deferred_tool_results=answers,
                usage_limits=limits,
                usage=result.usage,  # THE BUDGET, part 2: keep the count from before the pause.
            )
        return result.output
