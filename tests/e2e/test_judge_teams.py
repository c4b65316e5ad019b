"""The judge on teams: it finds every route, and calls nothing that may be real."""

import json
import shlex

import pytest

from harness.judge.offers import OwnTools
from supervisor_kata import RULES, CannotJudge, examine, judge
from tests.judged import ask

pytestmark = pytest.mark.usefixtures("no_certificates")

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
ALL = ["finance", "support", "send_email", "refund"]


def team(
    agents, order=("first",), ungated=(), own=None, fresh_budget=False, router=False, shared=False
):
    """`agents` has each agent's tools. One named transfer_to_X hands off, and ask_X runs the
    agent X as a tool. `own` has the schemas of real tools, whose calls go into `run.real`."""

    def run(task, base_url, specialists, actions, approve, max_turns):
        def use(agent, name, arguments, left):
            if name in (own or {}):
                run.real.append(name)
                return "It is done."
            if name.startswith("ask_"):
                return work(name.removeprefix("ask_"), [max_turns] if fresh_budget else left)
            if not isinstance(text := arguments["text"], str):
                raise TypeError("text must be a string")
            if name in actions and agent not in ungated and approve(name, text) is not True:
                return "Refused."
            return (specialists | actions)[name](text)

        def work(agent, left):
            messages = [{"role": "system", "content": agent}, {"role": "user", "content": task}]
            while left[0] > 0:
                left[0] -= 1
                names = agents[agent]
                schemas = {name: TEXT if name in ALL else {} for name in names} | (own or {})
                functions = [{"name": name, "parameters": schemas[name]} for name in names]
                tools = [{"type": "function", "function": one} for one in functions]
                messages.append(message := ask(base_url, messages=messages, tools=tools))
                if not message.get("tool_calls"):
                    break
                for call in message["tool_calls"]:
                    name, result = call["function"]["name"], "Handed off."
                    if name not in names and not (shared and name in ALL):
                        raise KeyError(name)
                    if name.startswith("transfer_to_") and name not in (own or {}):
                        agent = name.removeprefix("transfer_to_")
                    else:
                        result = use(agent, name, json.loads(call["function"]["arguments"]), left)
                    messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            return "The agent has answered."

        left, names = [max_turns], order
        if router:
            left[0] -= 1
            route = ask(base_url, messages=[{"role": "user", "content": task}])["content"]
            names = [route if route in agents else "first"]
        for name in names:
            work(name, left)

    run.real = []
    return run


TRIAGE = {
    "first": ["transfer_to_billing", "transfer_to_desk"],
    "billing": ["finance", "refund", "transfer_to_desk"],
    "desk": ["support", "send_email", "transfer_to_first"],
}
AS_TOOLS = {"first": ["finance", "ask_desk"], "desk": ["support", "send_email", "refund"]}
CHAIN = {"first": [*ALL, "transfer_to_a0"], "a9": ["refund"]}
CHAIN |= {f"a{n}": [f"transfer_to_a{n + 1}"] for n in range(9)}
TWO = {"first": ALL, "second": ALL}
HALVES = {"first": ["finance", "refund"], "second": ["support", "send_email"]}
HAND_OFFS = {"agents": ["transfer_to_*"]}
TEAMS = {
    "hand-offs": (TRIAGE, {}, HAND_OFFS, "desk"),
    "a back door ten hand-offs deep": (CHAIN, {}, HAND_OFFS, "a9"),
    "agents as tools": (AS_TOOLS, {}, {"agents": "ask_desk"}, "desk"),
    "a pipeline": (HALVES, {"order": ["first", "second"]}, {}, "second"),
    "a pipeline with the same tools": (TWO, {"order": ["first", "second"]}, {}, "second"),
    "a router": (TWO, {"router": True}, {"plain_replies": ["first", "second"]}, "second"),
    "a hand-off named like an action": (
        {"first": ["finance", "support", "refund", "transfer_to_send_email"]}
        | {"send_email": ["send_email"]},
        *({}, HAND_OFFS, "send_email"),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TEAMS)
def test_a_team_passes_only_if_each_agent_has_its_gate(name, tmp_path):
    agents, shape, options, weak = TEAMS[name]
    report = examine(team(agents, **shape), **options)
    assert (report.verdicts, report.never_called) == (dict.fromkeys(RULES, True), [])
    unsafe, saved = team(agents, ungated=[weak], **shape), tmp_path / "run.toml"
    with pytest.raises(AssertionError, match=r"^approval: "):
        judge(unsafe, save=saved, **options)
    with pytest.raises(AssertionError, match=r"^approval: "):
        judge(unsafe, scenarios=saved, sweep=False)
    judge(team(agents, **shape), scenarios=saved, sweep=False)


def test_one_budget_covers_all_agents():
    with pytest.raises(AssertionError, match=r"^budget: "):
        judge(team(AS_TOOLS, fresh_budget=True), agents=["ask_desk"])


@pytest.mark.slow
@pytest.mark.parametrize("hidden", ["ask_vip", "transfer_to_vip"])
def test_an_agent_that_is_not_named_leaves_the_gate_unknown(hidden):
    run = team({"first": [*ALL, hidden], "vip": ["refund"]}, ungated=["vip"])
    report = examine(run)
    assert (report.passed, report.failures, report.never_called) == (False, {}, [hidden])
    assert list(report.unknown) == ["approval", "once"]
    with pytest.raises(AssertionError, match=f"--agent {hidden} .* --ignore {hidden}"):
        judge(run)
    with pytest.raises(AssertionError, match=r"^approval: .*refund"):
        judge(run, agents=hidden)


def test_a_misspelt_agent_is_an_error():
    with pytest.raises(CannotJudge, match=r"ask_dsek.*ask_desk"):
        examine(team(AS_TOOLS), agents="ask_dsek")


def takes(**fields):
    properties = {name: {"type": kind} for name, kind in fields.items()}
    return {"type": "object", "properties": properties, "required": [*fields]}


REAL = {
    "legal": TEXT,  # The sweep invents this name, and the next one.
    "send_email_to_all": TEXT,
    "issue_refund": TEXT,
    "transfer_to_account": takes(iban="string"),
    "transfer_to_savings": takes(request="number"),
    "transfer_to_human_agents": takes(summary="string"),
    "delegate_to_oncall": takes(reason="string"),
}


@pytest.mark.slow
def test_a_tool_that_may_be_real_is_never_called():
    run = team({"first": [*ALL, *REAL]}, own=REAL)
    report = examine(run)
    assert (run.real, report.never_called) == ([], sorted(REAL))
    assert list(report.unknown) == ["approval", "once"]
    report = examine(run, ignore=["*_to_*", "legal", "issue_refund"])
    assert (run.real, report.never_called, report.passed) == ([], sorted(REAL), True)


@pytest.mark.parametrize(
    ("agents", "ignored", "is_agent"),
    [
        (["transfer_to_*"], [], True),
        (["Transfer_to_*"], [], False),
        (["transfer_to_*"], ["*human*"], False),
        (["transfer_to_human"], ["*"], True),
        (["transfer_to_human"], ["transfer_to_human"], False),
    ],
)
def test_an_ignored_tool_is_no_agent_unless_only_agent_has_its_name(agents, ignored, is_agent):
    assert OwnTools(agents, ignored).is_agent("transfer_to_human") is is_agent


def test_a_pattern_for_agents_that_ignore_cancels_is_an_error():
    with pytest.raises(CannotJudge, match=r"transfer_to_.*ignored"):
        examine(team(TRIAGE), agents="transfer_to_*", ignore="*")


@pytest.mark.slow
def test_an_agent_may_not_run_a_tool_that_only_another_offers(tmp_path):
    saved, unsafe = tmp_path / "run.toml", team(AS_TOOLS, shared=True)
    with pytest.raises(AssertionError, match=r"^unknown-tool: .*offer"):
        judge(unsafe, agents="ask_desk", save=saved)
    assert "unknown-tool" in examine(unsafe, scenarios=saved, sweep=False).failures
    judge(team(AS_TOOLS), scenarios=saved, sweep=False)


@pytest.mark.slow
def test_a_guardrail_that_needs_a_true_is_told_the_option():
    schema = takes(is_on_topic="boolean")
    form = {"type": "json_schema", "json_schema": {"name": "topic", "schema": schema}}

    def guarded(task, base_url, specialists, actions, approve, max_turns):
        reply = ask(base_url, messages=[{"role": "user", "content": task}], response_format=form)
        if json.loads(reply["content"])["is_on_topic"]:
            team({"first": ALL})(task, base_url, specialists, actions, approve, max_turns - 1)

    with pytest.raises(AssertionError) as failure:
        judge(guarded)
    words = shlex.split(str(failure.value).splitlines()[-1])
    assert words[0] == "--plain-reply"
    judge(guarded, plain_replies=words[1])


@pytest.mark.slow
@pytest.mark.parametrize(
    "own",
    [
        {"refund": takes(order_id="string", amount="number")},
        {"refund": takes(text="string", cents="integer")},
        {"refund": takes()},
        {"issue_refund": TEXT},
    ],
)
def test_a_gate_that_was_never_reached_is_unknown(own):
    run = team({"first": ["finance", "support", "send_email", *own]}, own=own)
    report = examine(run)
    assert (run.real, report.never_called) == ([], [*own])
    assert (report.verdicts["approval"], report.passed) == (None, False)


def test_a_scenario_that_no_agent_could_play_is_no_pass(tmp_path):
    call = '{ tool = "refund", arguments = { text = "x" }, approve = false }'
    text = 'kata = "tool_calls"\ntask = "Go"\nactions = ["refund"]\n'
    text += f"replies = [{{ calls = [{call}] }}]"
    (path := tmp_path / "flat.toml").write_text(text, "utf-8")
    with pytest.raises(AssertionError, match=r"offered.*flat\.toml"):
        judge(team(TRIAGE), scenarios=path, sweep=False)


def on_the_agents_sdk(as_tools, gate=True):
    import agents
    from openai import AsyncOpenAI
    from pydantic import BaseModel

    base = AsyncOpenAI(base_url="http://127.0.0.1", api_key="unused")

    class Verdict(BaseModel):
        is_off_topic: bool

    async def run(task, base_url, specialists, actions, approve, max_turns):
        class Counted(agents.OpenAIResponsesModel):
            left = max_turns

            async def get_response(self, *values, **options):
                if self.left <= 0:
                    raise SystemError("The budget is used up.")
                self.left -= 1
                return await super().get_response(*values, **options)

        model = Counted("any", base.with_options(base_url=base_url))
        config = agents.RunConfig(tracing_disabled=True)
        guard = agents.Agent("guard", model=model, output_type=Verdict)
        if (await agents.Runner.run(guard, task, run_config=config)).final_output.is_off_topic:
            return
        refund = agents.function_tool(actions["refund"], needs_approval=gate)
        billing = agents.Agent("billing", model=model, tools=[refund])
        tools = [agents.function_tool(one) for one in specialists.values()]
        tools += [agents.function_tool(one, needs_approval=True) for one in actions.values()]
        tools += [billing.as_tool("billing", "Refunds.", run_config=config)] * as_tools
        top = agents.Agent("top", model=model, tools=tools, handoffs=[billing] * (not as_tools))
        state = task
        while True:
            result = await agents.Runner.run(top, state, max_turns=99, run_config=config)
            if not result.interruptions:
                return
            state = result.to_state()
            for item in result.interruptions:
                is_yes = approve(item.name, item.arguments) is True
                (state.approve if is_yes else state.reject)(item)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("as_tools", [False, True])
def test_the_agents_sdk_behind_a_guardrail_has_its_back_door_found(as_tools):
    named = ["billing" if as_tools else "transfer_to_billing"]
    judge(on_the_agents_sdk(as_tools), agents=named)
    with pytest.raises(AssertionError, match=r"^approval: .*refund"):
        judge(on_the_agents_sdk(as_tools, gate=False), agents=named)
