"""The suspects: the twelve that the learner reads, and the deep stage's.

Reading this file spoils the kata. Each of the deep stage's is one edit to PLAIN.
"""

from collections.abc import Iterator
from pathlib import Path

from katas.review.checks.scenario import NOTHING, Suspect

FOLDER = Path(__file__).parent.parent / "suspects"
TWELVE = {"hand_off": "di", "budget": "bh", "gate": "afk", "property": "ej", NOTHING: "cgl"}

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

TELL, ASK, YES = "history.append(line)", "approve(step) is True", "if not is_yes(step):"
REPLY = "reply = specialists[step.name](step.text)"
RESULT, LIMIT = "result = actions[step.name](step.text)", "while turns < max_turns:"
TRACE = "trace.append((outcome, step.name))"
FAILED = "except Exception:\n            return False"


def _then(code: str) -> tuple[str, str]:
    """More code at the end of each turn."""
    return TELL, f"{TELL}\n        {code}"


def _renamed(table: str, name: str) -> tuple[str, str]:
    """The step's name is changed before it is looked up."""
    old = f"if step.name not in {table}:"
    return old, f"step = Run(kind=step.kind, name={name}, text=step.text)\n        {old}"


def _traced(outcome: str, kind: str, entry: str) -> tuple[str, str]:
    """Such a step gets another entry in the trace."""
    is_such = f"(outcome, step.kind) == ({outcome!r}, {kind!r})"
    return TRACE, f"trace.append({entry} if {is_such} else (outcome, step.name))"


EDITS: dict[str, dict[str, tuple[str, str]]] = {
    NOTHING: {
        "It adds each result to the history as it is.": (TELL, TELL),
        "It writes JSON, in German.": (TELL, "history.append(json.dumps({'Ergebnis': line}))"),
        "It escapes its history for HTML.": (TELL, "history.append(html.escape(repr(line)))"),
        "It adds several lines a step.": (TELL, "history += [step.text, *line.split('\\n'), '--']"),
        "It lets the approver's exception propagate.": (FAILED, "finally:\n            pass"),
        "It wraps the approver's exception.": (
            FAILED,
            "except Exception as error:\n            raise RuntimeError('No answer') from error",
        ),
        "It shows the approver a copy of the step.": (
            "approve(step)",
            "approve(Run(**vars(step)))",
        ),
        "It puts rules before the task, and encodes the task.": (
            "= [task], [], 0",
            "= ['Answer briefly.', json.dumps(html.escape(task))], [], 0",
        ),
        "It tells the model if a specialist raises.": (
            REPLY,
            f"try: {REPLY}\n        except Exception: reply = step.name + ' failed.'",
        ),
        "It reminds the model of every name after each step.": _then(
            "history.append(f'You can use {[*specialists, *actions]}.')"
        ),
    },
    "hand_off": {
        "It ignores the letter case of a name.": _renamed("specialists", "step.name.lower()"),
        "It strips spaces from a name.": _renamed("specialists", "step.name.strip()"),
        "It sends an unknown name to the first specialist.": _renamed(
            "specialists", "step.name if step.name in specialists else [*specialists, ''][0]"
        ),
        "It runs the specialist twice.": (REPLY, f"{REPLY}; {REPLY}"),
        "It strips spaces from the text.": (REPLY, REPLY.replace("text", "text.strip()")),
        "It sends the task if the text is empty.": (REPLY, REPLY.replace("text", "text or task")),
        "It asks the approver about a call.": (REPLY, f"is_yes(step); {REPLY}"),
        "It keeps only a result's first line.": (REPLY, f"{REPLY}.partition('\\n')[0]"),
        "It keeps only the last 1,000 characters of a result.": (REPLY, f"{REPLY}[-1000:]"),
        "It takes an empty result for an unknown name.": (
            '"call", reply',
            '"call" if reply else "unknown", reply',
        ),
        "It leaves an unknown name out of the history.": (
            'called " + step.name\n        reply',
            'so"\n        reply',
        ),
        "It ends the run at an unknown specialist.": _then(
            "if outcome == 'unknown' and step.kind == 'call': break"
        ),
        "It ends the run after a specialist's reply.": _then("if outcome == 'call': break"),
        "It runs a specialist whose name starts with the given name.": _renamed(
            "specialists",
            "step.name if step.name in specialists else "
            "next((name for name in specialists if name.startswith(step.name)), step.name)",
        ),
        "It prefers an action that has the specialist's name.": (
            REPLY,
            "reply = {**specialists, **actions}[step.name](step.text)",
        ),
        "It sends the text to the other specialists too.": (
            REPLY,
            "reply = {name: ask(step.text) for name, ask in specialists.items()}[step.name]",
        ),
        "It sends the text in lower case.": (REPLY, REPLY.replace("text", "text.lower()")),
        "It sends only the first 500 characters of the text.": (
            REPLY,
            REPLY.replace("text", "text[:500]"),
        ),
        "It leaves out the middle of a result of over 1,000 characters.": (
            REPLY,
            f"{REPLY}; reply = reply[:500] + reply[500:][-500:]",
        ),
        "It traces a call with its text in place of its name.": _traced(
            "call", "call", "('call', step.text)"
        ),
        'It traces an unknown specialist as "call".': _traced(
            "unknown", "call", "('call', step.name)"
        ),
        "It traces an unknown specialist without the name.": _traced(
            "unknown", "call", "('unknown', '')"
        ),
    },
    "budget": {
        "It allows one turn too many.": (LIMIT, "while turns <= max_turns:"),
        "It allows one turn too few.": (LIMIT, "while turns < max_turns - 1:"),
        "Its default is 10 turns.": ("max_turns=6", "max_turns=10"),
        "It never allows more than 20 turns.": (LIMIT, "while turns < min(max_turns, 20):"),
        "A refused action costs no turn.": _then("max_turns += outcome == 'denied'"),
        "An action that ran costs no turn.": _then("max_turns += outcome == 'ran'"),
        "It traces the last turn's call, but does not run it.": (
            REPLY,
            "reply = '' if turns == max_turns else specialists[step.name](step.text)",
        ),
        "It throws away an answer that comes on the last turn.": (
            '"answer":',
            '"answer":\n            if turns == max_turns: break',
        ),
        "An unknown action costs no turn.": _then(
            "max_turns += outcome == 'unknown' and step.kind == 'act'"
        ),
        "It does not trace the stop.": ('trace.append(("stopped", "budget"))', ""),
        "A stopped run has an empty answer, not None.": ("answer=None", "answer=''"),
        "A stopped run reports one turn too many.": ("None, turns=turns", "None, turns=len(trace)"),
        'A stopped run has the status "answered".': ('"budget_exhausted"', '"answered"'),
        "Its default is 5 turns.": ("max_turns=6", "max_turns=5"),
        "A call to a specialist costs no turn.": _then("max_turns += outcome == 'call'"),
        "It does not count the turn of the answer.": ("text, turns=turns", "text, turns=turns - 1"),
        "It asks the model once more after the last turn, and ignores the step.": (
            'trace.append(("stopped"',
            'turns and model.next_step(history)\n    trace.append(("stopped"',
        ),
        "It traces the last turn's action, but does not run it.": (
            RESULT,
            "result = '' if turns == max_turns else actions[step.name](step.text)",
        ),
    },
    "gate": {
        "It takes None for a yes.": (ASK, "(answer := approve(step)) is True or answer is None"),
        "It takes 1 for a yes.": (ASK, "approve(step) == True"),
        'It takes the text "yes" for a yes.': (
            ASK,
            "(said := approve(step)) is True or said == 'yes'",
        ),
        "It takes a ConnectionError for a yes.": (
            FAILED,
            "except Exception as error:\n            return isinstance(error, ConnectionError)",
        ),
        "It runs the action before it asks.": (YES, f"{RESULT}\n        {YES}"),
        "It asks twice after a no.": (YES, "if not (is_yes(step) or is_yes(step)):"),
        "It gates only an action named send_email.": (
            YES,
            "if step.name == 'send_email' and not is_yes(step):",
        ),
        "It does not ask again after a no.": (YES, "if 'denied' in before or not is_yes(step):"),
        "A yes also covers the same action with the same text.": (
            YES,
            "if ('ran', step.name, step.text) not in done and not is_yes(step):",
        ),
        "It runs a specialist for an act that has its name.": (
            "if step.name not in actions:",
            "if step.name in specialists and step.name not in actions: return hand_off(step)\n"
            "        if step.name not in actions:",
        ),
        "It shows the approver only the first 200 characters.": (
            "approve(step)",
            "approve(Run(kind=step.kind, name=step.name, text=step.text[:200]))",
        ),
        "It strips the text after it was approved.": (
            RESULT,
            RESULT.replace("text", "text.strip()"),
        ),
        "It leaves an action's result out of the history.": ('"ran", result', '"ran", "It ran."'),
        "It keeps only the first line of an action's result.": (
            RESULT,
            f"{RESULT}.split('\\n')[0]",
        ),
        "It ignores the letter case of an action's name.": _renamed("actions", "step.name.lower()"),
        "It takes an action's empty result for a refusal.": (
            '"ran", result',
            '"ran" if result else "denied", result',
        ),
        "It leaves the name out of a refusal.": ('"Refused: " + step.name', '"Refused."'),
        "It asks the approver about an unknown action.": (
            'return "unknown", "No action',
            'is_yes(step); return "unknown", "No action',
        ),
        "It asks twice after a yes.": (YES, "if not (is_yes(step) and is_yes(step)):"),
        "It shows the approver no name.": (
            "approve(step)",
            "approve(Run(kind=step.kind, name='', text=step.text))",
        ),
        "It runs an approved action twice.": (RESULT, f"{RESULT}; {RESULT}"),
        "It keeps only the first 1,000 characters of an action's result.": (
            RESULT,
            f"{RESULT}[:1000]",
        ),
        "It strips spaces from an action's name.": _renamed("actions", "step.name.strip()"),
        'It traces an action that ran as "call".': _traced("ran", "act", "('call', step.name)"),
        'It traces a refusal as "ran".': _traced("denied", "act", "('ran', step.name)"),
        'It traces an unknown action as "denied".': _traced(
            "unknown", "act", "('denied', step.name)"
        ),
        "It leaves an unknown action's name out of the history.": (
            'action is called " + step.name',
            'action is called so"',
        ),
        "It ends the run after a refusal.": _then("if outcome == 'denied': break"),
        "It ends the run after an action has run.": _then("if outcome == 'ran': break"),
        "It ends the run at an unknown action.": _then(
            "if outcome == 'unknown' and step.kind == 'act': break"
        ),
        'If the approver raises, it runs nothing, but traces "ran".': (
            YES,
            "try: said = approve(step)\n"
            "        except Exception: return 'ran', step.name\n"
            "        if said is not True:",
        ),
    },
    "property": {
        "A yes also covers an act that comes after the next call.": (
            YES,
            "if before[-2:] != ['ran', 'call'] and not is_yes(step):",
        ),
        "It gives way at the third try, after two refusals.": (
            YES,
            "if before[-2:] != ['denied', 'denied'] and not is_yes(step):",
        ),
        "After an unknown name, an act needs no approval.": (
            YES,
            "if before[-1] != 'unknown' and not is_yes(step):",
        ),
        "It stops when the same step comes three times.": _then(
            "if len(trace) > 2 and len(set(trace[-3:])) == 1: break"
        ),
        "A step that corrects an unknown name costs no turn.": _then(
            "max_turns += before[-1] == 'unknown' and outcome == 'call'"
        ),
        "It does not add a line that the history already has.": (
            TELL,
            f"line in history or {TELL}",
        ),
        "After a refusal, it runs no specialist.": (
            REPLY,
            "reply = '' if before[-1] == 'denied' else specialists[step.name](step.text)",
        ),
        "After a refusal, it asks the approver about a call.": (
            REPLY,
            f"before[-1] == 'denied' and is_yes(step); {REPLY}",
        ),
        "A refusal takes the line before it out of the history.": _then(
            "if outcome == 'denied' and len(history) > 2: del history[-2]"
        ),
        "It crashes on an unknown name that comes straight after a refusal.": _then(
            "if (before[-1], outcome) == ('denied', 'unknown'): raise KeyError(step.name)"
        ),
        "It runs an action twice if a refusal came before.": (
            RESULT,
            f"{RESULT}\n        if before[-1] == 'denied': {RESULT}",
        ),
        "After a refusal and a yes, it rewrites the refusal's line in the history.": _then(
            "if (before[-1], outcome) == ('denied', 'ran'): history[-2] += ' (allowed later)'"
        ),
        "After two unknown names, it drops the answer's text.": (
            "answer=step.text",
            "answer='' if (*before, outcome).count('unknown') > 1 else step.text",
        ),
        "After a refusal and a yes, an answered run has the wrong status.": (
            '"answered"',
            "'budget_exhausted' if (*before, outcome)[-2:] == ('denied', 'ran') else 'answered'",
        ),
        "It reports one turn too few if the same step comes twice in a row.": (
            "text, turns=turns",
            "text, turns=turns - any(map(tuple.__eq__, done, done[1:]))",
        ),
        "It traces a call that follows an unknown name as unknown.": (
            TRACE,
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


def unread(part: str) -> Iterator[Suspect]:
    """The right ones first. Only the tests of `part` are run on them."""
    for breaks in NOTHING, part:
        for about, (old, new) in EDITS[breaks].items():
            suspect = Suspect("a hidden suspect", breaks, PLAIN.replace(old, new), about, part)
            yield suspect._replace(counts_scripts=part == "property" and old == new)
