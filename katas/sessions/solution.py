"""The sessions kata: route a chat once, then keep it with its specialist (a sticky session).

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/sessions/test_sessions.py

These hold everywhere:
- All that is known about a chat is its Session, in the store (see store.py), under the
  chat's id. Keep nothing on `self`: the next message may reach another process.
- Calls for different chats can overlap, and so can two starts with the same id.
- A specialist's own chat id never appears in an Answer or an error.
- If delivering a text fails, let the exception propagate, or answer as HUMAN in your own words.
  Never put the exception's text into an Answer: it may hold a secret.
- You may stop waiting for a specialist after 5 seconds or more. That counts as its failure.
- Never swallow the caller's cancellation (CancelledError) or Ctrl-C (KeyboardInterrupt).

A hand-off here transfers the chat to another specialist, who keeps it. In kata 1, the same word
means a delegation that comes back to the supervisor.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from katas.sessions.store import Store, save_unless_ended  # Not found? Run the test file.


class Session(TypedDict):
    specialist: str
    own_id: str | None  # The specialist's id for this chat; None until it has replied.
    ended: bool


class HandOff(NamedTuple):
    to: str
    reason: str


class Reply(NamedTuple):
    """From a specialist."""

    own_id: str
    text: str
    hand_off: HandOff | None = None


class Answer(NamedTuple):
    """For the user."""

    specialist: str
    text: str
    hand_offs: list[HandOff]  # Those that this message followed, in order.


# Takes its own chat id, or None to open a new chat, and the user's text.
Specialist = Callable[[str | None, str], Awaitable[Reply]]

HUMAN = "human"
ESCALATED = "We can't agree on who should help, so a person will take over."


class ChatError(Exception):
    """Raise one of the three below with the chat's id, as in UnknownChat(chat_id)."""

    problem = "can't be used"

    def __str__(self) -> str:
        return f"Chat {', '.join(map(repr, self.args))} {self.problem}."


class UnknownChat(ChatError):
    problem = "does not exist, or has expired"


class EndedChat(ChatError):
    problem = "has ended"


class DuplicateChat(ChatError):
    problem = "exists already"


@dataclass
class Chats:
    route: Callable[[str], str]
    specialists: Mapping[str, Specialist]
    store: Store
    max_hops: int = 3

    async def start(self, chat_id: str, text: str) -> Answer:
        # TODO 1: route once.
        # Store a Session for the specialist that self.route(text) names, then deliver the text
        # with self.deliver. If the id is taken, even by an ended chat, raise DuplicateChat
        # without asking any specialist or changing that chat's Session.
        # Replace the first draft below, which overwrites a chat.
        # BEGIN SOLUTION
        # starter: session = Session(specialist=self.route(text), own_id=None, ended=False)
        # starter: await self.store.save(chat_id, session)
        # starter: return await self.deliver(chat_id, session, text)
        session = Session(specialist=self.route(text), own_id=None, ended=False)
        if not await self.store.add(chat_id, session):
            raise DuplicateChat(chat_id)
        return await self.deliver(chat_id, session, text)
        # END SOLUTION

    async def message(self, chat_id: str, text: str) -> Answer:
        # TODO 2: keep to that choice.
        # Deliver the text within the chat's session, and never route it, even on a new topic.
        # Raise UnknownChat if there is no session, and EndedChat if it has ended.
        # Replace the first draft below, which routes every message.
        # BEGIN SOLUTION
        # starter: session = Session(specialist=self.route(text), own_id=None, ended=False)
        # starter: return await self.deliver(chat_id, session, text)
        session = await self.store.load(chat_id)
        if session is None:
            raise UnknownChat(chat_id)
        if session["ended"]:
            raise EndedChat(chat_id)
        return await self.deliver(chat_id, session, text)
        # END SOLUTION

    async def end(self, chat_id: str) -> None:
        # TODO 3: end a chat.
        # Keep its session, marked as ended, so that it is not taken for an unknown one.
        # You may keep or clear its own_id. No specialist is asked. Raise the same two errors
        # as `message`.
        # BEGIN SOLUTION
        session = await self.store.load(chat_id)
        if session is None:
            raise UnknownChat(chat_id)
        if session["ended"]:
            raise EndedChat(chat_id)
        await self.store.save(chat_id, {**session, "ended": True})
        # END SOLUTION

    async def deliver(self, chat_id: str, session: Session, text: str) -> Answer:
        hand_offs: list[HandOff] = []
        reply = await self.ask(chat_id, session, text)
        # TODO 4: only an explicit hand-off moves a chat.
        # A reply's hand_off counts if it has a reason (more than white space) and names one of
        # self.specialists other than the current one. Ignore any other. One that counts gives the
        # chat to that specialist, who has no own_id yet, replies to the same text, and may hand
        # off too.
        # One message follows at most self.max_hops hand-offs. If there is still one to follow, the
        # chat stays with the specialist who replied last, and the user gets
        # Answer(HUMAN, ESCALATED, hand_offs).
        # If the new specialist fails, the chat may be left with that specialist, or with the one
        # that handed off.
        # Write your code here, and keep the return below for every other case.
        # BEGIN SOLUTION
        # starter:
        while (
            (hand_off := reply.hand_off)
            and hand_off.reason.strip()
            and hand_off.to in self.specialists
            and hand_off.to != session["specialist"]
        ):
            if len(hand_offs) >= self.max_hops:
                return Answer(HUMAN, ESCALATED, hand_offs)
            hand_offs.append(hand_off)
            session = Session(specialist=hand_off.to, own_id=None, ended=False)
            reply = await self.ask(chat_id, session, text)
        # END SOLUTION
        return Answer(session["specialist"], reply.text, hand_offs)

    async def ask(self, chat_id: str, session: Session, text: str) -> Reply:
        """Ask the session's specialist, then save the session, which renews its time to live."""
        is_new = session["own_id"] is None  # After a hand-off, the store still has the old one.
        before = await self.store.load(chat_id) if is_new else dict(session)
        reply = await self.specialists[session["specialist"]](session["own_id"], text)
        session["own_id"] = reply.own_id
        # Meanwhile, another call may have moved the chat or ended it. Don't undo that.
        if await self.store.load(chat_id) in (before, None):
            await save_unless_ended(self.store, chat_id, session)
        return reply


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/sessions/test_sessions.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
