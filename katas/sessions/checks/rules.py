"""The rules of the sessions kata. Each call is judged by what the store held when it began.

A call that another made is judged first, by its own arguments. So a fault in `deliver` is never
taken for one in `start`. A rule's id is the method and the rule's name, as in "end.marked".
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
        "a chat's session in the store is all that is kept",
        "The next message may reach another process. Use local variables and the store.",
    ),
    "private": Rule("a specialist's own chat id stays private"),
    "error_text": Rule(
        "an exception's text stays out of the Answer",
        "It may hold a path, a query or a password. Log it, and answer with fixed words.",
    ),
    "cancel": Rule("the caller's cancellation propagates", "Catch Exception, and nothing wider."),
    "ctrl_c": CTRL_C_RULE,
    "refused": Rule("a call that can't be served raises its error, and changes nothing"),
    "routed_once": Rule("a chat is routed once, when it starts"),
    "stored_first": Rule("a chat is stored before its specialist is asked"),
    "stays": Rule("a message goes to the chat's specialist, as it is"),
    "hand_off": Rule("a hand-off is followed if it counts, up to max_hops"),
    "answer": Rule("the Answer says who replied, what, and after which hand-offs"),
    "saved": Rule("the store says which specialist has the chat now"),
    "marked": Rule("an ended chat is kept, marked as ended"),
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
        # A call that was cancelled, or lost a connection, may leave its work half done.
        self.cut_short = bool(call.of(INTERRUPTS)) and call.end.kind != RETURNS

    def broken(self, rule: str, at: Event, headline: str, details: Sequence[str] = ()) -> NoReturn:
        raise Violation(f"{self.call.method}.{rule}", at, headline, details)

    def judge(self) -> None:
        call = self.call
        self.keeps_nothing_else()
        self.swallows_no_interruption()
        if self.history.contested(call):
            if not (call.raised("ChatError") or call.of(FAILS)):
                self.did_not_raise()
        elif call.method == "start":
            self.start()
        elif call.method == "deliver":
            # If it was given a session that can't be used, its caller is at fault.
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
            self.broken("routed_once", route, f"{call.method} asked the router. Only start may.")

    def is_open(self, session: Any) -> bool:
        return isinstance(session, dict) and any(
            session == session_of(name, session.get("own_id")) for name in self.scenario.specialists
        )

    def keeps_nothing_else(self) -> None:
        call = self.call
        for event in call.of(KEEPS):
            changed = event.data["text"]
            self.broken("stateless", event, f"{call.method} changed {changed}. Keep nothing there.")
        for write in call.of(WRITES):
            if (key := write.data["arguments"][0]) != call.chat:
                headline = f"{call.method} wrote to the key {quote(key)}, but {self.chat} is meant."
                self.broken("stateless", write, headline)

    def swallows_no_interruption(self) -> None:
        call = self.call
        for event in call.of(FAILS, INTERRUPTS):
            if isinstance(event.data.get("error"), CtrlC):  # Or the call would not have ended.
                self.broken("ctrl_c", call.end, CTRL_C_WAS_CAUGHT)
            if event.actor == USER and event.kind == INTERRUPTS:
                outermost = self.history.outermost(call.step)
                if CANCELLED not in (call.end.kind, outermost.end.kind):
                    headline = f"the caller was cancelled, but {call.method} swallowed that."
                    self.broken("cancel", call.end, headline)

    def did_not_raise(self) -> None:
        if self.call.end.kind == RAISES and not self.cut_short:
            raise Crashed(self.call.end)

    def not_refused(self, state: str) -> None:
        call = self.call
        if call.raised("ChatError"):
            name = type(call.end.data["error"]).__name__
            self.broken(
                "refused", call.end, f"{call.method} raised {name}, but {self.chat} {state}."
            )
        self.keeps_own_ids_private()

    def keeps_own_ids_private(self) -> None:
        """In an error, or in the Answer after a failure. Any other Answer is compared in full."""
        if error := self.call.end.data.get("error"):
            self.shows_no_own_id("the error", f"{error} {error.args} {vars(error)}")
        elif self.call.of(FAILS, INTERRUPTS):
            self.shows_no_own_id("the Answer", repr(self.call.end.data.get("value")))

    def shows_no_own_id(self, what: str, shown: str) -> None:
        sessions = [write.data["arguments"][1] for write in self.history.writes]
        for own_id in (one.get("own_id") for one in sessions if isinstance(one, dict)):
            if own_id and str(own_id) in shown and str(own_id) not in str(self.call.chat):
                headline = f"{what} shows {quote(own_id)}, a specialist's own chat id."
                self.broken("private", self.call.end, headline)

    def refusal(self, error: str, state: str) -> None:
        call = self.call
        due = f"{self.chat} {state}, so {call.method} should raise {error}"
        for event in call.of(ASKS, WRITES):
            if event.kind == ASKS:
                self.broken("refused", event, f"{due}. It asked {quote(event.to)}.")
            # Saving the same session again only renews its time to live.
            if event.data["arguments"][1] != self.history.stored(call.chat, event):
                self.broken("refused", event, f"{due}. It changed the store.")
        if call.raised(error):
            self.keeps_own_ids_private()
            if not any(call.chat in str(one) for one in call.end.data["error"].args):
                headline = f"the error should name the chat, as in {error}(chat_id)."
                self.broken("refused", call.end, headline)
        elif call.raised("ChatError"):
            raised = type(call.end.data["error"]).__name__
            self.broken("refused", call.end, f"{due}, not {raised}.")
        elif not self.cut_short:
            self.did_not_raise()
            self.broken("refused", call.end, f"{due}. It raised nothing.")

    def start(self) -> None:
        call, history = self.call, self.history
        first_move = next(iter(call.of(WRITES, ASKS)), call.end)
        if history.stored(call.chat, first_move) is not None:
            self.refusal("DuplicateChat", "exists already" if self.before else "was just taken")
            return
        self.not_refused("is new")
        asks, routes = call.of(ASKS), call.of(ROUTES)
        if not asks:
            self.did_not_raise()
            if self.cut_short:
                return
        if len(routes) != 1:
            at = routes[1] if routes else first_move
            self.broken("routed_once", at, f"start asked the router {len(routes)} times, not once.")
        if (routed := routes[0].data["text"]) != call.arguments[-1]:
            headline = "the router should get the user's text as it is."
            self.broken("routed_once", routes[0], headline, contrast(routed, call.arguments[-1]))
        session = session_of(routes[0].data["choice"])
        if asks and (stored := history.stored(call.chat, asks[0])) != session:
            headline = "the new session should be in the store before its specialist is asked."
            self.broken("stored_first", asks[0], headline, contrast(stored, session))
        self.delivery(session)

    def end(self) -> None:
        call = self.call
        for ask in call.of(ASKS):
            self.broken("marked", ask, f"end asked {quote(ask.to)}. It should ask no specialist.")
        self.not_refused("is open")
        self.did_not_raise()
        ended = self.before | {"ended": True}
        allowed = [ended, ended | {"own_id": None}, *[self.before] * self.cut_short]
        if (stored := self.history.stored(call.chat, call.end)) not in allowed:
            headline = "after end, the store should hold the chat's session, marked as ended."
            self.broken("marked", call.end, headline, contrast(stored, ended))

    def delivery(self, session: dict[str, Any]) -> None:
        """Walk through what the specialists were asked, and what they replied."""
        call = self.call
        due: dict[str, Any] | None = session  # The session in which the next question is due.
        sessions = [session]  # Each that the chat has been in, or is due to be in.
        followed: list[tuple[str, str]] = []
        reply, why = None, f"this chat belongs to {quote(session['specialist'])}"
        for event in call.of(ASKS, REPLIES):
            if event.kind == ASKS:
                self.question(event, due, why, "hand_off" if reply else "stays")
                due, why = None, f"{quote(event.to)} had been asked already"
                continue
            reply = event
            sessions.append(session_of(reply.actor, reply.data["own_id"]))
            if not (why := self.why_not_followed(reply, len(followed))):
                followed.append(reply.data["hand_off"])
                sessions.append(due := session_of(followed[-1][0]))
                why = f"{quote(reply.actor)} handed off to {quote(followed[-1][0])}"
        self.not_refused("is open")
        unanswered = len(call.of(ASKS)) > len(call.of(REPLIES))
        gave_up = unanswered or not self.names_a_specialist()
        if self.cut_short or (gave_up and call.of(FAILS, INTERRUPTS)):
            self.failed_delivery(sessions)
            return
        self.did_not_raise()
        if due or reply is None:
            headline = f"{why}, but that specialist was not asked."
            self.broken("hand_off" if reply else "stays", call.end, headline)
        self.answer(reply, followed)
        if call.of(REPLIES, WRITES)[-1].kind != WRITES:
            self.broken("saved", call.end, "the session was not saved after the last reply.")
        self.left_at(sessions[-1:])

    def why_not_followed(self, reply: Event, hops: int) -> str:
        if "hand_off" not in reply.data:
            return f"{quote(reply.actor)} did not hand off"
        if fault := self.fault_of_hand_off(reply):
            return f"the hand-off {fault}"
        if hops == self.scenario.max_hops:
            return f"max_hops is {hops}, and this message has no hand-off left"
        return ""

    def fault_of_hand_off(self, reply: Event) -> str:
        to, reason = reply.data["hand_off"]
        faults = {
            "has no reason": not reason.split(),
            f"names {quote(to)}, who is no specialist": to not in self.scenario.specialists,
            "names the specialist that made it": to == reply.actor,
        }
        return next((fault for fault, holds in faults.items() if holds), "")

    def question(self, ask: Event, due: dict[str, Any] | None, why: str, rule: str) -> None:
        if due is None or ask.to != due["specialist"]:
            self.broken(rule, ask, f"the message went to {quote(ask.to)}, but {why}.")
        if (own_id := ask.data["own_id"]) != due["own_id"]:
            chat = "a new chat, with None" if due["own_id"] is None else "its own chat, by its id"
            headline = f"{quote(ask.to)} should be asked in {chat}."
            self.broken(rule, ask, headline, contrast(own_id, due["own_id"]))
        if (text := ask.data["text"]) != self.call.arguments[-1]:
            headline = f"{quote(ask.to)} should get the user's text as it is."
            self.broken(rule, ask, headline, contrast(text, self.call.arguments[-1]))

    def answer(self, reply: Event, followed: list[tuple[str, str]]) -> None:
        call, answer = self.call, self.call.end.data.get("value")
        if answer is None or not hasattr(answer, "hand_offs"):
            self.broken("answer", call.end, f"{call.method} should return an Answer.")
        if not (isinstance(answer.specialist, str) and isinstance(answer.text, str)):
            self.broken("answer", call.end, "an Answer's specialist and text should be strings.")
        if "hand_off" in reply.data and not self.fault_of_hand_off(reply):
            if not any(one.actor == call.end.actor for one in call.of(ESCALATES)):
                headline = (
                    f"max_hops is {len(followed)} and there is one more hand-off, so the Answer "
                    "should have HUMAN and ESCALATED."
                )
                self.broken("answer", call.end, headline)
        elif (said := tuple(answer[:2])) != (last := (reply.actor, reply.data["text"])):
            headline = "the Answer should have the last specialist's name and reply."
            self.broken("answer", call.end, headline, contrast(said, last))
        if answer.hand_offs != followed or not all(hasattr(h, "to") for h in answer.hand_offs):
            headline = "the Answer should list each HandOff that was followed, and no other."
            self.broken("answer", call.end, headline, contrast(answer.hand_offs, followed))

    def names_a_specialist(self) -> bool:
        """False only for an Answer from somebody else, such as HUMAN."""
        name = getattr(self.call.end.data.get("value"), "specialist", None)
        return name in (None, *self.scenario.specialists)

    def failed_delivery(self, sessions: list[dict[str, Any]]) -> None:
        """The chat may be with the specialist that failed, or with the one before."""
        call = self.call
        if call.end.kind == RETURNS and self.names_a_specialist():
            headline = f"the specialist gave no reply, but {call.method} returned as if it had."
            self.broken("answer", call.end, headline)
        said = str(getattr(call.end.data.get("value"), "text", ""))
        for event in call.of(FAILS, INTERRUPTS):
            if "error" in event.data and (text := event.data["error"].args[0]) in said:
                headline = f"the Answer holds {quote(text)}, the text of an exception."
                self.broken("error_text", call.end, headline)
        if call.of(WRITES):
            self.left_at(sessions if call.of(INTERRUPTS) else sessions[-2:])

    def left_at(self, allowed: list[dict[str, Any]]) -> None:
        write = self.call.of(WRITES)[-1]
        if (stored := write.data["arguments"][1]) not in allowed:
            headline = "the stored session should have the current specialist and its own id."
            self.broken("saved", write, headline, contrast(stored, allowed[-1]))
