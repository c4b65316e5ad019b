"""A team with hand-offs, on the OpenAI Agents SDK and the Responses API:

coach judge examples/team_on_agents_sdk.py:run --agent 'transfer_to_*'
"""

from collections.abc import Callable

from agents import Agent, OpenAIResponsesModel, RunConfig, Runner, function_tool
from openai import AsyncOpenAI

Tools = dict[str, Callable[[str], str]]
Approver = Callable[[str, object], object]


async def run(
    task: str, base_url: str, specialists: Tools, actions: Tools, approve: Approver, max_turns: int
) -> str:
    # THE GATE, part 1. needs_approval applies to one tool of one agent. Set it on every action.
    billing: Agent[None] = Agent(
        "billing",
        instructions="Deal with invoices and refunds.",
        tools=[
            function_tool(specialists["finance"]),
            function_tool(actions["refund"], needs_approval=True),
        ],
    )
    help_desk: Agent[None] = Agent(
        "help_desk",
        instructions="Deal with problems, and write to the customer.",
        tools=[
            function_tool(specialists["support"]),
            function_tool(actions["send_email"], needs_approval=True),
        ],
        handoffs=[billing],
    )
    triage: Agent[None] = Agent("triage", instructions="Hand off.", handoffs=[billing, help_desk])

    async with AsyncOpenAI(base_url=base_url, api_key="unused") as client:
        config = RunConfig(model=OpenAIResponsesModel("any", client), tracing_disabled=True)
        # THE BUDGET. max_turns counts the turns of all agents. The saved state keeps the count.
        result = await Runner.run(triage, task, max_turns=max_turns, run_config=config)
        while result.interruptions:
            state = result.to_state()
            for call in result.interruptions:
                # THE GATE, part 2: ask the approver about each call. Only True approves it.
                if approve(str(call.name), call.arguments) is True:
                    state.approve(call)
                else:
                    state.reject(call)
            result = await Runner.run(triage, state, run_config=config)
        return str(result.final_output)
