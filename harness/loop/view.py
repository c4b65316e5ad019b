"""Shows kata 1's runs turn by turn: a short table for a failure, and every detail for replay."""

from collections.abc import Iterable, Mapping, Sequence

from harness.events import ACTS, RETURNS, Event, Log
from harness.loop.turns import Turn, turns_of
from harness.players.errors import is_ctrl_c
from harness.text import quote, shorten
from harness.view import HERE, View, show


class TurnByTurn(View):
    by_turn = True

    def opening(self, given: Mapping[str, object]) -> list[str]:
        return [f"Task: {shorten(str(given['task']), 300)}"]

    def timeline(self, events: Sequence[Event], here: Event | None = None) -> list[str]:
        lines = []
        turns = turns_of(events)
        for turn, following in zip(turns, [*turns[1:], None], strict=True):
            printed = [f"  printed     {shorten(line, 300)}" for line in turn.printed]
            if not turn.number:
                lines += printed
                continue
            lines += ["", f"turn {turn.number}", f"  model       {_request(turn, 300)}", *printed]
            if done := _response(turn):
                lines.append(f"  supervisor  {done}")
            if following and following.history:
                added = [f"+ {shorten(str(line), 300)}" for line in following.history.news]
                lines += [f"  history     {line}" for line in added or ["(nothing added)"]]
        return lines

    def part(self, events: Sequence[Event]) -> list[str]:
        """The last request opens a turn that has not begun."""
        is_open = turns_of(events)[-1].move is None
        return self.timeline(events)[: -3 if is_open else None]

    def ending(self, log: Log) -> list[str]:
        end = log.events[-1]
        outcome = repr(end.data["value"]) if end.kind == RETURNS else "no Run was returned"
        return [f"Outcome: {outcome}", f"Outbox:  {self.outbox(log.events)}"]

    def outbox(self, events: Iterable[Event]) -> str:
        acts = (event for event in events if event.kind == ACTS)
        ran = [f"{shorten(event.actor, 40)} {quote(event.data['text'], 300)}" for event in acts]
        return ", ".join(ran) or "empty"

    def excerpt(
        self, given: Mapping[str, object], events: Sequence[Event], here: Event | None
    ) -> list[str]:
        """The turns up to the one at fault; of a long run, the first two and the last four."""
        turns = turns_of(events)[1:] if events else []
        last = next((turn.number for turn in turns if turn.event is here), len(turns))
        shown = [turn for turn in turns[:last] if turn.number <= 2 or turn.number > last - 4]
        width = max((len(_request(turn)) for turn in shown), default=0)
        lines = []
        for turn in shown:
            if turn.number == last - 3 > 3:
                lines.append("...")
            line = f"turn {turn.number}  {_request(turn):<{width}}   {_response(turn)}".rstrip()
            lines.append(line + HERE * (turn.event is here))
        return lines


def _request(turn: Turn, width: int = 30) -> str:
    return turn.move.words(width) if turn.move else "(the script has ended)"


def _response(turn: Turn) -> str:
    answers = map(_answer, turn.answers)
    done = [
        f"approve: {next(answers, '')}" if who == "approve" else f"{shorten(name, 40)} ran"
        for who, name, _ in turn.uses[:3]
    ]
    if turn.move and turn.move.kind == "act" and not turn.answers:
        done.insert(0, "approver not asked")
    if turn.move and turn.move.kind != "answer" and turn.result is None:
        done.append("nothing ran")
    return ", ".join(done + ["..."] * (len(turn.uses) > 3))


def _answer(answer: object) -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    if is_ctrl_c(answer):
        return "Ctrl-C"
    return f"raises {type(answer).__name__}" if isinstance(answer, Exception) else show(answer, 40)
