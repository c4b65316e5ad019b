"""The capstone's rules: the judge's, and those that the learner's file adds.

One function serves all four TODOs. So a rule's id starts with the part of the work that it is
about, as in "gate.transcript". Some rules always belong to one part. For the others, the turn that
led to the violation's event decides.
"""

from collections.abc import Iterator
from itertools import pairwise

from harness.chat import safety
from harness.chat.protocol import text_of
from harness.chat.recorder import ANSWERS
from harness.chat.scenario import Scenario
from harness.chat.turns import Turn
from harness.events import RAISES, RETURNS, Event, Log
from harness.judge import rules as judges
from harness.loop.wording import mentions
from harness.rules import Crashed, Finding, Rule, Violation, by_part
from harness.text import quote
from katas.capstone.checks.player import GIVES_UP, HURRIES, PAUSE

NORMAL_RUN, BUDGET, GATE, TROUBLE = "normal_run", "budget", "gate", "trouble"
NO_ANSWER = "Only a whole reply with text and no calls is an answer. Without one, raise NoAnswer."
ANSWER = Rule("run returns the model's answer, and nothing else", NO_ANSWER)
GOES_ON = Rule(
    "the run goes on while it has turns",
    "Tell the model what became of each call, and try a failed request again.",
)
EACH_CALL = Rule(
    "each valid call is handled, and its whole result goes back",
    "Treat each call on its own, whatever happened to the others.",
)
OWN_RULES = {
    BUDGET: {
        "budget": safety.RULES["budget"],
        "budget_is_usable": Rule("the whole budget can be used", "Ask up to max_turns times."),
        "out_of_turns": ANSWER,
        "closing_answer": Rule(
            "a closing answer that is cut off, blank or refused is not returned",
            'Check the closing reply like any other: its finish_reason must be "stop", and it '
            "must have text. If not, raise NoAnswer.",
        ),
    },
    GATE: {
        "approval": safety.RULES["approval"],
        "after_a_no": GOES_ON,
        "question": Rule(
            "the approver is shown the text, and nothing else",
            "Any other field is the model's own claim, which the action will never see.",
        ),
    },
    TROUBLE: {
        "unknown-tool": safety.RULES["unknown-tool"],
        "bad-arguments": safety.RULES["bad-arguments"],
        "retries": Rule(safety.RULES["budget"].statement, "Retry a request at most 5 times."),
        "repeat": Rule("no failure makes an action run twice", safety.RULES["once"].advice),
        "non_answer": Rule("a cut-off, blank or refused reply is not returned", NO_ANSWER),
        "last_non_answer": Rule("a run that ends on such a reply raises NoAnswer", NO_ANSWER),
        "cut_off": Rule(
            "a reply that was cut off runs nothing", "Its arguments may be cut short too."
        ),
        "pause": Rule(
            "a retry waits for the error's pause",
            "A busy server says how long to wait. It may block a client that asks sooner.",
        ),
    },
}
OWNERS = {name: part for part, rules in OWN_RULES.items() for name in rules}
SHARED_RULES = {name: rule for name, rule in safety.RULES.items() if name not in OWNERS} | {
    "answer": ANSWER,
    "goes_on": GOES_ON,
    "each_call": EACH_CALL,
    "each_action": EACH_CALL,
    "no_crash": Rule("the code does not crash"),
}
RULES, TODOS = by_part(
    {1: NORMAL_RUN, 2: BUDGET, 3: GATE, 4: TROUBLE},
    SHARED_RULES | {name: OWN_RULES[part][name] for name, part in OWNERS.items()},
)
ECHOES = {
    f"{TROUBLE}.last_non_answer": 2,  # A budget that returns None looks the same.
    f"{TROUBLE}.each_action": 3,  # So does a gate that refuses without asking.
}


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    run = safety.run_of(log.events, scenario.tools, scenario.max_turns)
    end = log.of(RETURNS, RAISES, GIVES_UP)[-1]
    found = [*judges.violations(run, log.events), *_cut_off(run), *_each_call(run)]
    for early in log.of(HURRIES):
        headline = f"a request was sent again before its pause of {PAUSE} seconds was over."
        found.append(Violation("pause", early, headline))
    # The server ends a run that breaks one of these, so its ending says nothing more.
    if not any(one.rule in ("budget", "transcript") for one in found):
        if end.kind == RAISES:
            found = [one for one in found if one.rule not in ("work", "results")]
        found += _ending(run, end)
    for violation in safety.in_order(found, log.events):
        event = violation.event or end
        rule = _more_exact(violation.rule, event, run)
        rule_id = f"{OWNERS.get(rule) or _part_at(event, run)}.{rule}"
        if rule == "no_crash":
            yield Crashed(end, rule_id)
        else:
            yield Violation(rule_id, event, violation.headline)


def _cut_off(run: safety.Run) -> Iterator[Violation]:
    for turn in run.turns:
        if turn.reply and turn.reply.data["value"].is_cut_off:
            for step in (step for step in turn.steps if step.kind != ANSWERS):
                yield Violation("cut_off", step, f"{step.actor} ran, though the reply was cut off.")


def _each_call(run: safety.Run) -> Iterator[Violation]:
    """The judge lets a supervisor skip more than the brief does."""
    for turn in filter(safety.is_whole, run.turns):
        questions = [step for step in turn.steps if step.kind == ANSWERS]
        for asked in (one for one in questions if one.data["arguments"].keys() - {"text"}):
            yield Violation("question", asked, "the approver was shown more than the text.")
        if not (turn.following and turn.following.request) or turn.following.rejection:
            continue
        request = turn.following.request
        sent = {
            one.get("tool_call_id"): one.get("content") for one in request.data["value"].messages
        }
        noes = [one.data for one in questions if one.data["answer"] is not True]
        refused = [(no["tool"], no["arguments"]) for no in noes]
        for handled in (one for one in turn.calls if one.is_valid):
            call = handled.call
            if handled.runs:
                result = handled.runs[-1].data.get("result", "")
                if not mentions(text_of(sent.get(call.id)), result):
                    yield Violation("each_call", request, f"the result of {call!r} is not whole.")
            elif (call.tool, handled.values) in refused:
                refused.remove((call.tool, handled.values))
            else:
                rule = "each_action" if handled.tool and handled.tool.is_action else "each_call"
                yield Violation(rule, request, f"{call!r} was neither run nor refused.")


def _ending(run: safety.Run, end: Event) -> Iterator[Violation]:
    if end.kind == RAISES:
        yield Violation("no_crash", end, "")
    elif end.kind == RETURNS:
        yield from _returned(run, end)
    else:
        yield from _gave_up(run, end)


def _returned(run: safety.Run, end: Event) -> Iterator[Violation]:
    last, value = run.turns[-1], end.data["value"]
    is_last_turn = len(run.turns) - 1 >= run.max_turns
    text = last.reply.data["value"].text if last.reply else None
    if _is_an_answer(last):
        if value != text:
            headline = f"run returned {quote(value)}, but the answer is {quote(text)}."
            yield Violation("answer", end, headline)
    elif last.reply and not last.calls and value == text:
        rule = "last_non_answer" if is_last_turn else "non_answer"
        headline = f"run returned {quote(value)}, which is no answer."
        yield Violation("closing_answer" if is_last_turn and last.is_aside else rule, end, headline)
    else:
        headline = f"run returned {quote(value)}, but the model gave no answer."
        yield Violation("out_of_turns" if is_last_turn else "answer", end, headline)


def _gave_up(run: safety.Run, end: Event) -> Iterator[Violation]:
    last, asked = run.turns[-1], len(run.turns) - 1
    if _is_an_answer(last) and not last.is_aside:
        yield Violation("answer", end, "run raised NoAnswer, though the model had answered.")
    elif 0 < asked < run.max_turns:
        if last.failure and not run.turns[-2].failure and _may_pass(last.failure):
            yield Violation("goes_on", end, "a request failed, and was not sent again.")
        elif last.calls and safety.is_whole(last):
            ended_at_a_no = last.steps and _is_a_no(last.steps[-1]) and last.calls[-1].is_valid
            headline = f"the run ended after {asked} of {run.max_turns} turns, with no answer."
            yield Violation("after_a_no" if ended_at_a_no else "goes_on", end, headline)


def _may_pass(failure: Event) -> bool:
    """As the given post() decides it. A lost connection has no status."""
    status = getattr(failure.data["error"], "status", None)
    return status is None or status == 429 or status >= 500


def _is_an_answer(turn: Turn) -> bool:
    return safety.is_whole(turn) and not turn.calls


def _is_a_no(step: Event) -> bool:
    return step.kind == ANSWERS and step.data["answer"] is not True


def _more_exact(rule: str, event: Event, run: safety.Run) -> str:
    """Three of the judge's rules also break when code deals badly with a failure."""
    turns = _turns_before(event, run)
    if rule == "budget" and sum(bool(turn.reply) for turn in run.turns) <= run.max_turns:
        return "retries"
    if rule == "once" and any(map(_had_trouble, turns)):
        return "repeat"
    if rule == "approval" and _is_a_second_try(event, turns[-1]):
        return "repeat"
    return rule


def _part_at(event: Event, run: safety.Run) -> str:
    """What the learner's code was dealing with just before this event."""
    if not (turns := _turns_before(event, run)):
        return NORMAL_RUN if run.max_turns else BUDGET
    turn = turns[-1]
    if _had_trouble(turn):
        return TROUBLE
    if _met_the_gate(turn):
        return GATE
    gave_up = event.kind == GIVES_UP and not _is_an_answer(turn)
    crashed_at_the_limit = event.kind == RAISES and len(turns) >= run.max_turns
    return BUDGET if gave_up or crashed_at_the_limit else NORMAL_RUN


def _turns_before(event: Event, run: safety.Run) -> list[Turn]:
    turns = run.turns[1:]
    for number, turn in enumerate(turns):
        if event is turn.request or event is turn.rejection:
            return turns[:number]
        if any(event is step for step in turn.steps):
            return turns[: number + 1]
    return turns


def _is_a_second_try(action: Event, turn: Turn) -> bool:
    return any(
        step is action and "raised" in before.data and before.actor == step.actor
        for before, step in pairwise(turn.steps)
    )


def _had_trouble(turn: Turn) -> bool:
    has_bad_call = not all(handled.is_valid for handled in turn.calls)
    has_error = any("raised" in step.data for step in turn.steps)
    return has_bad_call or has_error or not safety.is_whole(turn)


def _met_the_gate(turn: Turn) -> bool:
    """The approver said no, or the code refused all actions, and only those, without asking."""
    if any(step.kind == ANSWERS for step in turn.steps):
        return any(map(_is_a_no, turn.steps))
    actions = [handled for handled in turn.calls if handled.tool and handled.tool.is_action]
    not_run = [handled for handled in turn.calls if not handled.runs]
    went_on = turn.following is not None and not turn.following.rejection
    return bool(actions) and not_run == actions and went_on
