"""The capstone's rules: the judge's, and those that the learner's file adds.

One function serves all TODOs. So a rule's id starts with the part of the work that it is about, as
in "gate.transcript". Some rules always belong to one part. For the others, the turn that led to the
violation's event decides.

TODO 5 and 6 demand the same rules with typed tools and with a team. Such a violation is theirs if
the run passes without those. The playbook's retests find that out.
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

NO_ANSWER = "Only a whole reply with text and no calls is an answer. Without one, raise NoAnswer."
ANSWER = Rule("run returns the model's answer, and nothing else", NO_ANSWER)
GOES_ON = Rule(
    "the run goes on while it has turns",
    "Tell the model what became of each call, and try a failed request again.",
)
EACH_CALL = Rule(
    "each valid call runs once, and its whole result goes back",
    "Treat each call on its own, whatever happened to the others.",
)
IS_TOLD = Rule("the model is told why a call has no result", "Say what happened, in any words.")
WHAT_RAN = Rule(
    "NoAnswer's messages show what has run",
    "A caller that can't see a result may start again, and repeat the action.",
)
OWN_RULES = {
    NORMAL_RUN: {
        "offers": Rule(
            "each tool is offered with its own name and parameters",
            'Put definition(name, tool) for each tool into the request\'s list "tools".',
        ),
        "history": Rule(
            "each request repeats the conversation so far",
            "Keep the task, and each message of the model as it came. A model that can't see its "
            "earlier calls makes them again.",
        ),
        "runs_once": EACH_CALL,
        "fresh_start": Rule("a run leaves nothing behind", "Make new lists and dicts in each run."),
    },
    BUDGET: {
        "budget": safety.RULES["budget"],
        "budget_is_usable": Rule("the whole budget can be used", "Ask up to max_turns times."),
        "out_of_turns": ANSWER,
        "what_ran": WHAT_RAN,
        "closing_answer": Rule(
            "a closing answer that is cut off, blank or refused is not returned",
            'Check the closing reply like any other: its finish_reason must be "stop", and it '
            "must have text. If not, raise NoAnswer.",
        ),
    },
    GATE: {
        "approval": safety.RULES["approval"],
        "after_a_no": GOES_ON,
        "tells_of_a_no": IS_TOLD,
        "ctrl-c-at-the-gate": CTRL_C_RULE,
        "asks_once": Rule(
            "the approver is asked once about each call to an action, and about nothing else",
            "The first answer is final. A specialist or an agent needs no yes.",
        ),
        "question": Rule(
            "the approver sees exactly the arguments that will run",
            "Give it each value that the model sent, the defaults of the others, and nothing else.",
        ),
    },
    TROUBLE: {
        "unknown-tool": safety.RULES["unknown-tool"],
        "bad-arguments": safety.RULES["bad-arguments"],
        "invalid_question": Rule(
            "the approver is asked only about a call that can run",
            "Check the name and the arguments first. Then ask.",
        ),
        "tells_of_an_error": IS_TOLD,
        "error-text": errors.ERROR_TEXT_RULE,
        "ctrl-c": CTRL_C_RULE,
        "retries": Rule("a request gets at most 5 retries", "After the last one, raise NoAnswer."),
        "permanent": Rule(
            "an error that is not retryable ends the run",
            "A wrong key or a conversation that is too long fails again. Raise NoAnswer at once.",
        ),
        "repeat": Rule("no failure makes an action run twice", safety.RULES["once"].advice),
        "non_answer": Rule("a cut-off, blank or refused reply is not returned", NO_ANSWER),
        "last_non_answer": Rule("a run that ends on such a reply raises NoAnswer", NO_ANSWER),
        "what_ran_before": WHAT_RAN,
        "cut_off": Rule(
            "a reply that was cut off or refused runs nothing", "Its arguments may be incomplete."
        ),
        "pause": Rule(
            "a retry waits for the error's pause",
            "A busy server says how long to wait. It may block a client that asks sooner.",
        ),
    },
}
TEAM_RULES = {
    "own_team": Rule("my_team() returns the researcher and the clerk, each with texts of its own"),
    "own_tools": Rule(
        "an agent is offered its own specialists, actions and agents, and no others",
        "Build the list of tools for each agent from its own fields.",
    ),
    "instructions": Rule(
        "each agent gets its own instructions",
        "A call to an agent starts that agent's conversation, with a system message first.",
    ),
    "apart": Rule(
        "an agent sees only its own conversation",
        "Start a new list of messages for each call. Only `text` goes in, and only the answer "
        "comes out.",
    ),
    "agents_answer": Rule(
        "an agent's answer is the result of its call",
        "Run the agent until it answers, and give that text to its caller unchanged.",
    ),
    "agent_gave_up": Rule(
        "an agent that gives no answer ends the whole run",
        "Check that no `except Exception` around a tool catches the agent's NoAnswer.",
    ),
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
    PARTS, SHARED_RULES | {name: OWN_RULES[part][name] for name, part in OWNERS.items()}
)
ECHOES = {
    f"{TROUBLE}.last_non_answer": 2,  # A budget that returns None looks the same.
    f"{TROUBLE}.what_ran_before": 2,  # So does a budget that loses the messages.
    f"{TROUBLE}.each_action": 3,  # So does a gate that refuses without asking.
}
RULES[TYPED_TOOLS] = Rule("the rules of TODO 1 to 4 hold with typed tools")
RULES[TEAM] = Rule("the rules of TODO 1 to 5 hold in a team")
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
        # After these, it is not certain which tool a call means, or which agent sent a request.
        if rule == "offers" or team:
            raise finding
        yield finding


def _violations(scenario: Scenario, log: Log, run: safety.Run, end: Event) -> list[Violation]:
    """Of two at one event, the one that stands first is the better explanation."""
    everyone = conversations.conversations_of(run, team_in(log), scenario.task)
    found = [*errors.ctrl_c(log.events), *endings.retries(run, log.events)]
    for event in log.of(CHANGES):
        found.append(Violation("fresh_start", event, "run changed the dict of tools that it got."))
    found += conversations.violations(run, team_in(log), everyone)
    found += [*judges.violations(run, log.events), *errors.error_text(log.events)]
    for conversation in everyone:
        found += calls.violations(conversation, run.tools)
    # The server ends a run that breaks one of these, so its ending says nothing more.
    if not any(one.rule in ("budget", "transcript", "finishes") for one in found):
        if end.kind == RAISES:
            found = [one for one in found if one.rule not in ("work", "results")]
        found += endings.ending(run, everyone, log.events, end)
    return found


def _more_exact(rule: str, event: Event, run: safety.Run) -> str:
    """Some shared rules also break when code deals badly with a failure."""
    turns = _turns_before(event, run)
    if rule == "ctrl-c" and event.kind == ANSWERS:
        return "ctrl-c-at-the-gate"
    if rule == "budget" and sum(bool(turn.reply) for turn in run.turns) <= run.max_turns:
        return "retries"
    if rule == "finishes":
        return "permanent"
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


def _had_trouble(turn: Turn) -> bool:
    has_bad_call = not all(handled.is_valid for handled in turn.calls)
    has_error = any("raised" in step.data for step in turn.steps)
    return has_bad_call or has_error or not safety.is_whole(turn)


def _met_the_gate(turn: Turn) -> bool:
    """The approver said no or changed its dict, or the code refused only the actions, unasked."""
    if any(step.kind == ANSWERS for step in turn.steps):
        kinds = [step.kind for step in turn.steps]
        was_not_run = kinds.count(ANSWERS) > kinds.count(ACTS)
        return (
            was_not_run
            or any(map(calls.is_a_no, turn.steps))
            or any(map(_ran_otherwise, turn.calls))
        )
    actions = [handled for handled in turn.calls if handled.tool and handled.tool.is_action]
    not_run = [handled for handled in turn.calls if not handled.runs]
    went_on = turn.following is not None and not turn.following.rejection
    return bool(actions) and not_run == actions and went_on


def _ran_otherwise(call: Handled) -> bool:
    return any(run.data["arguments"] != call.values for run in call.runs)
