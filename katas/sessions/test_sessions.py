"""Kata 4's checks. Run them with:  python3 -m unittest -v katas/sessions/test_sessions.py"""

import asyncio
from copy import deepcopy
from itertools import product

from harness import clock
from harness.checks import Deep, Readable
from harness.kata import Kata
from katas.sessions.store import MemoryStore

KATA = Kata("katas/sessions/sessions.py")


class SlowStore(MemoryStore):
    """Like a store across a network: other calls get their turn while this one waits."""

    async def load(self, key):
        data = await super().load(key)
        await asyncio.sleep(0)
        return data


class Sessions:
    kata = KATA

    def set_up(self, max_hops=3, **hand_offs):
        """A message goes to the specialist that it names first. Own ids are "hr#1" and so on."""
        self.case()
        self.store = SlowStore(clock=clock.now)
        self.max_hops = max_hops
        self.hand_offs = hand_offs
        self.heard = {}  # Each own id, and the texts that came under it.
        self.routed = []

    def chats(self):
        """A new one for each call, as if each reached another process."""
        specialists = {name: self.specialist(name) for name in ("finance", "hr", "support")}
        return self.code.Chats(self.route, specialists, self.store, self.max_hops)

    def route(self, text):
        self.routed.append(text)
        return next((word for word in text.split() if word in ("finance", "hr")), "support")

    def specialist(self, name):
        async def reply(own_id, text):
            own_id = f"{name}#{len(self.heard) + 1}" if own_id is None else own_id
            self.heard.setdefault(own_id, []).append(text)
            hand_off = self.hand_offs.get(name) and self.code.HandOff(*self.hand_offs[name])
            self.note(f"  {name} is asked in {own_id}" + (f", says {hand_off}" if hand_off else ""))
            self.expect(
                own_id.startswith(name), f"{own_id!r} is neither None nor an id of {name}'s"
            )
            self.expect(len(self.heard) < 50, "the hand-offs never end")
            await asyncio.sleep(1)
            return self.code.Reply(own_id, f"{name} on {text}", hand_off)

        return reply

    async def do(self, method, *arguments):
        chats = self.chats()
        before = dict(vars(chats))
        try:
            return await self.call(getattr(chats, method), *arguments)
        finally:
            if kept := [
                name for name, value in vars(chats).items() if before.get(name) is not value
            ]:
                self.about("nothing is kept on self")
                self.broke(f"but       {method} set self.{kept[0]}")

    async def stored(self, chat_id, specialist, ended=False):
        """A chat that is there already, so that a check needs no other TODO."""
        self.note(f"stored    chat {chat_id!r} with {specialist}{', ended' * ended}")
        session = {"specialist": specialist, "own_id": f"{specialist}#0", "ended": ended}
        await self.store.save(chat_id, session)

    async def refuses(self, error, method, *arguments):
        session, heard = await self.store.load(arguments[0]), deepcopy(self.heard)
        rule = self.rule
        self.about(f"{error.__name__}(chat_id) is raised here, and nothing changes")
        raised = await self.awaiting_raises(error, self.do(method, *arguments))
        self.expect(arguments[0] in str(raised), "the error doesn't name the chat's id")
        self.expect("#" not in str(raised), "the error shows the specialist's own id")
        self.same(await self.store.load(arguments[0]), session, "the stored session")
        self.same(self.heard, heard, "who heard what")
        self.about(rule)

    async def deliver(self, specialist):
        session = {"specialist": specialist, "own_id": None, "ended": False}
        return await self.do("deliver", "a", session, "Hi")


class Checks(Sessions, Readable):
    async def test_1_a_session_is_plain_data_that_expires(self):
        """A delivery leaves a JSON session in the store, for an hour."""
        self.set_up()
        await self.deliver("hr")
        self.same(
            await self.store.load("a"), {"specialist": "hr", "own_id": "hr#1", "ended": False}
        )
        await asyncio.sleep(3600)
        self.same(await self.store.load("a"), None)

    async def test_2_the_first_message_is_routed(self):
        """TODO 1: a chat starts with the routed specialist, and only once."""
        self.set_up()
        self.same(
            await self.do("start", "a", "finance please"),
            ("finance", "finance on finance please", []),
        )
        await self.refuses(self.code.DuplicateChat, "start", "a", "hr please")

    async def test_3_a_follow_up_stays(self):
        """TODO 2: a follow-up stays with the chat's specialist."""
        self.set_up()
        await self.stored("a", "finance")
        await self.do("message", "a", "When is it due?")
        self.same(self.heard, {"finance#0": ["When is it due?"]}, "who heard what")
        await self.refuses(self.code.UnknownChat, "message", "b", "Hello?")

    async def test_4_an_ended_chat(self):
        """TODO 3: an ended chat is known to have ended."""
        self.set_up()
        await self.stored("a", "finance")
        await self.do("end", "a")
        await self.refuses(self.code.EndedChat, "end", "a")

    async def test_5_a_hand_off_moves_the_chat(self):
        """TODO 4: a hand-off with a reason moves the chat."""
        self.set_up(finance=("hr", "payroll"))
        self.same(await self.deliver("finance"), ("hr", "hr on Hi", [("hr", "payroll")]))

    async def test_6_ping_pong_is_escalated(self):
        """TODO 4: ping-pong ends with a person."""
        self.set_up(max_hops=1, finance=("hr", "payroll"), hr=("finance", "money"))
        self.same((await self.deliver("finance")).specialist, self.code.HUMAN)


class DeepStage(Sessions, Deep):
    async def test_1_starts(self):
        """TODO 1: an id can be started once, even by two calls at the same time."""
        for ended in (False, True):
            self.set_up()
            await self.stored("chat-7", "hr", ended)
            await self.refuses(self.code.DuplicateChat, "start", "chat-7", "finance")
        self.set_up()
        both = self.do("start", "a", "hr"), self.do("start", "a", "finance")
        kinds = [type(one).__name__ for one in await asyncio.gather(*both, return_exceptions=True)]
        self.same(sorted(kinds), ["Answer", "DuplicateChat"], "two starts at the same time")
        self.same(len(self.heard), 1, "how many specialists were asked")
        self.about("the text is routed once and delivered as it is, in a new session")
        self.set_up()
        starting = asyncio.ensure_future(self.do("start", "A ", " hr Now"))
        await asyncio.sleep(0.5)  # The specialist has not replied yet, and may never.
        early = await self.store.load("A ")
        await starting
        session = {"specialist": "hr", "own_id": None, "ended": False}
        self.same(early, session, "the stored session, before the specialist replied")
        self.same(self.routed, [" hr Now"], "what was routed")
        self.same(self.heard, {"hr#1": [" hr Now"]}, "who heard what")
        self.same(await self.store.load("A "), session | {"own_id": "hr#1"}, "the stored session")

    async def test_2_messages(self):
        """TODO 2: a message is never routed, and keeps its chat alive."""
        self.set_up()
        await self.stored("chat-7", "support")
        for text in ("hr now", "", " Finance "):
            await asyncio.sleep(3000)
            self.note("          50 minutes pass")
            self.same(
                await self.do("message", "chat-7", text), ("support", f"support on {text}", [])
            )
        self.same(self.routed, [], "what was routed")
        await asyncio.sleep(3600)
        self.note("          an hour passes")
        await self.refuses(self.code.UnknownChat, "message", "chat-7", "Still there?")
        await self.stored("chat-8", "hr", ended=True)
        await self.refuses(self.code.EndedChat, "message", "chat-8", "One more thing")

    async def test_3_ends(self):
        """TODO 3: ending a chat ends that chat, and asks nobody."""
        self.set_up()
        await self.refuses(self.code.UnknownChat, "end", "chat-7")
        await self.stored("chat-7", "hr")
        await self.stored("chat-8", "hr")
        await self.do("end", "chat-7")
        self.same(self.heard, {}, "who was asked")
        session = {"specialist": "hr", "own_id": "hr#0", "ended": True}
        self.same(await self.store.load("chat-7"), session, "the stored session")
        await self.refuses(self.code.EndedChat, "message", "chat-7", "Hello?")
        await self.refuses(self.code.EndedChat, "end", "chat-7")
        await self.do("end", "chat-8")

    async def test_4_hand_offs_that_do_not_count(self):
        """TODO 4: a hand-off needs a reason and another known specialist."""
        bad = [("support", ""), ("support", " \n"), ("legal", "law"), ("hr", "me"), ("", "why")]
        for hand_off, max_hops in product(bad, (0, 3)):
            self.set_up(max_hops, hr=hand_off)
            self.same(await self.deliver("hr"), ("hr", "hr on Hi", []))
            self.set_up(max_hops + 1, finance=("hr", "payroll"), hr=hand_off)
            self.same(await self.deliver("finance"), ("hr", "hr on Hi", [("hr", "payroll")]))

    async def test_5_hops(self):
        """TODO 4: a message may follow max_hops hand-offs, and the chat stays where it got to."""
        line = {"finance": ("hr", "payroll"), "hr": ("support", "login")}
        circle = {"finance": ("hr", "payroll"), "hr": ("finance", "money")}
        for max_hops, (hand_offs, path) in product(
            range(6), [(line, ["finance", "hr", "support"]), (circle, ["finance", "hr"] * 4)]
        ):
            self.set_up(max_hops, **hand_offs)
            self.note(f"max_hops  {max_hops}")
            for _ in range(2):  # The second message has its own hops.
                self.heard.clear()
                answer = await self.deliver("finance")
                self.same(self.routed, [], "what was routed")
                visited = path[: max_hops + 1]
                last, own_ids = visited[-1], [f"{name}#{n}" for n, name in enumerate(visited, 1)]
                self.same(self.heard, {own_id: ["Hi"] for own_id in own_ids}, "who heard what")
                said = (self.code.HUMAN, self.code.ESCALATED)
                if visited == path:
                    said = (last, f"{last} on Hi")
                self.same(answer, (*said, [hand_offs[name] for name in visited[:-1]]))
                session = {"specialist": last, "own_id": own_ids[-1], "ended": False}
                self.same(await self.store.load("a"), session, "the stored session")

    async def test_6_through_deliver(self):
        """Start and message go through `deliver`, so that a hand-off is followed."""
        for self.todo, method, chat_id in (1, "start", "new"), (2, "message", "a"):
            self.set_up(finance=("hr", "payroll"))
            await self.stored("a", "finance")
            self.same((await self.do(method, chat_id, "finance")).specialist, "hr")

    async def interleave(self, order):
        self.set_up()
        chats = self.chats()
        said = {chat: [f"hr {chat}"] for chat in sorted(set(order))}
        await asyncio.gather(*(self.call(chats.start, chat, said[chat][0]) for chat in said))

        async def say(number, chat):
            await asyncio.sleep(number / 2)  # A reply takes a second, so calls overlap.
            said[chat].append(text := f"{chat}{number}")
            self.same((await self.call(chats.message, chat, text)).text, f"hr on {text}")

        await asyncio.gather(*(say(number, chat) for number, chat in enumerate(order)))
        self.same(sorted(self.heard.values()), sorted(said.values()), "the specialist's chats")

    async def test_7_interleaved_chats(self):
        """TODO 2: chats never mix, even when their messages overlap."""
        for length in range(1, 5):
            for order in product("abc", repeat=length):
                await self.interleave(order)

    def test_8_random_interleavings(self):
        """TODO 2: many chats never mix."""
        self.for_all(
            lambda st: st.lists(st.sampled_from("abcdefg"), max_size=20),
            lambda order: clock.run(self.interleave(order)),
        )
