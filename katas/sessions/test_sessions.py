"""Run these checks with:  python3 -m unittest -v katas/sessions/test_sessions.py"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # Lets you run this from any folder.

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
        """The router chooses "hr" if the text contains "pay". Otherwise it chooses "support"."""
        self.store, self.asked = MemoryStore(), []
        if hand_offs:
            self.note(f"max_hops  {max_hops}")

        def specialist(name):
            async def reply(own_id, text):
                self.asked.append((name, own_id, text))
                hand_off = self.code.HandOff(*hand_offs[name]) if name in hand_offs else None
                self.note(f"asked     {name}" + (f", who returns {hand_off}" if hand_off else ""))
                self.expect(len(self.asked) < 10, "your code did not stop after max_hops hand-offs")
                return self.code.Reply(own_id or f"{name}#1", f"{name} here", hand_off)

            return reply

        def route(text):
            return "hr" if "pay" in text else "support"

        team = {name: specialist(name) for name in ("finance", "hr", "support")}
        return self.code.Chats(route, team, self.store, max_hops)

    def chats_without_hand_offs(self):
        """Replace `deliver` with a simple version, so that a bug in TODO 4 can't fail a check."""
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
        """The given method `ask` saves the chat's session in the store, as JSON."""
        await self.chats().ask("a", session("hr"), "Hi")
        self.same(await self.store.load("a"), session("hr", "hr#1"), "the stored session")

    async def test_2_the_first_message_is_routed(self):
        """TODO 1: `start` routes a new chat. For an existing chat_id, it raises DuplicateChat."""
        chats = self.chats_without_hand_offs()
        self.same(await self.call(chats.start, "a", "My payslip?"), ("hr", "hr here", []))
        await self.awaiting_raises(self.code.DuplicateChat, self.call(chats.start, "a", "Help"))
        self.same(await self.store.load("a"), session("hr", "hr#1"), "the stored session")

    async def test_3_a_follow_up_stays(self):
        """TODO 2: `message` uses the stored Session. An unknown or ended chat is an error."""
        chats = self.chats_without_hand_offs()
        await self.stored("a", session("finance", "finance#7"))
        answer = await self.call(chats.message, "a", "When is it due?")
        self.same(answer, ("finance", "finance here", []))
        expected = [("finance", "finance#7", "When is it due?")]
        self.same(self.asked, expected, "the list of calls to specialists")
        await self.awaiting_raises(self.code.UnknownChat, self.call(chats.message, "b", "Hello?"))
        await self.stored("c", session("hr", "hr#7", ended=True))
        await self.awaiting_raises(self.code.EndedChat, self.call(chats.message, "c", "Hello?"))

    async def test_4_an_ended_chat(self):
        """TODO 3: `end` marks the Session as ended. An unknown or ended chat is an error."""
        chats = self.chats_without_hand_offs()
        await self.stored("a", session("finance"))
        await self.call(chats.end, "a")
        self.same(await self.store.load("a"), session("finance", ended=True), "the stored session")
        await self.awaiting_raises(self.code.EndedChat, self.call(chats.end, "a"))
        await self.awaiting_raises(self.code.UnknownChat, self.call(chats.end, "b"))

    async def test_5_a_hand_off_moves_the_chat(self):
        """TODO 4: a hand-off with a reason moves the chat. A hand-off with no reason is ignored."""
        chats = self.chats(finance=("hr", "payroll"), hr=("support", ""))
        await self.stored("a", session("finance"))
        answer = await self.call(chats.deliver, "a", session("finance"), "Hi")
        self.same(answer, ("hr", "hr here", [("hr", "payroll")]))
        self.same(await self.store.load("a"), session("hr", "hr#1"), "the stored session")

    async def test_6_ping_pong_is_escalated(self):
        """TODO 4: if there are more than max_hops hand-offs, the Answer comes from HUMAN."""
        chats = self.chats(max_hops=1, finance=("hr", "payroll"), hr=("finance", "money"))
        await self.stored("a", session("finance"))
        answer = await self.call(chats.deliver, "a", session("finance"), "Hi")
        self.same(answer, (self.code.HUMAN, self.code.ESCALATED, [("hr", "payroll")]))


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_starts(self):
        """TODO 1: `start` works for a chat in any state, and when two calls use one chat_id."""
        self.search(sweep.starts())

    def test_2_messages(self):
        """TODO 2: `message` works with unusual texts, failures, and two chats at the same time."""
        self.search(sweep.messages())

    def test_3_ends(self):
        """TODO 3: `end` works for a chat in any state, and when the store can't be reached."""
        self.search(sweep.ends())

    def test_4_hand_offs(self):
        """TODO 4: `deliver` follows only valid hand-offs, and at most max_hops of them."""
        self.search(sweep.hand_offs())

    def test_5_ctrl_c(self):
        """Your code lets KeyboardInterrupt (Ctrl-C) propagate."""
        self.search(sweep.ctrl_c())

    def test_random_runs(self):
        """Your code also works for random sequences of calls to two chats."""
        self.search_at_random(sweep.random_runs)


if __name__ == "__main__":
    unittest.main(verbosity=2)
