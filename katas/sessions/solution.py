"""The sessions kata: route a chat once, then keep it with its specialist (a sticky session).

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/sessions/test_sessions.py

A chat has two ids. The user and the store use `chat_id`. The specialist uses `own_id` for its
conversation with this user.

In every TODO:
- Keep all data about a chat in its Session. Keep the Session in the store (see store.py), with
  `chat_id` as the key. Don't keep anything on `self`, because another process may handle the
  next message.
- Calls for different chats can run at the same time. Two calls to `start` with the same `chat_id`
  can also run at the same time.
- Never put an `own_id` into an Answer or into an error.
- If an exception is raised while you deliver a text, do one of these two things:
  - Let the exception propagate.
  - Return an Answer whose specialist is HUMAN, with a text that you write yourself.
- Never put the text of an exception into an Answer, because that text may contain a secret.
- You don't need a timeout for a specialist. If you add a timeout, it must be 5 seconds or longer.
  Handle a timeout in the same way as an exception from the specialist.
- Always let CancelledError (the caller cancels the call) and KeyboardInterrupt (Ctrl-C) propagate.

In this kata, a hand-off moves the chat to another specialist, and the chat then stays with that
specialist. This is different from kata 1, where the specialist's result goes back to the
supervisor.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from katas.sessions.store import (  # Import error? Start test_sessions.py, not this file.
    Store,
    save_unless_ended,
)


class Session(TypedDict):
    """The stored data about one chat. A Session is a plain dict, so write session["ended"]."""

    specialist: str  # The name of the specialist that has the chat now.
    own_id: str | None  # The specialist's id for this chat. None until the specialist has replied.
    ended: bool


class HandOff(NamedTuple):
    """A specialist's request to move the chat to another specialist."""

    to: str  # The name of the new specialist.
    reason: str


class Reply(NamedTuple):
    """What a specialist returns to the supervisor."""

    own_id: str
    text: str
    hand_off: HandOff | None = None


class Answer(NamedTuple):
    """What the supervisor returns to the user."""

    specialist: str
    text: str
    hand_offs: list[HandOff]  # The hand-offs that moved the chat during this message, in order.


# A specialist is an async function with two arguments: own_id and the user's text.
# If own_id is None, the specialist starts a new conversation.
Specialist = Callable[[str | None, str], Awaitable[Reply]]

HUMAN = "human"  # Use this name as the specialist of an Answer when a person must help the user.
ESCALATED = "We can't agree on who should help, so a person will take over."


class ChatError(Exception):
    """Raise one of the three subclasses below. Pass the chat's id, as in UnknownChat(chat_id)."""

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
    route: Callable[[str], str]  # The router. It takes a text, and returns a specialist's name.
    specialists: Mapping[str, Specialist]
    store: Store
    max_hops: int = 3  # The maximum number of hand-offs for one message.

    async def start(self, chat_id: str, text: str) -> Answer:
        # TODO 1: start a chat, and route it once.
        # Store a Session for the new chat, and then deliver its first text. Replace the code
        # below, which overwrites an existing chat.
        # - self.route(text) returns the name of the specialist for the Session.
        # - After you have stored the Session, deliver the text with self.deliver.
        # - If a chat with this chat_id already exists, raise DuplicateChat, even if that chat has
        #   ended. In this case, don't ask any specialist, and don't change the stored Session.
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
        # TODO 2: send later messages to the same specialist.
        # Deliver the text with the chat's stored Session. Replace the code below, which routes
        # every message again.
        # - Never call self.route here, even if the text is about a new topic.
        # - If the store has no Session for this chat_id, raise UnknownChat.
        # - If the chat has ended, raise EndedChat.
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
        # Mark the chat's Session as ended in the store.
        # - Don't remove the Session. Later calls must see that the chat has ended, and not that
        #   the chat is unknown.
        # - You may keep the Session's own_id, or set it to None.
        # - Don't ask any specialist.
        # - If the store has no Session for this chat_id, raise UnknownChat.
        # - If the chat has already ended, raise EndedChat.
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
        # TODO 4: follow hand-offs.
        # When a reply has a valid hand-off, move the chat to the new specialist. This is called
        # "following" the hand-off. Write your code here, and keep the `return` line below.
        #
        # reply.hand_off is valid if all of these conditions are true:
        # - Its `reason` is not empty, and is not only white space.
        # - Its `to` is a name in self.specialists.
        # - Its `to` is not the specialist that has the chat now.
        # Ignore a hand-off that is not valid. Only a valid hand-off moves the chat.
        #
        # When you follow a valid hand-off:
        # - The chat moves to the new specialist. That specialist has no own_id yet.
        # - Ask the new specialist to reply to the same text. Its reply can have a hand-off too.
        # - The Answer lists the hand-offs that you followed, in order.
        # - If the new specialist fails, the chat may stay with the new specialist or with the
        #   previous specialist. The checks accept both.
        #
        # Follow at most self.max_hops hand-offs for one message. If you have reached this limit
        # and the latest reply has another valid hand-off:
        # - The chat stays with the specialist that replied last.
        # - Return Answer(HUMAN, ESCALATED, hand_offs).
        # In all other cases, the `return` line below gives the Answer.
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
        """Ask the session's specialist. Then save the session, which restarts its time to live."""
        is_new = session["own_id"] is None
        # `before` records what the store contains before we ask the specialist. Usually the store
        # contains `session`. But after a hand-off, the store still has the previous
        # specialist's session. So if `session` is new, we read `before` from the store.
        before = await self.store.load(chat_id) if is_new else dict(session)
        reply = await self.specialists[session["specialist"]](session["own_id"], text)
        session["own_id"] = reply.own_id
        # While we waited for the reply, another call may have moved or ended the chat.
        # In that case don't save, because saving would undo the other call's change.
        if await self.store.load(chat_id) in (before, None):
            await save_unless_ended(self.store, chat_id, session)
        return reply


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/sessions/test_sessions.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
