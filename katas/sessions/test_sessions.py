"""Run these checks with:  python3 -m unittest -v katas/sessions/test_sessions.py"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import Search, with_scenarios
from katas.sessions.checks import sweep
from katas.sessions.checks.playbook import PLAYBOOK
from katas.sessions.store import MemoryStore

KATA = Kata("katas/sessions/sessions.py", PLAYBOOK)


def session(specialist, own_id=None, ended=False):
    return {"specialist": specialist, "own_id": own_id, "ended": ended}


class Checks(Readable):
    kata = KATA

    def chats(self, max_hops=3, **hand_offs):
        """The router picks hr for a text with "pay" in it, and support for any other."""
        self.store, self.asked = MemoryStore(), []
        if hand_offs:
            self.note(f"max_hops  {max_hops}")

        def specialist(name):
            async def reply(own_id, text):
                self.asked.append((name, own_id, text))
                hand_off = self.code.HandOff(*hand_offs[name]) if name in hand_offs else None
                self.note(f"asked     {name}" + (f", who says {hand_off}" if hand_off else ""))
                self.expect(len(self.asked) < 10, "the hand-offs never end")
                return self.code.Reply(own_id or f"{name}#1", f"{name} here", hand_off)

            return reply

        def route(text):
            return "hr" if "pay" in text else "support"

        team = {name: specialist(name) for name in ("finance", "hr", "support")}
        return self.code.Chats(route, team, self.store, max_hops)

    def chats_without_hand_offs(self):
        """With a `deliver` that has no TODO 4, so that a mistake there costs nothing here."""
        chats = self.chats()

        async def deliver(chat_id, session, text):
            reply = await chats.ask(chat_id, session, text)
            return self.code.Answer(session["specialist"], reply.text, [])

        chats.deliver = deliver
        return chats

    async def stored(self, chat_id, data):
        self.note(f"stored    {chat_id!r}: {data}")
        await self.store.save(chat_id, data)

    async def test_1_a_session_is_plain_data(self):
        """Asking a specialist leaves the chat's session in the store, as JSON."""
        await self.chats().ask("a", session("hr"), "Hi")
        self.same(await self.store.load("a"), session("hr", "hr#1"), "the stored session")

    async def test_2_the_first_message_is_routed(self):
        """TODO 1: a chat starts with the routed specialist, and its id can't be used again."""
        chats = self.chats_without_hand_offs()
        self.same(await self.call(chats.start, "a", "My payslip?"), ("hr", "hr here", []))
        await self.awaiting_raises(self.code.DuplicateChat, self.call(chats.start, "a", "Help"))
        self.same(await self.store.load("a"), session("hr", "hr#1"), "the stored session")

    async def test_3_a_follow_up_stays(self):
        """TODO 2: a follow-up stays with its chat's specialist, and needs an open chat."""
        chats = self.chats_without_hand_offs()
        await self.stored("a", session("finance", "finance#7"))
        answer = await self.call(chats.message, "a", "When is it due?")
        self.same(answer, ("finance", "finance here", []))
        self.same(self.asked, [("finance", "finance#7", "When is it due?")], "who was asked what")
        await self.awaiting_raises(self.code.UnknownChat, self.call(chats.message, "b", "Hello?"))
        await self.stored("c", session("hr", "hr#7", ended=True))
        await self.awaiting_raises(self.code.EndedChat, self.call(chats.message, "c", "Hello?"))

    async def test_4_an_ended_chat(self):
        """TODO 3: an ended chat is kept, marked as ended, and only an open chat can be ended."""
        chats = self.chats_without_hand_offs()
        await self.stored("a", session("finance"))
        await self.call(chats.end, "a")
        self.same(await self.store.load("a"), session("finance", ended=True), "the stored session")
        await self.awaiting_raises(self.code.EndedChat, self.call(chats.end, "a"))
        await self.awaiting_raises(self.code.UnknownChat, self.call(chats.end, "b"))

    async def test_5_a_hand_off_moves_the_chat(self):
        """TODO 4: a hand-off moves the chat if it has a reason."""
        chats = self.chats(finance=("hr", "payroll"), hr=("support", ""))
        await self.stored("a", session("finance"))
        answer = await self.call(chats.deliver, "a", session("finance"), "Hi")
        self.same(answer, ("hr", "hr here", [("hr", "payroll")]))
        self.same(await self.store.load("a"), session("hr", "hr#1"), "the stored session")

    async def test_6_ping_pong_is_escalated(self):
        """TODO 4: after max_hops hand-offs, a person takes over."""
        chats = self.chats(max_hops=1, finance=("hr", "payroll"), hr=("finance", "money"))
        await self.stored("a", session("finance"))
        answer = await self.call(chats.deliver, "a", session("finance"), "Hi")
        self.same(answer, (self.code.HUMAN, self.code.ESCALATED, [("hr", "payroll")]))


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_starts(self):
        """TODO 1: a chat in every state, and a rival start at every moment."""
        self.search(sweep.starts())

    def test_2_messages(self):
        """TODO 2: a chat in every state, odd texts, failures, and chats side by side."""
        self.search(sweep.messages())

    def test_3_ends(self):
        """TODO 3: a chat in every state, and an outage at every moment."""
        self.search(sweep.ends())

    def test_4_hand_offs(self):
        """TODO 4: every kind of hand-off, under, at and over max_hops."""
        self.search(sweep.hand_offs())

    def test_5_ctrl_c(self):
        """Ctrl-C is never caught."""
        self.search(sweep.ctrl_c())

    def test_random_runs(self):
        """Random calls to two chats."""
        self.search_at_random(sweep.random_runs)


if __name__ == "__main__":
    unittest.main(verbosity=2)
