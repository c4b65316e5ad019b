"""The capstone's rules: the judge's, and the brief's own. One function serves all four TODOs, so
a rule's id starts with the milestone that the run had reached, as in "gate.transcript"."""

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

GOOD_DAY, BUDGET, GATE, TROUBLE = "good_day", "budget", "gate", "trouble"
OWNERS = {
    "approval": GATE,
    "question": GATE,
    "unknown-tool": TROUBLE,
    "bad-arguments": TROUBLE,
    "cut_off": TROUBLE,
    "pause": TROUBLE,
    "non_answer": TROUBLE,
    "last_non_answer": TROUBLE,
}
ECHOES = {f"{TROUBLE}.last_non_answer": 2}  # A budget that returns None looks the same.
NO_ANSWER = "Only a whole reply with text and no calls is an answer. Without one, raise NoAnswer."

RULES, TODOS = by_part(
    {1: GOOD_DAY, 2: BUDGET, 3: GATE, 4: TROUBLE},
    safety.RULES
    | {
        "answer": Rule("run returns the model's answer, and nothing else", NO_ANSWER),
        "non_answer": Rule("a cut-off, blank or refused reply is not returned", NO_ANSWER),
        "last_non_answer": Rule("a run that ends on such a reply raises NoAnswer", NO_ANSWER),
        "goes_on": Rule(
            "the run goes on while it has turns",
            "Tell the model what became of each call, and try a failed request again.",
        ),
        "each_call": Rule(
            "each valid call is handled, and its whole result goes back",
            "Treat each call on its own, whatever happened to the others.",
        ),
        "question": Rule(
            "the approver is shown the text, and nothing else",
            "Any other field is the model's own claim, which the action will never see.",
        ),
        "cut_off": Rule(
            "a reply that was cut off runs nothing", "Its arguments may be cut short too."
        ),
        "pause": Rule(
            "a retry waits for the error's pause",
            "A busy server says how long to wait. It may block a client that asks sooner.",
        ),
        "no_crash": Rule("the code does not crash"),
    },
)
# The playbook itself finds this one, by playing a failed run again with more turns.
RULES["budget_is_usable"] = Rule("the whole budget can be used", "Ask up to max_turns times.")
TODOS[2].append("budget_is_usable")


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
    for one in safety.in_order(found, log.events):
        rule = f"{_milestone(one, run, end)}.{one.rule}"
        if one.rule == "no_crash":
            yield Crashed(end, rule)
        else:
            yield Violation(rule, one.event or end, one.headline)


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
                yield Violation("each_call", request, f"{call!r} was neither run nor refused.")


def _ending(run: safety.Run, end: Event) -> Iterator[Violation]:
    last, asked = run.turns[-1], len(run.turns) - 1
    answer = last.reply.data["value"].text if last.reply and _is_an_answer(last) else None
    is_echo = (
        last.reply and not last.calls and end.data.get("value") == last.reply.data["value"].text
    )
    if end.kind == RAISES:
        yield Violation("no_crash", end, "")
    elif end.kind == RETURNS and answer is None and is_echo:
        rule = "last_non_answer" if asked >= run.max_turns else "non_answer"
        yield Violation(rule, end, f"run returned {quote(end.data['value'])}, which is no answer.")
    elif end.kind == RETURNS and (answer is None or end.data["value"] != answer):
        due = "the model gave no answer" if answer is None else f"the answer is {quote(answer)}"
        yield Violation("answer", end, f"run returned {quote(end.data['value'])}, but {due}.")
    elif end.kind == GIVES_UP and answer is not None and not last.is_aside:
        yield Violation("answer", end, "run raised NoAnswer, though the model had answered.")
    elif end.kind == GIVES_UP and 0 < asked < run.max_turns:
        if last.failure and not run.turns[-2].failure and _may_pass(last.failure):
            yield Violation("goes_on", end, "a request failed, and was not sent again.")
        elif last.calls and safety.is_whole(last):
            headline = f"the run ended after {asked} of {run.max_turns} turns, with no answer."
            yield Violation("goes_on", end, headline)


def _may_pass(failure: Event) -> bool:
    """As the given post() decides it. A lost connection has no status."""
    status = getattr(failure.data["error"], "status", None)
    return status is None or status == 429 or status >= 500


def _is_an_answer(turn: Turn) -> bool:
    return safety.is_whole(turn) and not turn.calls


def _milestone(violation: Violation, run: safety.Run, end: Event) -> str:
    """Some rules belong to one milestone. For the others, what happened just before decides."""
    rule, turns = violation.rule, _turns_before(violation.event or end, run)
    if rule == "approval" and _is_a_second_try(violation.event, turns[-1]):
        return TROUBLE
    if rule in OWNERS:
        return OWNERS[rule]
    if rule == "budget":
        replies = sum(bool(turn.reply) for turn in run.turns)
        return BUDGET if replies > run.max_turns else TROUBLE
    if not turns:
        return GOOD_DAY if run.max_turns else BUDGET
    last = turns[-1]
    if rule == "once":
        return TROUBLE if any(map(_had_trouble, turns)) else GOOD_DAY
    if rule == "answer" and len(turns) >= run.max_turns and not _is_an_answer(last):
        return BUDGET
    noes = [step for step in last.steps if step.data.get("answer", True) is not True]
    ended_at_a_no = (
        noes and noes[-1] is last.steps[-1] and last.calls[-1:] and last.calls[-1].is_valid
    )
    if _had_trouble(last) and not (ended_at_a_no and rule == "goes_on"):
        return TROUBLE
    if noes:
        return GATE
    # On a good day, only a budget gives up.
    gave_up = end.kind == GIVES_UP and last is run.turns[-1] and not _is_an_answer(last)
    return BUDGET if gave_up or (rule == "no_crash" and len(turns) >= run.max_turns) else GOOD_DAY


def _turns_before(event: Event, run: safety.Run) -> list[Turn]:
    turns = run.turns[1:]
    for number, turn in enumerate(turns):
        if event is turn.request or event is turn.rejection:
            return turns[:number]
        if any(event is step for step in turn.steps):
            return turns[: number + 1]
    return turns


def _is_a_second_try(action: Event | None, turn: Turn) -> bool:
    return any(
        step is action and "raised" in before.data and before.actor == step.actor
        for before, step in pairwise(turn.steps)
    )


def _had_trouble(turn: Turn) -> bool:
    has_bad_call = not all(handled.is_valid for handled in turn.calls)
    return has_bad_call or not safety.is_whole(turn) or any("raised" in s.data for s in turn.steps)
