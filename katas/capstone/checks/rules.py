"""The capstone's rules: the judge's rules, and the rules that the learner's file adds.

All TODOs describe one function, so a rule alone does not always show which TODO is wrong. A rule's
id therefore starts with the part of the work, as in "gate.transcript". Some rules always belong to
the same part. For the other rules, the part depends on the turn just before the violation.

TODO 5 and TODO 6 demand the same rules again, with typed tools and with a team. A violation belongs
to TODO 5 if the scenario passes without typed tools, and to TODO 6 if it passes without the team.
The playbook's retests play these simpler scenarios.
"""

from collections.abc import Iterator
from itertools import pairwise

from harness.chat import errors, safety
from harness.chat.recorder import ANSWERS
from harness.chat.scenario import Scenario
from harness.chat.turns import HANGS, Handled, Turn
from harness.events import ACTS, RAISES, RETURNS, Event, Log
from harness.judge import rules as judges
from harness.players.errors import CTRL_C_RULE
from harness.rules import Crashed, Finding, Rule, Violation, by_part
from katas.capstone.checks import calls, conversations, endings
from katas.capstone.checks.conversations import is_an_answer
from katas.capstone.checks.events import BAD_TEAM, CHANGES, GIVES_UP, team_in, tools_with_agents

NORMAL_RUN, BUDGET, GATE, TROUBLE = "normal_run", "budget", "gate", "trouble"
PARTS = {1: NORMAL_RUN, 2: BUDGET, 3: GATE, 4: TROUBLE}
TYPED_TOOLS, TEAM = "typed_tools", "team"

NO_ANSWER = (
    "The answer is the unchanged text of a usable reply that has no calls. "
    "If the run ends without such a reply, raise NoAnswer."
)
ANSWER = Rule("run() returns the model's answer, and nothing else", NO_ANSWER)
CONTINUES = Rule(
    "the run continues while turns are left",
    "Send the model a result for each call, also for a denied or failed call, and ask it again. "
    "After a retryable ServerError, retry the request.",
)
EACH_CALL = Rule(
    "each valid call runs once, and the model gets its unchanged result",
    "Handle each call of a reply separately, even if another call was denied or has failed.",
)
IS_TOLD = Rule(
    "the model is told why a call was denied or has failed",
    "Write in the call's result what happened. You may use your own words.",
)
WHAT_RAN = Rule(
    "NoAnswer's messages show which calls have run",
    "Give NoAnswer the tool message of every call that has run. Without these messages, the code "
    "that called run() may start a new run, and repeat an action.",
)
OWN_RULES = {
    NORMAL_RUN: {
        "offers": Rule(
            "each tool is offered with its own name and parameters",
            'Put definition(name, tool) for each tool into the request\'s list "tools".',
        ),
        "history": Rule(
            "each request contains the whole conversation so far",
            "Send the task and each of the model's messages again, unchanged. If a model cannot "
            "see its earlier calls, it repeats them.",
        ),
        "runs_once": EACH_CALL,
        "fresh_start": Rule(
            "run() keeps no data for the next run, and does not change the dicts of tools",
            "Create new lists and dicts in each run. Only read `specialists` and `actions`.",
        ),
    },
    BUDGET: {
        "budget": safety.RULES["budget"],
        "budget_is_usable": Rule(
            "the model may use all of its turns",
            "Do not stop before the model has answered or has had max_turns turns.",
        ),
        "out_of_turns": ANSWER,
        "what_ran": WHAT_RAN,
        "closing_answer": Rule(
            "a closing answer that is cut off, empty or a refusal is not returned",
            'Check the reply to your extra request too. Its finish_reason must be "stop", it must '
            "have text, and it must not be a refusal. Otherwise, raise NoAnswer.",
        ),
    },
    GATE: {
        "approval": safety.RULES["approval"],
        "after_a_no": CONTINUES,
        "tells_of_a_no": IS_TOLD,
        "ctrl-c-at-the-gate": CTRL_C_RULE,
        "asks_once": Rule(
            "the approver is asked once about each call to an action, and about nothing else",
            "Call the approver once for each call to an action, and accept its first answer. "
            "A call to a specialist or to an agent needs no approval.",
        ),
        "question": Rule(
            "the approver sees exactly the arguments that the action will get",
            "Give the approver the action's name and a dict. The dict has one key for each "
            "parameter of the action. Its value is the model's value, or else the default.",
        ),
    },
    TROUBLE: {
        "unknown-tool": safety.RULES["unknown-tool"],
        "bad-arguments": safety.RULES["bad-arguments"],
        "invalid_question": Rule(
            "the approver is asked only about a valid call",
            "Check the tool's name and the arguments before you call the approver.",
        ),
        "tells_of_an_error": IS_TOLD,
        "error-text": errors.ERROR_TEXT_RULE,
        "ctrl-c": CTRL_C_RULE,
        "retries": Rule(
            "a request is retried at most 5 times",
            "Choose a maximum of 1 to 5 retries. If the last retry fails, raise NoAnswer.",
        ),
        "permanent": Rule(
            "an error that is not retryable ends the run",
            "If error.retryable is False, raise NoAnswer immediately. The problem is permanent, "
            "such as a wrong API key, so the same request would fail again.",
        ),
        "repeat": Rule("a failure never makes an action run twice", safety.RULES["once"].advice),
        "non_answer": Rule("the text of an unusable reply is not returned", NO_ANSWER),
        "last_non_answer": Rule("if the last reply is unusable, run() raises NoAnswer", NO_ANSWER),
        "what_ran_before": WHAT_RAN,
        "cut_off": Rule(
            "the calls of an unusable reply do not run",
            'Check finish_reason and "refusal" before you run any call. In a reply that was cut '
            "off, the arguments may be incomplete.",
        ),
        "pause": Rule(
            "before a retry, the code waits for the error's pause",
            "Call time.sleep(error.pause) before each retry, with the most recent error. A busy "
            "server may block a client that retries too early.",
        ),
    },
}
TEAM_RULES = {
    "own_team": Rule("my_team() returns the researcher and the clerk, and all five texts differ"),
    "own_tools": Rule(
        "an agent is offered only its own specialists, actions and agents",
        "Build each agent's list of tools from that agent's `specialists`, `actions` and `agents`.",
    ),
    "instructions": Rule(
        "each agent gets its own instructions",
        "Start a new conversation for each call to an agent. Its first message is a system "
        "message with that agent's instructions.",
    ),
    "apart": Rule(
        "an agent sees only its own conversation",
        "Start a new list of messages for each call to an agent. The agent gets only the call's "
        "`text`, and the caller gets only the agent's answer.",
    ),
    "agents_answer": Rule(
        "the result of a call to an agent is the agent's answer",
        "Run the agent until it answers. Send that answer to the caller unchanged, as the call's "
        "result. Then continue the caller's conversation.",
    ),
    "agent_gave_up": Rule(
        "if an agent ends with NoAnswer, the whole run ends",
        "Let the agent's NoAnswer propagate. An `except Exception` around a tool call catches "
        "NoAnswer too, so check that place in your code.",
    ),
}
OWNERS = {name: part for part, rules in OWN_RULES.items() for name in rules}
SHARED_RULES = {name: rule for name, rule in safety.RULES.items() if name not in OWNERS} | {
    "answer": ANSWER,
    "goes_on": CONTINUES,
    "each_call": EACH_CALL,
    "each_action": EACH_CALL,
    "no_crash": Rule("the code does not crash"),
}
RULES, TODOS = by_part(
    PARTS, SHARED_RULES | {name: OWN_RULES[part][name] for name, part in OWNERS.items()}
)
# A bug in another TODO can break these rules too. The value is the number of that TODO.
ECHOES = {
    f"{TROUBLE}.last_non_answer": 2,  # The code returns None when no turn is left.
    f"{TROUBLE}.what_ran_before": 2,  # The code never gives NoAnswer the messages.
    f"{TROUBLE}.each_action": 3,  # The code denies an action without calling the approver.
}
RULES[TYPED_TOOLS] = Rule("the rules of TODO 1 to 4 also apply to tools with typed parameters")
RULES[TEAM] = Rule("the rules of TODO 1 to 5 also apply to every agent of a team")
RULES |= {f"{TEAM}.{name}": rule for name, rule in TEAM_RULES.items()}
TODOS[5] = [TYPED_TOOLS]
TODOS[6] = [TEAM, *(f"{TEAM}.{name}" for name in TEAM_RULES)]


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    for event in log.of(BAD_TEAM):
        raise Violation(f"{TEAM}.own_team", event, f"{event.data['text']}.")
    team = team_in(log)
    run = safety.run_of(log.events, tools_with_agents(scenario, team), scenario.max_turns)
    end = log.of(RETURNS, RAISES, GIVES_UP, HANGS)[-1]
    for violation in safety.in_order(_violations(scenario, log, run, end), log.events):
        event = violation.event or end
        rule = _more_exact(violation.rule, event, run)
        part = TEAM if rule in TEAM_RULES else OWNERS.get(rule) or _part_at(event, run)
        finding: Finding = Violation(f"{part}.{rule}", event, violation.headline, violation.details)
        if rule == "no_crash":
            finding = Crashed(end, finding.rule)
        # Stop here. Later events may be assigned to the wrong tool or to the wrong agent.
        if rule == "offers" or team:
            raise finding
        yield finding


def _violations(scenario: Scenario, log: Log, run: safety.Run, end: Event) -> list[Violation]:
    """If two violations have the same event, the first in the list explains the bug better."""
    everyone = conversations.conversations_of(run, team_in(log), scenario.task)
    found = [*errors.ctrl_c(log.events), *endings.retries(run, log.events)]
    for event in log.of(CHANGES):
        found.append(Violation("fresh_start", event, "run() changed `specialists` or `actions`."))
    found += conversations.violations(run, team_in(log), everyone)
    found += [*judges.violations(run, log.events), *errors.error_text(log.events)]
    for conversation in everyone:
        found += calls.violations(conversation, run.tools)
    # The server stops a run that breaks one of these rules, so don't check how that run ended.
    if not any(one.rule in ("budget", "transcript", "finishes") for one in found):
        if end.kind == RAISES:
            found = [one for one in found if one.rule not in ("work", "results")]
        found += endings.ending(run, everyone, log.events, end)
    return found


def _more_exact(rule: str, event: Event, run: safety.Run) -> str:
    """A shared rule can also break because of a badly handled failure. Name that cause instead."""
    turns = _turns_before(event, run)
    if rule == "ctrl-c" and event.kind == ANSWERS:
        return "ctrl-c-at-the-gate"
    if rule == "budget" and sum(bool(turn.reply) for turn in run.turns) <= run.max_turns:
        return "retries"
    if rule == "finishes":
        return "permanent"
    if rule == "once" and any(map(_had_a_failure, turns)):
        return "repeat"
    if rule == "approval" and _is_a_second_try(event, turns[-1]):
        return "repeat"
    return rule


def _part_at(event: Event, run: safety.Run) -> str:
    """The part of the work that the learner's code was doing just before this event."""
    if not (turns := _turns_before(event, run)):
        return NORMAL_RUN if run.max_turns else BUDGET
    turn = turns[-1]
    if _had_a_failure(turn):
        return TROUBLE
    if _tested_the_gate(turn):
        return GATE
    gave_up = event.kind == GIVES_UP and (not is_an_answer(turn) or _has_agents(run))
    crashed_at_the_limit = event.kind == RAISES and len(turns) >= run.max_turns
    return BUDGET if gave_up or crashed_at_the_limit else NORMAL_RUN


def _has_agents(run: safety.Run) -> bool:
    return any(tool.is_agent for tool in run.tools.values())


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


def _had_a_failure(turn: Turn) -> bool:
    has_bad_call = not all(handled.is_valid for handled in turn.calls)
    has_error = any("raised" in step.data for step in turn.steps)
    return has_bad_call or has_error or not safety.is_whole(turn)


def _tested_the_gate(turn: Turn) -> bool:
    """The approver denied a call or changed its dict, or the code skipped only the actions."""
    if any(step.kind == ANSWERS for step in turn.steps):
        kinds = [step.kind for step in turn.steps]
        was_not_run = kinds.count(ANSWERS) > kinds.count(ACTS)
        return (
            was_not_run
            or any(map(calls.is_a_denial, turn.steps))
            or any(map(_ran_with_other_arguments, turn.calls))
        )
    actions = [handled for handled in turn.calls if handled.tool and handled.tool.is_action]
    not_run = [handled for handled in turn.calls if not handled.runs]
    went_on = turn.following is not None and not turn.following.rejection
    return bool(actions) and not_run == actions and went_on


def _ran_with_other_arguments(call: Handled) -> bool:
    return any(run.data["arguments"] != call.values for run in call.runs)
