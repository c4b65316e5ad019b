"""A supervisor on LangGraph, through create_agent:  coach judge examples/on_langgraph.py:run"""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from uuid import UUID

from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
)
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langsmith import tracing_context
from pydantic import SecretStr

Tools = dict[str, Callable[[str], str]]
Approver = Callable[[str, object], object]


class WholeArguments(BaseCallbackHandler):
    """Stops the run if the streamed arguments of a call are not valid JSON.

    LangChain completes JSON that was cut off. If {"cents": 2500} is cut off after 25, the tool
    would run with 25 cents. So this callback checks the original pieces that the model sent.
    """

    raise_error = True  # Without this, LangChain only logs the exception and continues.

    def __init__(self) -> None:
        self.arguments: dict[UUID, dict[int, str]] = {}  # Request id -> call index -> JSON text.

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **_: Any) -> None:
        calls = self.arguments.setdefault(run_id, defaultdict(str))
        for piece in chunk.message.tool_call_chunks:
            calls[piece["index"]] += piece["args"] or ""

    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        for text in self.arguments.pop(run_id, {}).values():
            json.loads(text or "{}")


def run(
    task: str, base_url: str, specialists: Tools, actions: Tools, approve: Approver, max_turns: int
) -> str:
    middleware: list[AgentMiddleware[Any, Any]] = [
        # THE BUDGET. Don't use run_limit, because it counts from zero again after each pause.
        ModelCallLimitMiddleware(thread_limit=max_turns, exit_behavior="error"),
        # THE GATE, part 1: a call to an action pauses the graph.
        HumanInTheLoopMiddleware(interrupt_on=dict.fromkeys(actions, True)),
    ]
    key = SecretStr("unused")
    agent = create_agent(
        ChatOpenAI(model="any", base_url=base_url, api_key=key, callbacks=[WholeArguments()]),
        tools=[*specialists.values(), *actions.values()],
        system_prompt="Ask the specialists, act if you must, and then answer.",
        middleware=middleware,
        checkpointer=InMemorySaver(),
    )
    config: RunnableConfig = {"configurable": {"thread_id": "task"}}

    with tracing_context(enabled=False):  # No telemetry, even if the environment enables it.
        state = agent.invoke({"messages": [{"role": "user", "content": task}]}, config)
        while pauses := state.get("__interrupt__"):
            # THE GATE, part 2: ask the approver about each call. Only True approves it.
            decisions = [
                {"type": "approve" if approve(call["name"], call["args"]) is True else "reject"}
                for call in pauses[0].value["action_requests"]
            ]
            state = agent.invoke(Command(resume={"decisions": decisions}), config)
    return str(state["messages"][-1].text)
