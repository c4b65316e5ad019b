"""Each framework's own way to pause at an action, with a budget that is passed in again each time.

Each function pauses one run, and returns `resume()`, which approves the action in the saved state.
"""

import json

import agent_framework
import agents
import pydantic_ai
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelCallLimitMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langsmith import tracing_context

from examples.tests import defaults


async def openai_agents(base_url, functions, action, max_turns):
    tools = [*map(agents.function_tool, functions)]
    tools.append(agents.function_tool(action, needs_approval=True))
    agent = agents.Agent("supervisor", model=defaults.agents_model(base_url), tools=tools)
    saved = (await agents.Runner.run(agent, "Task", max_turns=max_turns)).to_state().to_string()

    async def resume():
        state = await agents.RunState.from_string(agent, saved)
        state.approve(*state.get_interruptions())
        await agents.Runner.run(agent, state, max_turns=max_turns)

    return resume


async def langgraph(base_url, functions, action, max_turns):
    middleware = [
        ModelCallLimitMiddleware(run_limit=max_turns),
        HumanInTheLoopMiddleware(interrupt_on={action.__name__: True}),
    ]
    model, tools = defaults.chat_openai(base_url), [*functions, action]
    agent = create_agent(model, tools, middleware=middleware, checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "task"}}
    with tracing_context(enabled=False):
        agent.invoke({"messages": ["Task"]}, config)
    checkpoint = agent.get_state(config).config

    async def resume():
        with tracing_context(enabled=False):
            agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), checkpoint)

    return resume


async def pydantic(base_url, functions, action, max_turns):
    agent = pydantic_ai.Agent(
        defaults.pydantic_model(base_url),
        tools=[*functions, pydantic_ai.Tool(action, requires_approval=True)],
        output_type=[str, pydantic_ai.DeferredToolRequests],
    )
    limits = pydantic_ai.UsageLimits(request_limit=max_turns)
    paused = await agent.run("Task", usage_limits=limits)
    (call,), saved = paused.output.approvals, paused.all_messages_json()

    async def resume():
        yes = pydantic_ai.DeferredToolResults(approvals={call.tool_call_id: True})
        history = pydantic_ai.ModelMessagesTypeAdapter.validate_json(saved)
        await agent.run(message_history=history, deferred_tool_results=yes, usage_limits=limits)

    return resume


async def microsoft(base_url, functions, action, max_turns):
    limit = {"max_iterations": max_turns}
    model = defaults.microsoft_model(base_url, function_invocation_configuration=limit)
    tools = [*functions, agent_framework.tool(action, approval_mode="always_require")]
    agent = agent_framework.Agent(model, tools=tools)
    session = agent.create_session()
    (request,) = (await agent.run("Task", session=session)).user_input_requests
    saved = json.dumps(session.to_dict())

    async def resume():
        yes = agent_framework.Message("user", [request.to_function_approval_response(True)])
        await agent.run(yes, session=agent_framework.AgentSession.from_dict(json.loads(saved)))

    return resume


PAUSES = {
    "OpenAI Agents SDK": openai_agents,
    "LangGraph": langgraph,
    "Pydantic AI": pydantic,
    "Agent Framework": microsoft,
}
