"""A supervisor on Microsoft Agent Framework:  coach judge examples/on_agent_framework.py:run"""

from collections.abc import Awaitable, Callable

from agent_framework import Agent, ChatContext, Message, chat_middleware, tool
from agent_framework.observability import disable_instrumentation
from agent_framework.openai import OpenAIChatCompletionClient
from openai import AsyncOpenAI

Tools = dict[str, Callable[[str], str]]
Approver = Callable[[str, object], object]

disable_instrumentation()  # Turn off telemetry.


async def run(
    task: str, base_url: str, specialists: Tools, actions: Tools, approve: Approver, max_turns: int
) -> str:
    tools = [tool(function) for function in specialists.values()]
    # THE GATE, part 1: a call to an action pauses the run.
    tools += [tool(function, approval_mode="always_require") for function in actions.values()]

    turns = 0

    @chat_middleware
    async def budget(context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        # THE BUDGET. The client's max_iterations does not limit the total if the run pauses.
        nonlocal turns
        if turns >= max_turns:
            raise RuntimeError(f"The budget of {max_turns} turns is used up.")
        turns += 1
        await call_next()

    async with AsyncOpenAI(base_url=base_url, api_key="unused") as api:
        client = OpenAIChatCompletionClient(model="any", async_client=api, middleware=[budget])
        agent = Agent(client, "Ask the specialists, act if you must, and then answer.", tools=tools)
        session = agent.create_session()  # It stores the calls that are waiting for approval.

        response = await agent.run(task, session=session)
        while requests := response.user_input_requests:
            answers = []
            for request in requests:
                # THE GATE, part 2: ask the approver about each call. Only True approves it.
                call = request.function_call
                yes = call and call.name and approve(call.name, call.parse_arguments())
                answers.append(request.to_function_approval_response(approved=yes is True))
            response = await agent.run(Message("user", answers), session=session)
        return response.text
