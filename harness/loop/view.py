"""A play as text: a short table for failures, a full account, and a sequence diagram."""

from harness.loop.player import Play
from harness.loop.scenario import Move
from harness.text import escape, label, quote, shorten
from harness.view import show


def answer_on(play: Play, turn: int) -> str:
    answer = play.answers.get(turn, True)
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return f"raises {type(answer).__name__}" if isinstance(answer, Exception) else show(answer, 40)


def request(move: Move | None, width: int = 30) -> str:
    if move is None:
        return "(the script is over)"
    name = move.name if move.name.isidentifier() else quote(move.name)
    words = [move.kind, "" if move.kind == "answer" else shorten(name, 60), quote(move.text, width)]
    return " ".join(filter(None, words))


def response(play: Play, turn: int) -> str:
    move = play.scenario.move(turn)
    events = play.events.get(turn, [])
    done = [
        f"approve: {answer_on(play, turn)}" if who == "approve" else f"{shorten(name, 40)} ran"
        for who, name, _ in events[:3]
    ]
    if move and move.kind == "act" and all(who != "approve" for who, _, _ in events):
        done.insert(0, "not asked")
    if move and move.kind != "answer" and turn not in play.results:
        done.append("nothing ran")
    return ", ".join(done + ["..."] * (len(events) > 3))


def table(play: Play, here: int) -> list[str]:
    """The turns up to the one at fault; of a long run, the first two and the last four."""
    last = min(here or len(play.seen), len(play.seen))
    turns = [turn for turn in range(1, last + 1) if turn <= 2 or turn > last - 4]
    asked = {turn: request(play.scenario.move(turn)) for turn in turns}
    width = max(map(len, asked.values()), default=0)
    lines = []
    for turn in turns:
        if turn > 1 and turn - 1 not in asked:
            lines.append("...")
        line = f"turn {turn}  {asked[turn]:<{width}}   {response(play, turn)}".rstrip()
        lines.append(line + ("   <- here" if turn == here else ""))
    return lines


def account(play: Play) -> list[str]:
    lines = []
    for turn, before in enumerate(play.seen, 1):
        lines += ["", f"turn {turn}", f"  model       {request(play.scenario.move(turn), 300)}"]
        if done := response(play, turn):
            lines.append(f"  supervisor  {done}")
        if turn < len(play.seen):
            added = play.seen[turn][len(before) :]
            lines += [f"  history     + {shorten(str(line), 300)}" for line in added]
            lines += [] if added else ["  history     (nothing added)"]
    actions = [f"{shorten(name, 40)} {quote(text, 300)}" for name, text in play.outbox]
    return [*lines, "", f"Outcome: {outcome(play)}", f"Outbox:  {', '.join(actions) or 'empty'}"]


def outcome(play: Play) -> str:
    run = play.run
    if not isinstance(run, play.code.Run):
        return "no Run was returned"
    answer = "" if run.answer is None else f": {quote(run.answer, 300)}"
    return escape(f"{run.status} after {run.turns} turn{'s' * (run.turns != 1)}") + answer


def mermaid(play: Play) -> list[str]:
    """Only generated ids and entity-coded labels, so no scenario's text is read as Mermaid."""
    cast: dict[tuple[str, str], str] = {}

    def actor(who: str, name: str) -> str:
        return cast.setdefault((who, name), f"P{len(cast) + 1}")

    lines = []
    for turn in range(1, len(play.seen) + 1):
        move = play.scenario.move(turn)
        lines.append(f"M->>S: {label(request(move, 40))}")
        for who, name, text in play.events.get(turn, []):
            if who == "approve":
                other, sent = actor(who, "Approver"), f"may {name} run?"
                reply = answer_on(play, turn)
            else:
                other, sent, reply = actor(who, name), str(text), play.results.get(turn, "")
            lines += [f"S->>{other}: {label(sent)}", f"{other}-->>S: {label(reply)}"]
        if turn < len(play.seen):
            added = play.seen[turn][len(play.seen[turn - 1]) :]
            lines.append(f"S-->>M: {label(' '.join(map(str, added)))}")
    lines.append(f"Note over M,S: {label(outcome(play))}")
    names = {"M": "Model", "S": "Supervisor"} | {key: name for (_, name), key in cast.items()}
    heads = [f"participant {key} as {label(name)}" for key, name in names.items()]
    return ["sequenceDiagram", *(f"    {line}" for line in heads + lines)]
