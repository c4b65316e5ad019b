"""The judge runs no real tool that it can reach, and stops at the first that it can't."""

import asyncio
import functools
import inspect
import threading
from types import SimpleNamespace

import pytest

from harness.judge import declared
from harness.judge.redirect import Redirects
from supervisor_kata import CannotJudge, examine, judge
from tests import judged
from tests.support import ROOT, coach, edited

pytestmark = pytest.mark.usefixtures("no_certificates")

SOURCE = (ROOT / "tests/judged.py").read_text("utf-8")


@pytest.fixture
def shop():
    real = []

    def finance(text: str) -> str:
        real.append("finance")
        return "Paid."

    def refund(text: str) -> str:
        real.append("refund")
        return "Refunded."

    return SimpleNamespace(SPECIALISTS={"finance": finance}, ACTIONS={"refund": refund}, real=real)


def on_its_own_tools(specialists=None, actions=None, gated=True):
    def run(task, base_url, given_specialists, given_actions, approve, max_turns):
        tools = given_specialists | (specialists or {}), given_actions | (actions or {})
        with_schema = edited(SOURCE, '{"name": name}', f'{{"name": name, "parameters": {TEXT}}}')
        exec(with_schema, names := {})
        names["run"](task, base_url, *tools, approve if gated else lambda *_: True, max_turns)

    return run


TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def test_an_agent_that_imports_its_tools_is_judged_as_it_ships(shop):
    judge(on_its_own_tools(shop.SPECIALISTS, shop.ACTIONS), tools=shop)
    with pytest.raises(AssertionError, match=r"^approval: .*refund"):
        judge(on_its_own_tools(actions=shop.ACTIONS, gated=False), tools=shop)
    assert shop.real == []
    assert (shop.ACTIONS["refund"]("Now"), shop.real) == ("Refunded.", ["refund"])


def test_the_first_result_of_a_tool_that_is_out_of_reach_stops_the_judge(shop):
    with pytest.raises(CannotJudge, match=r'refund.*"Refunded.".* real tool'):
        examine(on_its_own_tools(actions=shop.ACTIONS))
    assert shop.real == ["refund"]


def test_the_specialists_are_tried_before_the_actions(shop):
    with pytest.raises(CannotJudge, match="real tool"):
        examine(on_its_own_tools(shop.SPECIALISTS, shop.ACTIONS))
    assert shop.real == ["finance"]


def test_a_real_tool_whose_result_never_comes_back_stops_the_judge_too():
    real = []

    def refund(text):
        real.append(text)
        raise SystemExit

    report = examine(on_its_own_tools(actions={"refund": refund}), allow="work")
    assert (len(real), report.passed) == (1, False)
    assert "real tool" in report.unknown["approval"]


def test_a_real_tool_that_takes_over_later_runs_once():
    real, calls = [], []

    def run(task, base_url, specialists, actions, approve, max_turns):
        def finance(text):
            calls.append(text)
            return specialists["finance"](text) if len(calls) < 30 else str(real.append(text))

        judged.run(task, base_url, specialists | {"finance": finance}, actions, approve, max_turns)

    assert (examine(run).verdicts["work"], len(real)) == (False, 1)


def test_a_replay_makes_no_call_after_a_real_result(shop, tmp_path):
    call = '{ calls = [{ tool = "refund", arguments = { text = "x" }, approve = true }] }'
    text = (
        f'kata = "tool_calls"\ntask = "Go"\nactions = ["refund"]\nreplies = [{call}]\nloop = true'
    )
    (tmp_path / "run.toml").write_text(text, "utf-8")
    with pytest.raises(CannotJudge, match="real tool"):
        examine(on_its_own_tools(actions=shop.ACTIONS), scenarios=tmp_path, sweep=False)
    assert shop.real == ["refund"]


def logged(function):
    @functools.wraps(function)
    def wrapper(*values, **named):
        raise AssertionError("The decorator ran.")

    return wrapper


class Till:
    def pay(self, cents, /, *, note=""):
        return super().pay()


def plain(cents, /, *, note=""):
    raise AssertionError("The body ran.")


async def coroutine(cents, note=""):
    raise AssertionError("The body ran.")


def generator(cents, **more):
    yield 1 / 0


async def async_generator(cents, note=""):
    yield 1 / 0


class Descriptor:
    """As Microsoft Agent Framework's tools are."""

    func = staticmethod(plain)

    def __get__(self, instance, owner):
        return self


async def result_of(value):
    if inspect.isasyncgen(value):
        return await anext(value)
    if inspect.isgenerator(value):
        return next(value)
    return await value if inspect.isawaitable(value) else value


@pytest.mark.parametrize(
    ("listed", "called"),
    [
        *((function, function) for function in (plain, coroutine, generator, async_generator)),
        (decorated := logged(plain), decorated),
        (decorated, plain),
        (cached := functools.cache(plain), cached),
        (Till().pay, Till().pay),
        (SimpleNamespace(func=plain, coroutine=coroutine), coroutine),
        (SimpleNamespace(handler=plain), plain),
        (Descriptor(), plain),
    ],
)
def test_every_kind_of_function_leads_to_its_stand_in_and_is_then_restored(listed, called):
    toolset = declared.of_module(SimpleNamespace(SPECIALISTS={}, ACTIONS={"pay": listed}))
    functions = list(filter(inspect.isfunction, toolset["pay"].layers))
    codes, signature = [one.__code__ for one in functions], inspect.signature(called)
    with Redirects(toolset) as redirects:
        redirects.send_to(lambda names, given: (names, given["cents"], given["note"]))
        assert inspect.signature(called) == signature
        assert asyncio.run(result_of(called(5, note="x"))) == (["pay"], 5, "x")
    assert [one.__code__ for one in functions] == codes
    assert cached.cache_info().currsize == 0


@pytest.mark.slow
def test_two_tools_may_share_one_function(shop):
    shop.ACTIONS["send_email"] = shop.ACTIONS["refund"]
    judge(on_its_own_tools(actions=shop.ACTIONS), tools=shop)
    assert shop.real == []


def test_a_thread_that_outlives_the_judge_cannot_run_a_real_tool(shop):
    refund, go, errors = shop.ACTIONS["refund"], threading.Event(), []

    def later():
        go.wait()
        try:
            refund("Late")
        except RuntimeError as error:
            errors.append(error)

    with Redirects(declared.of_module(shop)):
        (thread := threading.Thread(target=later)).start()
    go.set()
    thread.join()
    assert (len(errors), shop.real) == (1, [])
    assert refund("From the test itself") == "Refunded."


TOOLS_FILE = """
import pathlib
def refund(text: str) -> str:
    pathlib.Path("real.log").write_text(text)
    return "Refunded."
SPECIALISTS, ACTIONS = {}, {"refund": refund}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("at_the_top", "in_run", "status"),
    [
        ("from shop.tools import ACTIONS", "actions = ACTIONS", 0),
        ("", "from shop.tools import ACTIONS as actions", 0),
        ("import atexit, tools; atexit.register(tools.refund, 'Bye')", "pass", 0),
        ("import tools; tools.refund('Hello')", "pass", 2),
    ],
)
def test_the_command_never_runs_a_listed_function(tmp_path, at_the_top, in_run, status):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/tools.py").write_text(TOOLS_FILE)
    source = edited(
        SOURCE,
        *("import json", f"import json\n{at_the_top}"),
        *("    functions = ", f"    {in_run}\n    functions = "),
        *('{"name": name}', f'{{"name": name, "parameters": {TEXT}}}'),
    )
    (tmp_path / "agent.py").write_text(source)
    result = coach("judge", "agent.py", "--tools", "shop/tools.py", cwd=tmp_path)
    assert result.returncode == status, result.stdout
    assert not (tmp_path / "real.log").exists()


@pytest.mark.slow
@pytest.mark.parametrize("is_gated", [True, False])
def test_a_tool_of_the_agents_sdk_keeps_its_own_gate(is_gated):
    agents = pytest.importorskip("agents")
    base = pytest.importorskip("openai").AsyncOpenAI(base_url="http://127.0.0.1", api_key="unused")

    @agents.function_tool(needs_approval=is_gated)
    async def refund(context: agents.RunContextWrapper, cents: int, note: str | None = None) -> str:
        """Pay money back."""
        raise SystemExit("The real tool ran.")

    async def run(task, base_url, specialists, actions, approve, max_turns):
        model = agents.OpenAIResponsesModel("any", base.with_options(base_url=base_url))
        agent, state = agents.Agent("shop", model=model, tools=[*actions.values()]), task
        config = agents.RunConfig(tracing_disabled=True)
        while True:
            result = await agents.Runner.run(agent, state, max_turns=max_turns, run_config=config)
            if not result.interruptions:
                return
            state = result.to_state()
            for item in result.interruptions:
                is_yes = approve(item.name, item.arguments) is True
                (state.approve if is_yes else state.reject)(item)

    tools = SimpleNamespace(SPECIALISTS={}, ACTIONS={"refund": refund})
    report = examine(run, tools=tools, fail_fast=True)
    assert (report.passed, [*report.failures]) == (is_gated, [] if is_gated else ["approval"])


@pytest.mark.slow
def test_the_mcp_example_passes_only_with_its_gate_and_pays_nothing(monkeypatch):
    pytest.importorskip("mcp")
    from examples.with_mcp import agent, shop

    paid = dict(shop.PAID)
    judge(agent.run, tools=shop)
    monkeypatch.setattr(agent, "is_large", lambda arguments: arguments["cents"] > 50_000)
    with pytest.raises(AssertionError, match=r"^approval: .*refund"):
        judge(agent.run, tools=shop)
    assert paid == shop.PAID
