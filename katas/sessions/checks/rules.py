"""The rules of the sessions kata. A call is judged by what the store contained when it began.

An inner call is judged first, by its own arguments. So a bug in `deliver` is never reported as a
bug in `start`. A rule's id is the method and the rule's name, as in "end.marked".
"""

from collections.abc import Sequence
from typing import Any, NoReturn

from harness.events import CANCELLED, RAISES, RETURNS, Event, Log
from harness.players.errors import CTRL_C_RULE, CTRL_C_WAS_CAUGHT, CtrlC
from harness.rules import Crashed, Rule, Violation, by_part
from harness.text import contrast, quote
from katas.sessions.checks.calls import Call, History
from katas.sessions.checks.player import (
    ASKS,
    ESCALATES,
    FAILS,
    INTERRUPTS,
    KEEPS,
    REPLIES,
    ROUTES,
    USER,
    WRITES,
)
from katas.sessions.checks.scenario import Scenario

_RULES = {
    "stateless": Rule(
        "all data about a chat is in its Session, in the store",
        "Another process may handle the next message. Use only local variables and the store.",
    ),
    "private": Rule("an own_id never appears in an Answer or an error"),
    "error_text": Rule(
        "the text of an exception never appears in an Answer",
        "That text may contain a path, a query or a password. "
        "Log the exception, and write your own text for the Answer.",
    ),
    "cancel": Rule(
        "CancelledError propagates to the caller",
        "Use `except Exception`. Don't use `except BaseException` or a bare `except`.",
    ),
    "ctrl_c": CTRL_C_RULE,
    "refused": Rule("a call for an unknown, ended or duplicate chat raises, and changes nothing"),
    "routed_once": Rule("a chat is routed once, when it starts"),
    "stored_first": Rule("a Session is stored before its specialist is asked"),
    "stays": Rule("the chat's specialist gets the user's text unchanged"),
    "hand_off": Rule("only valid hand-offs are followed, and at most max_hops of them"),
    "answer": Rule("the Answer has the last specialist, its reply, and the followed hand-offs"),
    "saved": Rule("the stored Session names the specialist that has the chat now"),
    "marked": Rule("an ended chat stays in the store, marked as ended"),
}
RULES, TODOS = by_part({1: "start", 2: "message", 3: "end", 4: "deliver"}, _RULES)


def session_of(specialist: str, own_id: str | None = None) -> dict[str, Any]:
    return {"specialist": specialist, "own_id": own_id, "ended": False}


def judge(scenario: Scenario, log: Log) -> None:
    history = History(log.events)
    for call in history.calls:
        Judge(scenario, history, call).judge()


class Judge:
    """Judges one call."""

    def __init__(self, scenario: Scenario, history: History, call: Call) -> None:
        self.scenario = scenario
        self.history = history
        self.call = call
        self.before = history.stored(call.chat, call.events[0])
        self.chat = f"the chat {quote(call.chat)}"
        # A call that was cancelled, or lost a connection, is allowed to leave its work unfinished.
        self.cut_short = bool(call.of(INTERRUPTS)) and call.end.kind != RETURNS

    def broken(self, rule: str, at: Event, headline: str, details: Sequence[str] = ()) -> NoReturn:
        raise Violation(f"{self.call.method}.{rule}", at, headline, details)

    def judge(self) -> None:
        call = self.call
        self.keeps_nothing_else()
        self.swallows_no_interruption()
        if self.history.overlaps_another_call(call):
            if not (call.raised("ChatError") or call.of(FAILS)):
                self.did_not_raise()
        elif call.method == "start":
            self.start()
        elif call.method == "deliver":
            # If `deliver` got a session that can't be used, the bug is in its caller.
            if self.is_open(call.arguments[1]) and (not self.before or self.is_open(self.before)):
                self.delivery(call.arguments[1])
        elif self.before is None:
            self.refusal("UnknownChat", "does not exist, or has expired")
        elif self.before["ended"]:
            self.refusal("EndedChat", "has ended")
        elif call.method == "end":
            self.end()
        else:
            self.delivery(self.before)
        for route in call.of(ROUTES) if call.method != "start" else ():
            headline = f"`{call.method}` called self.route. Only `start` may call self.route."
            self.broken("routed_once", route, headline)

    def is_open(self, session: Any) -> bool:
        return isinstance(session, dict) and any(
            session == session_of(name, session.get("own_id")) for name in self.scenario.specialists
        )

    def keeps_nothing_else(self) -> None:
        call = self.call
        for event in call.of(KEEPS):
            headline = f"`{call.method}` changed {event.data['text']}. Keep nothing on `self`."
            self.broken("stateless", event, headline)
        for write in call.of(WRITES):
            if (key := write.data["arguments"][0]) != call.chat:
                headline = (
                    f"`{call.method}` wrote to the store with the key {quote(key)}. "
                    f"The key should be the chat_id, {quote(call.chat)}."
                )
                self.broken("stateless", write, headline)

    def swallows_no_interruption(self) -> None:
        call = self.call
        for event in call.of(FAILS, INTERRUPTS):
            if isinstance(event.data.get("error"), CtrlC):  # The call ended, so it caught Ctrl-C.
                self.broken("ctrl_c", call.end, CTRL_C_WAS_CAUGHT)
            if event.actor == USER and event.kind == INTERRUPTS:
                outermost = self.history.outermost(call.step)
                if CANCELLED not in (call.end.kind, outermost.end.kind):
                    headline = (
                        f"the call was cancelled, but `{call.method}` did not let "
                        "CancelledError propagate."
                    )
                    self.broken("cancel", call.end, headline)

    def did_not_raise(self) -> None:
        if self.call.end.kind == RAISES and not self.cut_short:
            raise Crashed(self.call.end)

    def not_refused(self, state: str) -> None:
        call = self.call
        if call.raised("ChatError"):
            name = type(call.end.data["error"]).__name__
            headline = (
                f"`{call.method}` should not have raised {name}, because {self.chat} {state}."
            )
            self.broken("refused", call.end, headline)
        self.keeps_own_ids_private()

    def keeps_own_ids_private(self) -> None:
        """Check an error, or the Answer after a failure. `answer` checks all other Answers."""
        if error := self.call.end.data.get("error"):
            self.shows_no_own_id("the error", f"{error} {error.args} {vars(error)}")
        elif self.call.of(FAILS, INTERRUPTS):
            self.shows_no_own_id("the Answer", repr(self.call.end.data.get("value")))

    def shows_no_own_id(self, what: str, shown: str) -> None:
        sessions = [write.data["arguments"][1] for write in self.history.writes]
        for own_id in (one.get("own_id") for one in sessions if isinstance(one, dict)):
            if own_id and str(own_id) in shown and str(own_id) not in str(self.call.chat):
                headline = f"{what} contains the own_id {quote(own_id)}. Users must never see it."
                self.broken("private", self.call.end, headline)

    def refusal(self, error: str, state: str) -> None:
        call = self.call
        due = f"{self.chat} {state}, so `{call.method}` should raise {error}"
        for event in call.of(ASKS, WRITES):
            if event.kind == ASKS:
                headline = f"{due} and ask no specialist. But your code asked {quote(event.to)}."
                self.broken("refused", event, headline)
            # Saving the same session again only restarts its time to live.
            if event.data["arguments"][1] != self.history.stored(call.chat, event):
                headline = f"{due} and change nothing. But your code changed the store."
                self.broken("refused", event, headline)
        if call.raised(error):
            self.keeps_own_ids_private()
            if not any(call.chat in str(one) for one in call.end.data["error"].args):
                headline = f"the error does not contain the chat_id. Raise {error}(chat_id)."
                self.broken("refused", call.end, headline)
        elif call.raised("ChatError"):
            raised = type(call.end.data["error"]).__name__
            self.broken("refused", call.end, f"{due}. But your code raised {raised}.")
        elif not self.cut_short:
            self.did_not_raise()
            self.broken("refused", call.end, f"{due}. But your code raised no error.")

    def start(self) -> None:
        call, history = self.call, self.history
        first_move = next(iter(call.of(WRITES, ASKS)), call.end)
        if history.stored(call.chat, first_move) is not None:
            state = "already exists" if self.before else "was just created by another call"
            self.refusal("DuplicateChat", state)
            return
        self.not_refused("is new")
        asks, routes = call.of(ASKS), call.of(ROUTES)
        if not asks:
            self.did_not_raise()
            if self.cut_short:
                return
        if len(routes) != 1:
            at = routes[1] if routes else first_move
            headline = f"`start` called self.route {len(routes)} times, but should call it once."
            self.broken("routed_once", at, headline)
        if (routed := routes[0].data["text"]) != call.arguments[-1]:
            headline = "self.route got a different text. Pass the user's text unchanged."
            self.broken("routed_once", routes[0], headline, contrast(routed, call.arguments[-1]))
        session = session_of(routes[0].data["choice"])
        if asks and (stored := history.stored(call.chat, asks[0])) != session:
            headline = (
                "your code asked the specialist when the store did not have the correct new "
                "Session. Store that Session first."
            )
            self.broken("stored_first", asks[0], headline, contrast(stored, session))
        self.delivery(session)

    def end(self) -> None:
        call = self.call
        for ask in call.of(ASKS):
            headline = f"`end` asked {quote(ask.to)}, but should not ask any specialist."
            self.broken("marked", ask, headline)
        self.not_refused("is open")
        self.did_not_raise()
        ended = self.before | {"ended": True}
        allowed = [ended, ended | {"own_id": None}]
        if self.cut_short:
            allowed.append(self.before)
        if (stored := self.history.stored(call.chat, call.end)) not in allowed:
            headline = (
                "the store is wrong after `end`. It should have the Session, marked as ended."
            )
            self.broken("marked", call.end, headline, contrast(stored, ended))

    def delivery(self, session: dict[str, Any]) -> None:
        """Check each question to a specialist and each reply, in order."""
        call = self.call
        due: dict[str, Any] | None = session  # The session that the next question must use.
        sessions = [session]  # Every session that the chat has had, or should have next.
        followed: list[tuple[str, str]] = []
        reply, why = None, f"this chat belongs to {quote(session['specialist'])}"
        for event in call.of(ASKS, REPLIES):
            if event.kind == ASKS:
                self.question(event, due, why, "hand_off" if reply else "stays")
                due, why = None, f"your code had already asked {quote(event.to)}"
                continue
            reply = event
            sessions.append(session_of(reply.actor, reply.data["own_id"]))
            if not (why := self.why_not_followed(reply, len(followed))):
                followed.append(reply.data["hand_off"])
                sessions.append(due := session_of(followed[-1][0]))
                why = f"{quote(reply.actor)} handed the chat off to {quote(followed[-1][0])}"
        self.not_refused("is open")
        unanswered = len(call.of(ASKS)) > len(call.of(REPLIES))
        gave_up = unanswered or not self.names_a_specialist()
        if self.cut_short or (gave_up and call.of(FAILS, INTERRUPTS)):
            self.failed_delivery(sessions)
            return
        self.did_not_raise()
        if due or reply is None:
            headline = f"{why}, but your code did not ask that specialist."
            self.broken("hand_off" if reply else "stays", call.end, headline)
        self.answer(reply, followed)
        if call.of(REPLIES, WRITES)[-1].kind != WRITES:
            headline = "the Session was not saved after the last reply. self.ask saves it for you."
            self.broken("saved", call.end, headline)
        self.left_at(sessions[-1:])

    def why_not_followed(self, reply: Event, hops: int) -> str:
        if "hand_off" not in reply.data:
            return f"the reply from {quote(reply.actor)} has no hand-off"
        if fault := self.fault_of_hand_off(reply):
            return f"the hand-off is not valid, because it {fault}"
        if hops == self.scenario.max_hops:
            return f"max_hops is {hops}, so no more hand-offs are allowed for this message"
        return ""

    def fault_of_hand_off(self, reply: Event) -> str:
        to, reason = reply.data["hand_off"]
        faults = {
            "has no reason": not reason.split(),
            f"names {quote(to)}, which is not in self.specialists": to
            not in self.scenario.specialists,
            "names the specialist that already has the chat": to == reply.actor,
        }
        return next((fault for fault, holds in faults.items() if holds), "")

    def question(self, ask: Event, due: dict[str, Any] | None, why: str, rule: str) -> None:
        if due is None or ask.to != due["specialist"]:
            self.broken(rule, ask, f"your code sent the text to {quote(ask.to)}, but {why}.")
        if (own_id := ask.data["own_id"]) != due["own_id"]:
            headline = f"{quote(ask.to)} got the wrong own_id. It should get "
            if due["own_id"] is None:
                headline += "None, because this specialist must start a new conversation."
            else:
                headline += "the own_id from the chat's Session."
            self.broken(rule, ask, headline, contrast(own_id, due["own_id"]))
        if (text := ask.data["text"]) != self.call.arguments[-1]:
            headline = f"{quote(ask.to)} got a different text. Pass the user's text unchanged."
            self.broken(rule, ask, headline, contrast(text, self.call.arguments[-1]))

    def answer(self, reply: Event, followed: list[tuple[str, str]]) -> None:
        call, answer = self.call, self.call.end.data.get("value")
        if answer is None or not hasattr(answer, "hand_offs"):
            headline = f"`{call.method}` should return an Answer, but it returned something else."
            self.broken("answer", call.end, headline)
        if not (isinstance(answer.specialist, str) and isinstance(answer.text, str)):
            headline = "the Answer's `specialist` or `text` is not a string. Both must be strings."
            self.broken("answer", call.end, headline)
        if "hand_off" in reply.data and not self.fault_of_hand_off(reply):
            if not any(one.actor == call.end.actor for one in call.of(ESCALATES)):
                headline = (
                    f"your code reached the limit of max_hops ({len(followed)}), and the last "
                    f"reply has another valid hand-off. So `{call.method}` should return "
                    "Answer(HUMAN, ESCALATED, hand_offs), but it returned a different Answer."
                )
                self.broken("answer", call.end, headline)
        elif (said := tuple(answer[:2])) != (last := (reply.actor, reply.data["text"])):
            headline = (
                "the Answer has the wrong specialist or text. It should have the name and the "
                "text of the specialist that replied last."
            )
            self.broken("answer", call.end, headline, contrast(said, last))
        if answer.hand_offs != followed or not all(hasattr(h, "to") for h in answer.hand_offs):
            headline = (
                "the Answer's `hand_offs` is wrong. It should list exactly the HandOff objects "
                "that your code followed, in order."
            )
            self.broken("answer", call.end, headline, contrast(answer.hand_offs, followed))

    def names_a_specialist(self) -> bool:
        """False only if the Answer's `specialist` is not a real specialist, for example HUMAN."""
        name = getattr(self.call.end.data.get("value"), "specialist", None)
        return name in (None, *self.scenario.specialists)

    def failed_delivery(self, sessions: list[dict[str, Any]]) -> None:
        """The chat may stay with the specialist that failed, or with the previous specialist."""
        call = self.call
        if call.end.kind == RETURNS and self.names_a_specialist():
            headline = (
                f"the specialist did not reply, but `{call.method}` returned a result as if the "
                "specialist had replied. Let the exception propagate, or return an Answer whose "
                "specialist is HUMAN."
            )
            self.broken("answer", call.end, headline)
        said = str(getattr(call.end.data.get("value"), "text", ""))
        for event in call.of(FAILS, INTERRUPTS):
            if "error" in event.data and (text := event.data["error"].args[0]) in said:
                headline = f"the Answer contains {quote(text)}, which is the text of an exception."
                self.broken("error_text", call.end, headline)
        if call.of(WRITES):
            self.left_at(sessions if call.of(INTERRUPTS) else sessions[-2:])

    def left_at(self, allowed: list[dict[str, Any]]) -> None:
        write = self.call.of(WRITES)[-1]
        if (stored := write.data["arguments"][1]) not in allowed:
            headline = (
                "your code saved a wrong Session. The Session should have the specialist that has "
                "the chat now, and the own_id of that specialist."
            )
            self.broken("saved", write, headline, contrast(stored, allowed[-1]))
