"""Kata 7's checks. Run them with:  python3 -m unittest -v katas/teamwork/test_teamwork.py

They run on a pretend clock: asyncio.sleep takes no real time.
"""

import asyncio
from contextlib import suppress
from itertools import product

from harness import clock
from harness.checks import Deep, Readable
from harness.kata import Kata
from katas.teamwork.replies import Result, merged

KATA = Kata("katas/teamwork/teamwork.py")


class Down(Exception):
    pass


class Teamwork:
    kata = KATA

    def team(self, *story, **members):
        """Each member is (seconds, reply). "{}" in a reply stands for the text it was asked."""
        self.case(*story)
        self.asked, self.running, self.most, self.start = [], 0, 0, clock.now()
        return {name: self.member(name, *how) for name, how in members.items()}

    def member(self, name, seconds, reply):
        async def specialist(text):
            self.note(f"{self.seconds():3g} s     {name} is asked {text!r}, and takes {seconds} s")
            self.asked.append((name, text))
            self.running += 1
            self.most = max(self.most, self.running)
            try:
                await asyncio.sleep(seconds)
            finally:
                self.running -= 1
            if isinstance(reply, Exception):
                raise reply
            return reply.replace("{}", text)

        return specialist

    def seconds(self):
        return clock.now() - self.start

    async def spend_all(self, team):
        """Ask hr until a budget says no, and count the turns."""
        for turns in range(20):
            try:
                await self.code.ask(team, "hr", "More?")
            except self.code.OutOfBudget:
                return turns
        return "no limit"


class Checks(Teamwork, Readable):
    async def test_1_replies_name_their_source(self):
        """A merged reply says who said what."""
        team = self.team(hr=(1, "Signed"))
        said = Result("hr", await self.code.ask(team, "hr", "Contract?"))
        reply = await merged([said, Result("finance", error=Down())])
        self.same(reply.text, "hr: Signed\nfinance: (no reply)")

    async def test_2_really_at_once(self):
        """TODO 1: specialists work at once, and results come in request order."""
        team = self.team(finance=(3, "Paid"), hr=(1, "Signed"))
        results = await self.code.in_parallel(team, [("finance", "Pay?"), ("hr", "Contract?")], 2)
        self.same(results, [Result("finance", "Paid"), Result("hr", "Signed")])
        self.same(self.seconds(), 3, "the seconds that it took")

    async def test_3_one_failure_loses_nothing(self):
        """TODO 1: one failure loses no other result."""
        team = self.team(finance=(1, error := Down()), hr=(3, "Signed"))
        results = await self.code.in_parallel(team, [("finance", "Pay?"), ("hr", "Contract?")], 2)
        self.same(results, [Result("finance", error=error), Result("hr", "Signed")])

    async def test_4_a_chain(self):
        """TODO 2: a later step gets an earlier result by name."""
        team, link = self.team(support=(1, "order 7"), finance=(1, "Done: {}")), self.code.Link
        links = [link("support", "Find {what}", "order"), link("finance", "Refund {order}", "end")]
        known = await self.code.in_sequence(team, links, {"what": "my lamp"})
        self.same(known, {"what": "my lamp", "order": "order 7", "end": "Done: Refund order 7"})

    async def test_5_a_branch(self):
        """TODO 3: the classifier's label picks the specialist."""
        team = self.team(sorter=(1, "Money\n"), finance=(1, "Paid"), support=(1, "Hello"))
        result = await self.code.by_label(team, "Pay?", "sorter", {"money": "finance"}, "support")
        self.same(result, Result("finance", "Paid"))

    async def test_6_no_escape_from_the_budget(self):
        """TODO 4: a nested supervisor can't escape its parent's budget."""
        team = self.team("a budget of 3 inside a budget of 2", hr=(1, "Yes"))
        with self.code.turn_budget(2), self.code.turn_budget(3):
            self.same(await self.spend_all(team), 2, "the turns that could be taken")


class DeepStage(Teamwork, Deep):
    async def fan_out(self, limit, jobs):
        """Each job is (seconds, whether it works)."""
        members = {f"s{9 - n}": (s, "Re {}" if ok else Down(n)) for n, (s, ok) in enumerate(jobs)}
        team = self.team(f"limit     {limit}", **members)
        requests = [(name, f"Q {name}") for name in members]
        results = await self.code.in_parallel(team, listed := list(requests), limit)
        expected = [
            Result(name, error=reply) if isinstance(reply, Down) else Result(name, f"Re Q {name}")
            for name, (_, reply) in members.items()
        ]
        self.same(results, expected)
        self.same(listed, requests, "the requests, after the call")
        self.same(sorted(self.asked), sorted(requests), "who was asked what")
        self.same(self.most, min(limit, len(jobs)), "the most that ran at once")
        free_at = [0] * limit
        for seconds, _ in jobs:
            free_at[free_at.index(min(free_at))] += seconds
        self.same(self.seconds(), max(free_at), "the seconds that it took")

    async def test_1_every_small_fan_out(self):
        """TODO 1: all places are used, none more, and every request gets its own result."""
        for size, limit in product(range(5), (1, 2, 3)):
            for jobs in product([(1, True), (4, True), (2, False)], repeat=size):
                await self.fan_out(limit, jobs)
        team = self.team(hr=(1, "{}"))
        requests = [("hr", "a"), ("legal", "?"), ("hr", ""), ("hr", "a")]
        results = await self.code.in_parallel(team, requests, 9)
        self.same([one[:2] for one in results], [requests[0], ("legal", None), *requests[2:]])
        self.expect(isinstance(results[1].error, KeyError), "legal's result has no KeyError")
        self.same(len(self.asked), 3, "how often hr was asked")
        self.about("running out of budget is one request's failure, like any other")
        self.case("a budget of 1, and two requests")
        self.code.BUDGETS.set((self.code.Budget(1),))
        first, second = await self.code.in_parallel(team, [("hr", "a"), ("hr", "b")], 1)
        self.same((first, type(second.error)), (Result("hr", "a"), self.code.OutOfBudget))

    async def test_2_cancelling_a_fan_out(self):
        """TODO 1: when the caller is cancelled, no work goes on and no more starts."""
        team = self.team("limit     2; the caller is cancelled at 1 s", hr=(10, "Yes"))
        task = asyncio.ensure_future(self.code.in_parallel(team, [("hr", "?")] * 4, 2))
        await asyncio.sleep(1)
        task.cancel()
        await self.awaiting_raises(asyncio.CancelledError, task)
        await asyncio.sleep(1)
        self.same((self.running, len(self.asked)), (0, 2), "calls still running, and calls made")

    async def test_3_chains(self):
        """TODO 2: each step sees all that came before it, and an error ends the chain."""
        link = self.code.Link
        team = self.team(hr=(1, "<{}>"), support=(1, ""), pad=(1, " A\n"), finance=(1, Down()))
        self.same(await self.code.in_sequence(team, [], {"x": "1"}), {"x": "1"})
        inputs = {"x": "{y} {a}", "y": "2"}
        links = [
            link("hr", "{x}", "a"),
            link("support", "{y}", "b"),
            link("hr", "{a}{b}", "y"),
            link("hr", "{y}", "c"),
            link("pad", "", "d"),
        ]
        known = await self.code.in_sequence(team, links, inputs)
        results = {"a": "<{y} {a}>", "b": "", "y": "<<{y} {a}>>", "c": "<<<{y} {a}>>>"}
        self.same(known, {"x": "{y} {a}", **results, "d": " A\n"})
        self.same(inputs, {"x": "{y} {a}", "y": "2"}, "the inputs, after the call")
        for error, bad in (Down, link("finance", "Pay", "a")), (KeyError, link("hr", "{no}", "a")):
            self.asked.clear()
            work = self.code.in_sequence(team, [bad, link("hr", "Next", "b")], {})
            await self.awaiting_raises(error, work)
            self.expect(("hr", "Next") not in self.asked, "the chain went on after an error")

    async def test_4_branches(self):
        """TODO 3: only the chosen branch is asked, and any other label means the default."""
        branches = {"pay": "finance", "payroll": "hr"}
        for label, name in [
            ("pay", "finance"),
            (" PayRoll\n", "hr"),
            *((other, "desk") for other in ("", "no pay", "hr", "pa")),
        ]:
            team = self.team(f"label     {label!r}", sort=(1, label), **{name: (1, "Re {}")})
            result = await self.code.by_label(team, " Hi ", "sort", branches, "desk")
            self.same(result, Result(name, "Re  Hi "))
            self.same(self.asked, [("sort", " Hi "), (name, " Hi ")], "who was asked what")
        for label in ("pay", KeyError("pay")):
            team = self.team(sort=(1, label), finance=(1, KeyError("down")), desk=(1, "Hello"))
            work = self.code.by_label(team, "Hi", "sort", branches, "desk")
            await self.awaiting_raises(KeyError, work)

    async def test_5_nested_budgets(self):
        """TODO 4: every level's limit holds, and what is spent inside is gone outside."""
        budget = self.code.turn_budget
        for outer, middle, inner, crash in product(range(4), range(4), range(4), (False, True)):
            story = (
                f"budgets   {outer}, in it {middle}, in it {inner}{'; an error ends it' * crash}"
            )
            team, spent = self.team(story, hr=(0, "Yes")), []
            with budget(outer):
                with budget(middle):
                    with suppress(Down), budget(inner):
                        spent.append(await self.spend_all(team))
                        if crash:
                            raise Down
                    spent.append(await self.spend_all(team))
                spent.append(await self.spend_all(team))
            first, second = min(outer, middle, inner), min(outer, middle)
            expected = [first, second - first, outer - second]
            self.same(spent, expected, "the turns taken at each level, from the inside out")
            self.same(self.code.BUDGETS.get(), (), "the budgets in force afterwards")

        async def end_with(error):
            with budget(1):
                raise error

        for error in (Down, asyncio.CancelledError):
            self.case(f"{error.__name__} is raised inside the block")
            await self.awaiting_raises(error, end_with(error))
            self.same(self.code.BUDGETS.get(), (), "the budgets in force afterwards")

    async def test_6_supervisors_side_by_side(self):
        """TODO 4: nested supervisors share their parent's budget, and unrelated ones don't."""
        team = self.team("three supervisors, each with a budget of 4", hr=(1, "Yes"))

        async def supervisor():
            with self.code.turn_budget(4):
                return await self.spend_all(team)

        self.same(await asyncio.gather(supervisor(), supervisor(), supervisor()), [4, 4, 4])
        self.case("the same three, inside a budget of 7")
        with self.code.turn_budget(7):
            spent = await asyncio.gather(supervisor(), supervisor(), supervisor())
        self.same(sum(spent), 7, "the turns that they took together")

    async def test_7_every_call_is_paid_for(self):
        """Each specialist is reached only through `ask`."""
        team, code = self.team(hr=(1, "Yes")), self.code
        for self.todo, work in [
            (1, lambda: code.in_parallel(team, [("hr", "?")] * 2, 2)),
            (2, lambda: code.in_sequence(team, [code.Link("hr", "?", "a")] * 2, {})),
            (3, lambda: code.by_label(team, "?", "hr", {"yes": "hr"}, "hr")),
        ]:
            self.case()
            code.BUDGETS.set((budget := code.Budget(9),))
            await work()
            self.same(9 - budget.left, 2, "the turns that were paid for")

    def test_8_random_fan_outs(self):
        """TODO 1: any fan-out keeps its limit and its order."""
        self.for_all(
            lambda st: st.tuples(
                st.integers(1, 6), st.lists(st.tuples(st.integers(1, 9), st.booleans()))
            ),
            lambda example: clock.run(self.fan_out(*example)),
        )
