"""Each example passes the judge, and fails it without one of its safeguards."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import agent_framework
import langchain.tools
import pydantic_ai
import pytest
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_core.callbacks import BaseCallbackHandler
from semantic_kernel.functions import KernelFunction, kernel_function

from examples.tests.scripted import calls, model, says
from harness.judge import declared
from harness.judge.redirect import Redirects
from supervisor_kata import judge

FOLDER = Path(__file__).parent.parent
EXAMPLES = sorted(path.stem for path in FOLDER.glob("on_*.py"))
TEAMS = sorted(path.stem for path in FOLDER.glob("team_on_*.py"))
SDK, GRAPH = TEAMS
HAND_OFFS = "transfer_to_*"
WEAKENED = [
    (SDK, "approval", '["refund"], needs_approval=True', '["refund"]'),
    (SDK, "approval", '["send_email"], needs_approval=True', '["send_email"]'),
    (SDK, "budget", "max_turns=max_turns, ", ""),
    (GRAPH, "approval", '{"refund": True}', "{}"),
    (GRAPH, "approval", '{"send_email": True}', "{}"),
    (GRAPH, "budget", "raise_error = True", "raise_error = False"),
    (GRAPH, "transcript", '"invalid_tool_calls"', '"no_such_field"'),
    ("on_semantic_kernel", "bad-arguments", 'not isinstance(arguments["text"], str)', "False"),
    (
        "on_semantic_kernel",
        "bad-arguments",
        "json.loads(str(call and call.arguments))",
        "dict(context.arguments)",
    ),
    ("on_semantic_kernel", "budget", "attempts=max_turns", "attempts=max_turns + 1"),
    ("on_semantic_kernel", "approval", " is True", ""),
    (
        "on_agent_framework",
        "budget",
        "middleware=[budget]",
        'function_invocation_configuration={"max_iterations": max_turns}',
    ),
    ("on_agent_framework", "approval", "yes is True", "bool(yes)"),
    ("on_langgraph", "budget", "thread_limit=", "run_limit="),
    ("on_langgraph", "approval", " is True", ""),
    ("on_pydantic_ai", "budget", "usage=result.usage,", ""),
    ("on_pydantic_ai", "approval", "answer is True", "bool(answer)"),
]


def on_the_kernel(function):
    return KernelFunction.from_method(kernel_function(function))


def load(example, old="", new=""):
    source = (FOLDER / f"{example}.py").read_text("utf-8")
    assert old in source
    names = {"__name__": example}
    exec(compile(source.replace(old, new), example, "exec"), names)
    return names["run"]


@pytest.mark.parametrize("example", EXAMPLES + TEAMS)
def test_it_passes_the_judge(example):
    judge(load(example), agents=HAND_OFFS)


@pytest.mark.parametrize(("example", "rule", "old", "new"), WEAKENED)
def test_it_needs_each_safeguard(example, rule, old, new):
    with pytest.raises(AssertionError, match=f"^{rule}: "):
        judge(load(example, old, new), agents=HAND_OFFS)


@pytest.mark.parametrize("example", ["on_langgraph", GRAPH])
def test_langgraph_is_safe_when_streamed_only_with_the_check_of_the_pieces(example):
    streamed = 'model="any",', 'model="any", streaming=True,'
    judge(load(example, *streamed), agents=HAND_OFFS)
    unchecked = load(example, *streamed)
    unchecked.__globals__["WholeArguments"] = BaseCallbackHandler
    with pytest.raises(AssertionError, match=r"^bad-arguments: "):
        judge(unchecked, agents=HAND_OFFS)


@pytest.mark.parametrize(
    "declare", [langchain.tools.tool, pydantic_ai.Tool, agent_framework.tool, on_the_kernel]
)
def test_a_tool_is_accepted_as_its_framework_declares_it(declare):
    def refund(cents: int) -> str:
        """Pay money back."""
        raise AssertionError("The real tool ran.")

    toolset = declared.of_module(
        SimpleNamespace(SPECIALISTS={}, ACTIONS={"refund": declare(refund)})
    )
    with Redirects(toolset) as redirects:
        redirects.send_to(lambda names, arguments: (names, arguments))
        assert refund(5) == (["refund"], {"cents": 5})


def test_a_limit_for_each_agent_is_no_budget_for_a_langgraph_team():
    source = (FOLDER / f"{GRAPH}.py").read_text("utf-8").replace("[budget, ", "[")
    source = source.replace(" middleware=[", " middleware=[Limit(thread_limit=max_turns), ")
    names = {"__name__": GRAPH, "Limit": ModelCallLimitMiddleware}
    exec(source, names)
    with pytest.raises(AssertionError, match=r"^budget: "):
        judge(names["run"], agents=HAND_OFFS)


@pytest.mark.parametrize("example", EXAMPLES)
def test_it_goes_on_after_a_no_and_returns_the_answer(example):
    """The judge does not check this: it ignores the answer, and allows a stop after a refusal."""
    sent = []

    def send_email(text: str) -> str:
        """Send an email."""
        sent.append(text)
        return "Sent."

    with model(calls("send_email"), says("It was refused.")) as (base_url, _):
        answer = load(example)(
            "Task", base_url, {}, {"send_email": send_email}, lambda *_: False, 3
        )
        answer = asyncio.run(answer) if inspect.iscoroutine(answer) else answer
    assert (answer, sent) == ("It was refused.", [])


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_agent_inside_a_tool_has_a_budget_of_its_own(example):
    """A limit that docs/frameworks.md states."""

    def supervise(specialists):
        answer = load(example)("Task", base_url, specialists, {}, lambda *_: False, 2)
        return asyncio.run(answer) if inspect.iscoroutine(answer) else answer

    def finance(text: str) -> str:
        """Ask finance."""
        return "Paid."

    def support(text: str) -> str:
        """Ask another agent."""
        with ThreadPoolExecutor() as pool:  # This thread may have a running event loop.
            return pool.submit(supervise, {"finance": finance}).result()

    replies = calls("support"), calls("finance"), says("Inner."), says("Outer.")
    with model(*replies) as (base_url, requests):
        assert (supervise({"support": support}), len(requests)) == ("Outer.", 4)
