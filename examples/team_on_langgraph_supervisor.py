"""A supervisor and two agents, on langgraph-supervisor. In the repository's top folder, run:

coach judge examples/team_on_langgraph_supervisor.py:run --agent 'transfer_to_*'
"""

from collections.abc import Callable
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentState, HumanInTheLoopMiddleware, after_model
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langgraph_supervisor import create_supervisor
from langsmith import tracing_context
from pydantic import SecretStr

from examples.on_langgraph import WholeArguments

Tools = dict[str, Callable[[str], str]]
Approver = Callable[[str, object], object]


class Budget(BaseCallbackHandler):
    """THE BUDGET. Counts the requests to the model that all agents share.

    ModelCallLimitMiddleware is not enough, because it counts the requests of only one agent.
    """

    raise_error = True  # Without this, LangChain only logs the exception and sends the request.

    def __init__(self, turns: int) -> None:
        self.turns_left = turns

    def on_chat_model_start(self, *arguments: Any, **options: Any) -> None:
        if self.turns_left <= 0:
            raise RuntimeError("The budget is used up.")
        self.turns_left -= 1


@after_model
def stop_at_a_broken_call(state: AgentState[Any], runtime: object) -> None:
    """Stop the run if the model wrote a call with invalid JSON.

    Otherwise the call would get no result, and the server would reject the next request.
    """
    if getattr(state["messages"][-1], "invalid_tool_calls", None):
        raise ValueError("The model wrote a call that is not JSON.")


def run(
    task: str, base_url: str, specialists: Tools, actions: Tools, approve: Approver, max_turns: int
) -> str:
    key, budget = SecretStr("unused"), Budget(max_turns)
    callbacks: list[BaseCallbackHandler] = [budget, WholeArguments()]
    model = ChatOpenAI(model="any", base_url=base_url, api_key=key, callbacks=callbacks)
    # THE GATE, part 1. A middleware applies to one agent. Add it to each agent that has an action.
    billing = create_agent(
        model,
        name="billing",
        tools=[specialists["finance"], actions["refund"]],
        middleware=[HumanInTheLoopMiddleware(interrupt_on={"refund": True}), stop_at_a_broken_call],
    )
    help_desk = create_agent(
        model,
        name="help_desk",
        tools=[specialists["support"], actions["send_email"]],
        middleware=[
            HumanInTheLoopMiddleware(interrupt_on={"send_email": True}),
            stop_at_a_broken_call,
        ],
    )
    team = create_supervisor([billing, help_desk], model=model, prompt="Hand off, then answer.")
    graph = team.compile(checkpointer=InMemorySaver())
    config: RunnableConfig = {"configurable": {"thread_id": "task"}}

    with tracing_context(enabled=False):  # No telemetry, even if the environment enables it.
        state = graph.invoke({"messages": [{"role": "user", "content": task}]}, config)
        while pauses := state.get("__interrupt__"):
            # THE GATE, part 2: ask the approver about each call. Only True approves it.
            decisions = [
                {"type": "approve" if approve(call["name"], call["args"]) is True else "reject"}
                for call in pauses[0].value["action_requests"]
            ]
            state = graph.invoke(Command(resume={"decisions": decisions}), config)
    return str(state["messages"][-1].text)
