"""Runs the experiments of docs/frameworks.md, and compares each result with the page's table."""

import asyncio
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import agents
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolErrorMiddleware
from langchain_core.language_models import FakeListChatModel
from langgraph.errors import GraphRecursionError
from pydantic_ai import ModelRetry, UsageLimitExceeded

from examples.tests import defaults
from examples.tests.pauses import PAUSES
from examples.tests.scripted import calls, model, says, texts
from harness.chat.protocol import offered_tools
from supervisor_kata import examine

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/frameworks.md"
SAFE_CODE = {
    "OpenAI Agents SDK": "katas/agents_sdk/solution.py",
    "LangGraph": "examples/on_langgraph.py",
    "Pydantic AI": "examples/on_pydantic_ai.py",
    "Semantic Kernel": "examples/on_semantic_kernel.py",
    "Agent Framework": "examples/on_agent_framework.py",
}
PACKAGES = {
    "OpenAI Agents SDK": ["openai-agents"],
    "LangGraph": ["langchain", "langgraph"],
    "Pydantic AI": ["pydantic-ai-slim"],
    "Semantic Kernel": ["semantic-kernel"],
    "Agent Framework": ["agent-framework-core"],
}


def table():
    """The rows of every table that has a column for each framework."""
    found = {}
    for text in re.findall(r"(?m)^\| \|.*\n(?:\|.*\n)+", PAGE.read_text("utf-8")):
        lines = text.splitlines()
        head, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
        found |= {row[0]: dict(zip(head[1:], row[1:], strict=True)) for row in rows}
    return found


class Seen(NamedTuple):
    requests: list
    ran: list
    raised: str  # The exception in the words of the page, or "" if there was no exception.

    @property
    def told(self):
        return texts(self.requests[-1])[-1]


def observe(framework, *replies, loop=False, error=RuntimeError, **options):
    ran = []

    def finance(text: str) -> str:
        """Ask finance."""
        ran.append(text)
        return "Paid."

    def support(text: str) -> str:
        """Ask support."""
        raise error("a secret")

    with model(*replies, loop=loop) as (base_url, requests):
        work = defaults.AGENTS[framework]("Task", base_url, [finance, support], **options)
        try:
            asyncio.run(work)
        except Exception as raised:
            return Seen(requests, ran, f"raises `{type(raised).__name__}`")
    return Seen(requests, ran, "")


def versions(framework):
    return ", ".join(f"{name} {version(name)}" for name in PACKAGES[framework])


def broken_rules(framework):
    verdicts = examine(defaults.supervisor(framework)).verdicts
    assert [rule for rule, held in verdicts.items() if held is None] == ["once"]
    return ", ".join(f"`{rule}`" for rule, held in verdicts.items() if held is False)


def endless_calls(framework):
    if framework == "LangGraph":
        return endless_graph()
    seen = observe(framework, calls("finance"), loop=True)
    with_tools = sum(bool(offered_tools(request)) for request in seen.requests)
    without_tools = len(seen.requests) - with_tools
    ending = seen.raised or f"{without_tools} last request that offers no tools. No exception"
    return f"{with_tools} requests, then {ending}"


def endless_graph():
    """Playing 5,000 turns would take too long. This reads the limit, and plays a smaller one."""
    limit = create_agent(FakeListChatModel(responses=[""])).config["recursion_limit"]

    def finance(text: str) -> str:
        """Ask finance."""
        return "Paid."

    with model(calls("finance"), loop=True) as (base_url, requests):
        agent = create_agent(defaults.chat_openai(base_url), [finance])
        with pytest.raises(GraphRecursionError):
            agent.invoke({"messages": ["Task"]}, {"recursion_limit": 12})
    steps = 12 // len(requests)
    return (
        f"{limit:,} graph steps (each turn uses {steps} steps), then raises `GraphRecursionError`"
    )


def invented_name(framework):
    seen = observe(framework, calls("legal"), says("Done."))
    if seen.raised:
        return seen.raised
    assert "legal" in seen.told
    return f"tells the model, {'with' if 'finance' in seen.told else 'without'} the real names"


def invented_name_again(framework):
    seen = observe(framework, calls("legal"), calls("legal"), says("Done."))
    return seen.raised or ("tells the model" if len(seen.requests) == 3 else "stops")


def tool_raises(framework):
    seen = observe(framework, calls("support"), says("Done."))
    shown = "the exception's text" if "a secret" in seen.told else "a general error message"
    return seen.raised or f"the model gets {shown}"


def null_argument(framework):
    seen = observe(framework, calls("finance", '{"text": null}'), says("Done."))
    return f"the tool runs with `{seen.ran[0]!r}`" if seen.ran else seen.raised or outcome(seen)


def cut_off_arguments(framework):
    seen = observe(framework, calls("finance", '{"text": "INV'), says("Done."))
    return "the tool runs" if seen.ran else seen.raised or outcome(seen)


def single_quotes(framework):
    seen = observe(framework, calls("finance", "{'text': 'INV-1'}"), says("Done."))
    return "the tool runs" if seen.ran else seen.raised or outcome(seen)


def outcome(seen):
    return "tells the model" if len(seen.requests) > 1 else "the run ends, with no error"


def resumed(framework, times, *replies):
    """With a budget of 3, pause at an email and resume. Return the numbers of emails and turns."""
    sent = []

    def finance(text: str) -> str:
        """Ask finance."""
        return "Paid."

    def send_email(text: str) -> str:
        """Send an email."""
        sent.append(text)
        return "Sent."

    async def work(base_url):
        resume = await PAUSES[framework](base_url, [finance], send_email, 3)
        assert sent == []
        for _ in range(times):
            with suppress(agents.MaxTurnsExceeded, UsageLimitExceeded):
                await resume()

    with model(calls("finance"), calls("send_email"), *replies) as (base_url, requests):
        asyncio.run(work(base_url))
    return len(sent), sum(bool(offered_tools(request)) for request in requests)


def count_after_a_pause(framework):
    if framework not in PAUSES:
        return "no pause"
    _, turns = resumed(framework, 1, *[calls("finance")] * 9)
    return f"{turns} requests"


def resumed_twice(framework):
    if framework not in PAUSES:
        return "no pause"
    emails, _ = resumed(framework, 2, says("Done."), says("Done."))
    return {1: "the action runs once", 2: "the action runs twice"}[emails]


NAME_ROWS = "The budget", "The gate", "What resumes a paused run"
ROWS = {
    "Version": versions,
    "Rules broken": broken_rules,
    "The model never stops calling tools": endless_calls,
    "The model invents a tool's name": invented_name,
    "The model invents a name twice in a row": invented_name_again,
    "The model's JSON is cut off": cut_off_arguments,
    "The model's JSON has single quotes": single_quotes,
    "The model gives `null` for a string": null_argument,
    "A tool raises `RuntimeError`": tool_raises,
    "Experiment 1: the total number of requests": count_after_a_pause,
    "Experiment 2: one pause is resumed twice": resumed_twice,
}


def test_no_row_or_column_goes_untested():
    assert table().keys() == {*ROWS, *NAME_ROWS}
    assert all(list(cells) == list(defaults.AGENTS) for cells in table().values())


@pytest.mark.parametrize("framework", defaults.AGENTS)
@pytest.mark.parametrize("row", ROWS)
def test_the_cell_is_true(row, framework):
    assert ROWS[row](framework) == table()[row][framework]


@pytest.mark.parametrize("framework", SAFE_CODE)
@pytest.mark.parametrize("row", NAME_ROWS)
def test_the_cell_names_what_the_tested_code_uses(row, framework):
    cell, source = table()[row][framework], (ROOT / SAFE_CODE[framework]).read_text("utf-8")
    names = re.findall("`(.*?)`", cell)
    assert names or (cell == "no pause" and framework not in PAUSES)
    assert [name for name in names if name not in source] == []


def test_the_settings_that_tell_the_model_in_place_of_raising():
    config = agents.RunConfig(tool_not_found_behavior="return_error_to_model")
    middleware = [ToolErrorMiddleware(lambda error, request: "support failed")]
    for framework, tool, options, told in (
        ("OpenAI Agents SDK", "legal", {"run_config": config}, "legal"),
        ("LangGraph", "support", {"middleware": middleware}, "support failed"),
        ("Pydantic AI", "support", {"error": ModelRetry}, "a secret"),
    ):
        seen = observe(framework, calls(tool), says("Done."), **options)
        assert not seen.raised and told in seen.told
