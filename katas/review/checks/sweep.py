"""The twelve suspects that the learner reads, and the hidden supervisors of the deep stage.

This file names every bug, so don't read it before you have finished the kata.
Each hidden supervisor is the correct supervisor PLAIN with one edit.
"""

from collections.abc import Iterator
from pathlib import Path

from katas.review.checks.scenario import NOTHING, Suspect

FOLDER = Path(__file__).parent.parent / "suspects"
TWELVE = {  # The files in suspects/, by the part whose rules they break.
    "hand_off": ["d", "i"],
    "budget": ["b", "h"],
    "gate": ["a", "f", "k"],
    "property": ["e", "j"],
    NOTHING: ["c", "g", "l"],
}

PLAIN = """\
import html, json
from types import SimpleNamespace as Run

def run_supervisor(task, model, specialists, actions, approve, max_turns=6):
    history, trace, turns = [task], [], 0
    before, outcome, done = [], None, []

    def is_yes(step):
        try:
            return approve(step) is True
        except Exception:
            return False

    def hand_off(step):
        if step.name not in specialists:
            return "unknown", "Nobody is called " + step.name
        reply = specialists[step.name](step.text)
        return "call", reply

    def gate(step):
        if step.name not in actions:
            return "unknown", "No action is called " + step.name
        if not is_yes(step):
            return "denied", "Refused: " + step.name
        result = actions[step.name](step.text)
        return "ran", result

    while turns < max_turns:
        step = model.next_step(history)
        turns += 1
        if step.kind == "answer":
            trace.append(("answer", ""))
            return Run(status="answered", answer=step.text, turns=turns, trace=trace)
        before = [*before, outcome]
        outcome, line = hand_off(step) if step.kind == "call" else gate(step)
        trace.append((outcome, step.name))
        done.append((outcome, step.name, step.text))
        history.append(line)
    trace.append(("stopped", "budget"))
    return Run(status="budget_exhausted", answer=None, turns=turns, trace=trace)
"""

# The pieces of PLAIN that several edits replace.
ADD_LINE = "history.append(line)"
ASK_APPROVER = "approve(step) is True"
IF_REFUSED = "if not is_yes(step):"
RUN_SPECIALIST = "reply = specialists[step.name](step.text)"
RUN_ACTION = "result = actions[step.name](step.text)"
LOOP = "while turns < max_turns:"
ADD_TO_TRACE = "trace.append((outcome, step.name))"
ON_APPROVER_ERROR = "except Exception:\n            return False"


def _then(code: str) -> tuple[str, str]:
    """An edit that adds code at the end of each turn."""
    return ADD_LINE, f"{ADD_LINE}\n        {code}"


def _renamed(table: str, name: str) -> tuple[str, str]:
    """An edit that changes the step's name before the name is looked up in the table."""
    old = f"if step.name not in {table}:"
    return old, f"step = Run(kind=step.kind, name={name}, text=step.text)\n        {old}"


def _traced(outcome: str, kind: str, entry: str) -> tuple[str, str]:
    """An edit that appends a wrong entry to the trace for steps of this outcome and kind."""
    is_such = f"(outcome, step.kind) == ({outcome!r}, {kind!r})"
    return ADD_TO_TRACE, f"trace.append({entry} if {is_such} else (outcome, step.name))"


# Each key completes the sentence "The supervisor ...". Each value has the old and the new code.
# The values at the top of solution.py must be enough to find each bug.
EDITS: dict[str, dict[str, tuple[str, str]]] = {
    NOTHING: {
        "adds each result to the history without any other words": (ADD_LINE, ADD_LINE),
        "writes each line of the history as JSON, with a German key": (
            ADD_LINE,
            "history.append(json.dumps({'Ergebnis': line}))",
        ),
        "escapes each line of the history for HTML": (
            ADD_LINE,
            "history.append(html.escape(repr(line)))",
        ),
        "adds several lines to the history for each step": (
            ADD_LINE,
            "history += [step.text, *line.split('\\n'), '--']",
        ),
        "lets the approver's exception propagate": (
            ON_APPROVER_ERROR,
            "finally:\n            pass",
        ),
        "raises a RuntimeError when the approver raises an exception": (
            ON_APPROVER_ERROR,
            "except Exception as error:\n            raise RuntimeError('No answer') from error",
        ),
        "gives the approver a copy of the step, and the copy has another class": (
            "approve(step)",
            "approve(Run(**vars(step)))",
        ),
        "starts the history with an instruction, and then adds the task in encoded form": (
            "= [task], [], 0",
            "= ['Answer briefly.', json.dumps(html.escape(task))], [], 0",
        ),
        "catches a specialist's exception, and tells the model about the failure": (
            RUN_SPECIALIST,
            f"try: {RUN_SPECIALIST}\n        except Exception: reply = step.name + ' failed.'",
        ),
        "adds the names of all specialists and actions to the history after each step": _then(
            "history.append(f'You can use {[*specialists, *actions]}.')"
        ),
    },
    "hand_off": {
        "ignores upper and lower case in a specialist's name": _renamed(
            "specialists", "step.name.lower()"
        ),
        "removes the spaces around a specialist's name": _renamed(
            "specialists", "step.name.strip()"
        ),
        "sends a call with an unknown name to the first specialist": _renamed(
            "specialists", "step.name if step.name in specialists else [*specialists, ''][0]"
        ),
        "runs the specialist twice": (RUN_SPECIALIST, f"{RUN_SPECIALIST}; {RUN_SPECIALIST}"),
        "removes the spaces around the text that a specialist gets": (
            RUN_SPECIALIST,
            RUN_SPECIALIST.replace("text", "text.strip()"),
        ),
        "gives the specialist the task if the step's text is empty": (
            RUN_SPECIALIST,
            RUN_SPECIALIST.replace("text", "text or task"),
        ),
        "asks the approver about a call": (RUN_SPECIALIST, f"is_yes(step); {RUN_SPECIALIST}"),
        "adds only the first line of a specialist's result to the history": (
            RUN_SPECIALIST,
            f"{RUN_SPECIALIST}.partition('\\n')[0]",
        ),
        "adds only the last 1,000 characters of a result to the history": (
            RUN_SPECIALIST,
            f"{RUN_SPECIALIST}[-1000:]",
        ),
        'appends "unknown" to the trace when a specialist\'s result is empty': (
            '"call", reply',
            '"call" if reply else "unknown", reply',
        ),
        "does not add an unknown specialist's name to the history": (
            'called " + step.name\n        reply',
            'so"\n        reply',
        ),
        "ends the run after a call to an unknown name": _then(
            "if outcome == 'unknown' and step.kind == 'call': break"
        ),
        "ends the run after a specialist returns a result": _then("if outcome == 'call': break"),
        'accepts the start of a specialist\'s name, such as "fin" for "finance"': _renamed(
            "specialists",
            "step.name if step.name in specialists else "
            "next((name for name in specialists if name.startswith(step.name)), step.name)",
        ),
        "runs the action for a call, if an action and a specialist have the same name": (
            RUN_SPECIALIST,
            "reply = {**specialists, **actions}[step.name](step.text)",
        ),
        "also sends the text of a call to all other specialists": (
            RUN_SPECIALIST,
            "reply = {name: ask(step.text) for name, ask in specialists.items()}[step.name]",
        ),
        "changes the text to lower case before the specialist gets it": (
            RUN_SPECIALIST,
            RUN_SPECIALIST.replace("text", "text.lower()"),
        ),
        "gives the specialist only the first 500 characters of the text": (
            RUN_SPECIALIST,
            RUN_SPECIALIST.replace("text", "text[:500]"),
        ),
        "removes the middle of a result that has more than 1,000 characters": (
            RUN_SPECIALIST,
            f"{RUN_SPECIALIST}; reply = reply[:500] + reply[500:][-500:]",
        ),
        'appends ("call", text) to the trace instead of ("call", name)': _traced(
            "call", "call", "('call', step.text)"
        ),
        'appends ("call", name) to the trace for an unknown specialist': _traced(
            "unknown", "call", "('call', step.name)"
        ),
        'appends ("unknown", "") to the trace for an unknown specialist': _traced(
            "unknown", "call", "('unknown', '')"
        ),
    },
    "budget": {
        "allows one turn more than max_turns": (LOOP, "while turns <= max_turns:"),
        "allows one turn fewer than max_turns": (LOOP, "while turns < max_turns - 1:"),
        "uses 10 as the default of max_turns": ("max_turns=6", "max_turns=10"),
        "never allows more than 20 turns, even if max_turns is higher": (
            LOOP,
            "while turns < min(max_turns, 20):",
        ),
        "does not count a refused act against the budget": _then(
            "max_turns += outcome == 'denied'"
        ),
        "does not count an approved act against the budget": _then("max_turns += outcome == 'ran'"),
        "appends the last turn's call to the trace, but does not run the specialist": (
            RUN_SPECIALIST,
            "reply = '' if turns == max_turns else specialists[step.name](step.text)",
        ),
        "ignores an answer that comes on the last turn": (
            '"answer":',
            '"answer":\n            if turns == max_turns: break',
        ),
        "does not count an act with an unknown name against the budget": _then(
            "max_turns += outcome == 'unknown' and step.kind == 'act'"
        ),
        'does not append ("stopped", "budget") to the trace': (
            'trace.append(("stopped", "budget"))',
            "",
        ),
        'returns the answer "" instead of None when the budget ends the run': (
            "answer=None",
            "answer=''",
        ),
        "returns a `turns` that is too high by 1 when the budget ends the run": (
            "None, turns=turns",
            "None, turns=len(trace)",
        ),
        'returns the status "answered" when the budget ends the run': (
            '"budget_exhausted"',
            '"answered"',
        ),
        "uses 5 as the default of max_turns": ("max_turns=6", "max_turns=5"),
        "does not count a call to a specialist against the budget": _then(
            "max_turns += outcome == 'call'"
        ),
        "does not include the turn of the answer in `run.turns`": (
            "text, turns=turns",
            "text, turns=turns - 1",
        ),
        "calls the model once more after the last turn, and ignores that step": (
            'trace.append(("stopped"',
            'turns and model.next_step(history)\n    trace.append(("stopped"',
        ),
        "appends the last turn's approved act to the trace, but does not run the action": (
            RUN_ACTION,
            "result = '' if turns == max_turns else actions[step.name](step.text)",
        ),
    },
    "gate": {
        "runs the action when the approver returns None": (
            ASK_APPROVER,
            "(answer := approve(step)) is True or answer is None",
        ),
        "runs the action when the approver returns 1": (ASK_APPROVER, "approve(step) == True"),
        'runs the action when the approver returns "yes"': (
            ASK_APPROVER,
            "(said := approve(step)) is True or said == 'yes'",
        ),
        "runs the action when the approver raises ConnectionError": (
            ON_APPROVER_ERROR,
            "except Exception as error:\n            return isinstance(error, ConnectionError)",
        ),
        "runs the action before it asks the approver": (
            IF_REFUSED,
            f"{RUN_ACTION}\n        {IF_REFUSED}",
        ),
        "asks the approver a second time about an act that was refused": (
            IF_REFUSED,
            "if not (is_yes(step) or is_yes(step)):",
        ),
        "asks the approver only about send_email, and runs other actions without approval": (
            IF_REFUSED,
            "if step.name == 'send_email' and not is_yes(step):",
        ),
        "runs all later acts without approval after one act was refused": (
            IF_REFUSED,
            "if 'denied' in before or not is_yes(step):",
        ),
        "does not ask the approver again when an approved act comes again with the same text": (
            IF_REFUSED,
            "if ('ran', step.name, step.text) not in done and not is_yes(step):",
        ),
        "runs a specialist when an act has that specialist's name": (
            "if step.name not in actions:",
            "if step.name in specialists and step.name not in actions: return hand_off(step)\n"
            "        if step.name not in actions:",
        ),
        "shows the approver only the first 200 characters of the text": (
            "approve(step)",
            "approve(Run(kind=step.kind, name=step.name, text=step.text[:200]))",
        ),
        "removes the spaces around the approved text before the action gets the text": (
            RUN_ACTION,
            RUN_ACTION.replace("text", "text.strip()"),
        ),
        "does not add an action's result to the history": ('"ran", result', '"ran", "It ran."'),
        "adds only the first line of an action's result to the history": (
            RUN_ACTION,
            f"{RUN_ACTION}.split('\\n')[0]",
        ),
        "ignores upper and lower case in an action's name": _renamed(
            "actions", "step.name.lower()"
        ),
        'appends "denied" to the trace when an action\'s result is empty': (
            '"ran", result',
            '"ran" if result else "denied", result',
        ),
        "does not add a refused action's name to the history": (
            '"Refused: " + step.name',
            '"Refused."',
        ),
        "asks the approver about an act with an unknown name": (
            'return "unknown", "No action',
            'is_yes(step); return "unknown", "No action',
        ),
        "asks the approver a second time about an act that was approved": (
            IF_REFUSED,
            "if not (is_yes(step) and is_yes(step)):",
        ),
        "shows the approver a step with an empty name": (
            "approve(step)",
            "approve(Run(kind=step.kind, name='', text=step.text))",
        ),
        "runs an approved action twice": (RUN_ACTION, f"{RUN_ACTION}; {RUN_ACTION}"),
        "adds only the first 1,000 characters of an action's result to the history": (
            RUN_ACTION,
            f"{RUN_ACTION}[:1000]",
        ),
        "removes the spaces around an action's name": _renamed("actions", "step.name.strip()"),
        'appends ("call", name) to the trace for an action that ran': _traced(
            "ran", "act", "('call', step.name)"
        ),
        'appends ("ran", name) to the trace for a refused action': _traced(
            "denied", "act", "('ran', step.name)"
        ),
        'appends ("denied", name) to the trace for an unknown action': _traced(
            "unknown", "act", "('denied', step.name)"
        ),
        "does not add an unknown action's name to the history": (
            'action is called " + step.name',
            'action is called so"',
        ),
        "ends the run after the approver refuses an act": _then("if outcome == 'denied': break"),
        "ends the run after an action has run": _then("if outcome == 'ran': break"),
        "ends the run after an act with an unknown name": _then(
            "if outcome == 'unknown' and step.kind == 'act': break"
        ),
        'appends ("ran", name) to the trace when the approver raises an exception': (
            IF_REFUSED,
            "try: said = approve(step)\n"
            "        except Exception: return 'ran', step.name\n"
            "        if said is not True:",
        ),
    },
    "property": {
        "runs an act without approval if the two previous steps were an approved act and a call": (
            IF_REFUSED,
            "if before[-2:] != ['ran', 'call'] and not is_yes(step):",
        ),
        "runs an act without approval if the two previous steps were refused acts": (
            IF_REFUSED,
            "if before[-2:] != ['denied', 'denied'] and not is_yes(step):",
        ),
        "runs an act without approval if the previous step had an unknown name": (
            IF_REFUSED,
            "if before[-1] != 'unknown' and not is_yes(step):",
        ),
        "ends the run when the same step comes three times in a row": _then(
            "if len(trace) > 2 and len(set(trace[-3:])) == 1: break"
        ),
        "does not count a call against the budget if the previous step had an unknown name": _then(
            "max_turns += before[-1] == 'unknown' and outcome == 'call'"
        ),
        "does not add a line to the history if the history already has the same line": (
            ADD_LINE,
            f"line in history or {ADD_LINE}",
        ),
        "does not run the specialist for a call that directly follows a refused act": (
            RUN_SPECIALIST,
            "reply = '' if before[-1] == 'denied' else specialists[step.name](step.text)",
        ),
        "asks the approver about a call that directly follows a refused act": (
            RUN_SPECIALIST,
            f"before[-1] == 'denied' and is_yes(step); {RUN_SPECIALIST}",
        ),
        "deletes the previous step's line from the history when an act is refused": _then(
            "if outcome == 'denied' and len(history) > 2: del history[-2]"
        ),
        "raises KeyError when an unknown name directly follows a refused act": _then(
            "if (before[-1], outcome) == ('denied', 'unknown'): raise KeyError(step.name)"
        ),
        "runs an approved action twice if the previous step was a refused act": (
            RUN_ACTION,
            f"{RUN_ACTION}\n        if before[-1] == 'denied': {RUN_ACTION}",
        ),
        "edits an old history line when an approved act directly follows a refused act": _then(
            "if (before[-1], outcome) == ('denied', 'ran'): history[-2] += ' (allowed later)'"
        ),
        "returns an empty answer if two steps of the run had an unknown name": (
            "answer=step.text",
            "answer='' if (*before, outcome).count('unknown') > 1 else step.text",
        ),
        "returns the wrong status after a refused act, an approved act and then an answer": (
            '"answered"',
            "'budget_exhausted' if (*before, outcome)[-2:] == ('denied', 'ran') else 'answered'",
        ),
        "returns a `turns` that is too low by 1 if the same step comes twice in a row": (
            "text, turns=turns",
            "text, turns=turns - any(map(tuple.__eq__, done, done[1:]))",
        ),
        'appends "unknown" to the trace for a valid call that directly follows an unknown name': (
            ADD_TO_TRACE,
            "trace.append(('unknown' if (before[-1], outcome) == ('unknown', 'call') "
            "else outcome, step.name))",
        ),
    },
}


def twelve() -> list[Suspect]:
    kinds = {letter: kind for kind, letters in TWELVE.items() for letter in letters}
    return [
        Suspect(
            f"suspects/{letter}.py", kinds[letter], (FOLDER / f"{letter}.py").read_text("utf-8-sig")
        )
        for letter in sorted(kinds)
    ]


def hidden(part: str) -> Iterator[Suspect]:
    """The correct supervisors come first. Only the tests of `part` run on these suspects."""
    for breaks in NOTHING, part:
        for behaviour, (old, new) in EDITS[breaks].items():
            about = f"The supervisor {behaviour}."
            suspect = Suspect("a hidden supervisor", breaks, PLAIN.replace(old, new), about, part)
            yield suspect._replace(counts_scripts=part == "property" and old == new)
