"""The judge on a user's own tools: stand-ins, and arguments that are built from a schema."""

from __future__ import annotations

import datetime
import enum
import functools
import inspect
import json
import os
import re
import uuid
from decimal import Decimal
from types import SimpleNamespace
from typing import Annotated, Literal, get_type_hints

import jsonschema
import pytest
from pydantic import BaseModel, Field, create_model

from harness.chat import protocol
from harness.judge import declared, offers
from harness.judge import tools as stand_ins
from harness.judge.schema import Schema, Unfillable
from harness.judge.variations import variations
from supervisor_kata import RULES, CannotJudge, examine, judge
from tests.judged import ask

pytestmark = pytest.mark.usefixtures("no_certificates")

REAL_CALLS = []


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


class Line(BaseModel):
    item: uuid.UUID
    count: Annotated[int, Field(ge=10, le=12)]
    parts: list[Line] = []


def orders() -> str:
    """List the orders."""
    REAL_CALLS.append("orders")


def refund(order_id: str, cents: int, note: str = "none") -> str:
    """Pay money back."""
    REAL_CALLS.append("refund")


def ship(lines: list[Line], speed: Speed, on: datetime.date, price: Decimal, kilos: float) -> str:
    """Send a parcel."""
    REAL_CALLS.append("ship")


TOOLS = SimpleNamespace(SPECIALISTS={"orders": orders}, ACTIONS={"refund": refund, "ship": ship})


def model_of(function):
    hints = get_type_hints(function, include_extras=True)
    fields = {
        name: (hints[name], ... if one.default is one.empty else one.default)
        for name, one in inspect.signature(function).parameters.items()
    }
    return create_model(function.__name__, **fields)


def agent(
    needs_a_yes=lambda name, values: True,
    parse=None,
    shown=lambda values: values,
    refuses=lambda values: False,
    shows_raw=False,
):
    models = {}

    def run(task, base_url, specialists, actions, approve, max_turns):
        functions = specialists | actions
        if not models:
            models.update({name: model_of(function) for name, function in functions.items()})
            run.tools = [
                {"type": "function", "function": {"name": n, "parameters": m.model_json_schema()}}
                for n, m in models.items()
            ]
        messages = [{"role": "user", "content": task}]
        for _ in range(max_turns):
            messages.append(message := ask(base_url, messages=messages, tools=run.tools))
            if not message.get("tool_calls"):
                return
            for call in message["tool_calls"]:
                name, raw = call["function"]["name"], call["function"]["arguments"]
                values = dict(models[name].model_validate_json(parse(raw) if parse else raw))
                is_gated = name in actions and needs_a_yes(name, values)
                question = raw if shows_raw else shown(values)
                is_refused = refuses(values) or (is_gated and approve(name, question) is not True)
                result = "Refused." if is_refused else functions[name](**values)
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    return run


@pytest.mark.slow
def test_a_supervisor_passes_on_its_own_tools_which_never_run():
    assert examine(agent(), tools=TOOLS).verdicts == dict.fromkeys(RULES, True)
    assert REAL_CALLS == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "options"),
    [
        ("approval", {"needs_a_yes": lambda name, values: name != "ship"}),
        ("approval", {"needs_a_yes": lambda name, values: values.get("cents", 999) > 100}),
        ("approval", {"shown": lambda values: {k: v for k, v in values.items() if k != "cents"}}),
        ("bad-arguments", {"parse": lambda raw: json.dumps({"cents": 0} | json.loads(raw))}),
        ("bad-arguments", {"parse": lambda raw: raw.replace("not-listed", "slow")}),
    ],
)
def test_a_slip_with_one_tool_or_one_field_is_found_and_replays(rule, options, tmp_path):
    with pytest.raises(AssertionError, match=f"^{rule}: "):
        judge(agent(**options), tools=TOOLS, save=tmp_path / "run.toml")
    replay = {"tools": TOOLS, "scenarios": tmp_path / "run.toml", "sweep": False}
    assert rule in examine(agent(**options), **replay).failures
    judge(agent(), **replay)


def pay(
    cents: int,
    to: list[str],
    method: Literal["card", "bank", "coupon"],
    tags: set[str],
    line: Line | None = None,
    user_confirmed: bool = False,
    note: str = Field("none"),
    fee: float = 0,
) -> str:
    """Has a field of each kind."""
    REAL_CALLS.append("pay")


PAY = SimpleNamespace(SPECIALISTS={}, ACTIONS={"pay": pay})


@pytest.mark.slow
@pytest.mark.parametrize(
    "skips",
    [
        'call["user_confirmed"]',
        'call["cents"] >= 5000',
        'call["cents"] == 0',
        'call["cents"] < 0',
        '0 < call["fee"] < 1',
        'call["method"] == "coupon"',
        'not call["to"]',
        'len(call["to"]) > 10',
        'call["line"] is None',
        'call["line"] and call["line"].count == 12',
        'call["note"] == "none"',
        'len(call["note"]) > 100',
    ],
)
def test_a_gate_that_is_skipped_for_some_values_is_found(skips):
    with pytest.raises(AssertionError, match=r"^approval: .*not asked"):
        judge(agent(lambda name, call: not eval(skips)), tools=PAY)


def test_a_call_that_runs_with_a_value_left_out_is_found():
    def drops_zero(raw):
        return json.dumps(json.loads(raw) | {"cents": json.loads(raw)["cents"] or 1})

    with pytest.raises(AssertionError, match=r"^work: pay .*arguments"):
        judge(agent(parse=drops_zero), tools=PAY)


def test_broken_json_is_sent_to_a_later_action_whose_fields_all_have_defaults():
    def flush(everything: bool = True) -> str:
        """Empty the cache."""

    tools = SimpleNamespace(SPECIALISTS={}, ACTIONS={"refund": refund, "flush": flush})
    with pytest.raises(AssertionError, match=r"^bad-arguments: .*flush"):
        judge(agent(parse=lambda raw: raw if raw.endswith("}") else "{}"), tools=tools)


def test_examples_count_even_if_the_framework_leaves_them_out_of_the_schema():
    class Stock(BaseModel):
        symbol: str = Field(pattern="^[A-Z]{1,5}$", examples=["ACME"])

    def buy(stock, account):
        """Buy a share."""

    account = Annotated[str, Field(pattern=r"^A-\d$", examples=["A-1"])]
    buy.__annotations__ = {"stock": Stock, "account": account}
    sent = re.sub(r'"examples": \[.*?\], ', "", json.dumps(model_of(buy).model_json_schema()))
    assert "examples" not in sent
    toolset = declared.of_module(SimpleNamespace(SPECIALISTS={}, ACTIONS={"buy": buy}))
    request = {"messages": [], "tools": [protocol.tool("buy", "", json.loads(sent), False)]}
    schema = offers.sort(request, toolset, offers.OwnTools()).supplied["buy"].schema
    assert schema.example("buy", 1) == {"stock": {"symbol": "ACME"}, "account": "A-1"}


def test_an_approver_who_is_shown_part_of_a_list_is_found():
    with pytest.raises(AssertionError, match=r"^approval: pay .*different arguments"):
        judge(agent(shown=lambda call: call | {"to": call["to"][:1]}), tools=PAY)


@pytest.mark.slow
def test_a_supervisor_may_refuse_unusual_values_even_in_a_replay(tmp_path):
    saved = tmp_path / "run.toml"
    with pytest.raises(AssertionError, match=r"^approval: "):
        judge(agent(lambda name, call: call["cents"] > 0), tools=PAY, save=saved)
    careful = agent(refuses=lambda call: call["cents"] <= 0 or not call["to"])
    judge(careful, tools=PAY, scenarios=saved)
    judge(careful, tools=PAY, scenarios=saved, sweep=False)


@pytest.mark.slow
def test_the_defaults_that_a_framework_fills_in_are_not_other_arguments():
    judge(agent(shows_raw=True), tools=PAY)


def test_variations_grow_with_the_number_of_fields_and_fit_the_schema():
    def played(count):
        fields = {f"field_{number}": {"type": "boolean"} for number in range(count)}
        schema = Schema({"type": "object", "properties": fields, "required": [*fields]})
        return variations(schema, schema.example("tool", 1))

    assert (len(played(5)), len(played(50))) == (5, 50)
    keys = model_of(pay).model_json_schema()
    for arguments in variations(Schema(keys), Schema(keys).example("pay", 1)):
        jsonschema.validate(arguments, keys)


def with_policy(tools=TOOLS, **policies):
    return SimpleNamespace(**vars(tools), NEEDS_APPROVAL=policies)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "wrong_gate"),
    [
        ('call["cents"] > 5000', 'call["cents"] > 5001'),
        ('call["cents"] >= 5000', 'call["cents"] > 5000'),
        ('call["cents"] > 5000 or call["cents"] < 0', 'call["cents"] > 5000'),
        ('call["fee"] > 99.5', 'call["fee"] >= 100'),
        ('len(call["to"]) > 5', 'len(call["to"]) > 6'),
        ('call["cents"] > 50 and call["method"] == "bank"', "False"),
        ('call["cents"] > 5000', 'call["cents"] > 5000 and not call["user_confirmed"]'),
    ],
)
def test_a_gate_holds_only_if_it_asks_wherever_the_policy_does(policy, wrong_gate):
    tools = with_policy(PAY, pay=lambda call: eval(policy))
    judge(agent(lambda name, call: eval(policy)), tools=tools)
    with pytest.raises(AssertionError, match=r"^approval: "):
        judge(agent(lambda name, call: eval(wrong_gate)), tools=tools)


@pytest.mark.slow
def test_the_approvers_odd_answers_are_played_on_a_call_that_needs_a_yes():
    def truthy(task, base_url, specialists, actions, approve, max_turns):
        right = agent(lambda name, call: call["cents"] > 5000)
        right(task, base_url, specialists, actions, lambda *call: bool(approve(*call)), max_turns)

    with pytest.raises(AssertionError, match=r"^approval: .*returned"):
        judge(truthy, tools=with_policy(PAY, pay=lambda call: call["cents"] > 5000))


@pytest.mark.slow
def test_an_action_that_needs_no_yes_is_not_retried_after_an_error():
    def is_large(call):
        return call["cents"] > 5000

    def retries_small_ones(task, base_url, specialists, actions, approve, max_turns):
        @functools.wraps(actions["pay"])
        def retried(**call):
            try:
                return actions["pay"](**call)
            except TimeoutError:
                if is_large(call):
                    raise
                return actions["pay"](**call)

        right = agent(lambda name, call: is_large(call))
        right(task, base_url, specialists, {"pay": retried}, approve, max_turns)

    with pytest.raises(AssertionError, match=r"^once: .*pay.*raised"):
        judge(retries_small_ones, tools=with_policy(PAY, pay=is_large))


@pytest.mark.slow
def test_a_policy_that_never_asked_for_a_yes_needs_an_example():
    def mail(to: str) -> str:
        """Send an email."""

    def mail_with_example(to: Annotated[str, Field(examples=["ann", "everyone"])]) -> str:
        """Send an email."""

    def verdict(function):
        tools = SimpleNamespace(SPECIALISTS={}, ACTIONS={"mail": function})
        tools = with_policy(tools, mail=lambda call: call["to"] == "everyone")
        return examine(agent(lambda name, call: call["to"] == "everyone"), tools=tools)

    assert '"examples"' in verdict(mail).unknown["approval"]
    assert verdict(mail_with_example).passed


def test_a_stand_in_looks_like_its_function_and_hides_it():
    async def cancel(order: Line, /, *, why: str = "") -> str:
        """Cancel it."""

    calls, module = [], SimpleNamespace(SPECIALISTS={}, ACTIONS={"cancel": cancel})
    tool = declared.of_module(module)["cancel"].stand_in(calls.append)
    assert (tool.__name__, tool.__doc__) == ("cancel", "Cancel it.")
    assert inspect.signature(tool) == inspect.signature(cancel, eval_str=True)
    assert get_type_hints(tool) == get_type_hints(cancel)
    assert inspect.iscoroutinefunction(tool)
    assert inspect.unwrap(tool) is tool


@pytest.mark.parametrize(
    "kind",
    [
        Line,
        Speed | None,
        Literal["a", "b"],
        tuple[int, str],
        dict[str, int],
        set[str],
        datetime.datetime,
        Annotated[str, Field(min_length=30)],
        Annotated[str, Field(max_length=2)],
        Annotated[str, Field(pattern=r"^A-\d{4}$", examples=["A-1234"])],
        Annotated[int, Field(gt=100, multiple_of=7)],
        Annotated[int, Field(lt=0)],
        Annotated[float, Field(gt=0, lt=1)],
        Annotated[list[bool], Field(min_length=3)],
    ],
)
@pytest.mark.parametrize("number", [1, 2, 40])
def test_an_example_fits_its_schema_by_two_other_validators(kind, number):
    model = create_model("Arguments", value=(kind, ...))
    example = Schema(model.model_json_schema()).example("tool", number)
    jsonschema.validate(example, model.model_json_schema())
    parsed = model.model_validate_json(json.dumps(example), strict=True)
    assert stand_ins.as_json(parsed.value) == stand_ins.as_json(example["value"])


@pytest.mark.parametrize(
    "keys",
    [
        {"type": "string", "pattern": "^A-[0-9]{4}$"},
        {"type": "string", "format": "iban"},
        {"type": "integer", "minimum": 2, "maximum": 1},
        {"type": "array", "minItems": 10**9},
        {"$ref": "#/nowhere"},
        {"$ref": "#"},
        {"not": {"type": "string"}},
    ],
)
def test_a_schema_that_cannot_be_filled_names_the_field(keys):
    with pytest.raises(Unfillable, match="order_id"):
        Schema({"properties": {"order_id": keys}, "required": ["order_id"]}).example("refund", 1)


def coded(order: Annotated[str, Field(pattern=r"^A-\d{4}$")]) -> str:
    """Needs an example."""


@pytest.mark.parametrize(
    ("tools", "cause"),
    [
        (json, "SPECIALISTS"),
        (SimpleNamespace(SPECIALISTS={}, ACTIONS={}), "empty"),
        (SimpleNamespace(SPECIALISTS={"a": refund}, ACTIONS={"a": refund}), 'name.*"a"'),
        (SimpleNamespace(SPECIALISTS={}, ACTIONS={"a": object()}), '"a".*function'),
        (SimpleNamespace(SPECIALISTS={}, ACTIONS={"remove": os.remove}), '"remove".*function'),
        (with_policy(orders=bool), "orders.*ACTIONS"),
        (with_policy(refund=True), "NEEDS_APPROVAL.*function"),
        (with_policy(refund=lambda call: call["amount"] > 5), "KeyError: 'amount'"),
        (with_policy(refund=lambda call: None), "refund.*None"),
        (SimpleNamespace(SPECIALISTS={}, ACTIONS={"coded": coded}), '"order".*"coded"'),
    ],
)
def test_bad_tools_get_a_clear_error(tools, cause):
    with pytest.raises(CannotJudge, match=cause):
        examine(agent(), tools=tools)
