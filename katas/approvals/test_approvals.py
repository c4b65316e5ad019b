"""Kata 8's checks. Run them with:  python3 -m unittest -v katas/approvals/test_approvals.py"""

from contextlib import closing, suppress
from itertools import count, product
from types import SimpleNamespace

from harness.checks import Readable
from harness.kata import Kata
from harness.loop import sweep
from harness.loop.checks import LoopSearch, with_scenarios
from katas.approvals.store import SavedRun, Stale, Step, Store
from katas.approvals.world import RUN, Crash, World

KATA = Kata("katas/approvals/approvals.py")

ASK = Step("call", "finance", "Paid?")
FIRST, SECOND = Step("act", "send_email", " Please pay "), Step("act", "send_email", "Pay now")
DONE = Step("answer", "", "Done")


class Approvals:
    kata = KATA

    def begin(self, *steps, status=None):
        """With a status, the run is in the store already, at its first step."""
        self.case(f"script    {', '.join(f'{step.kind} {step.text!r}' for step in steps)}")
        self.world = World(steps, self.note)
        self.addCleanup(self.world.close)
        if status:
            self.note(f"stored    {status} at turn 1")
            self.world.create(SavedRun(RUN, 6, ["Task: Chase"], status, 1, pending=steps[0]))

    def do(self, method, *arguments):
        run = self.call(getattr(self.world.supervisor(self.code), method), RUN, *arguments)
        if run != (saved := self.world.peek()):
            self.about("a run is saved before it is returned")
            self.broke(f"returned  {run}", f"saved     {saved}")
        return run

    def sent(self, *steps):
        self.same(self.world.outbox, [step.text for step in steps], "the outbox")

    def is_stale(self, method, *arguments):
        before, outbox = self.world.peek(), list(self.world.outbox)
        self.raises(Stale, getattr(self.world.supervisor(self.code), method), RUN, *arguments)
        self.same(self.world.outbox, outbox, "the outbox")
        self.same(self.world.peek(), before, "the saved run")


class Checks(Approvals, Readable):
    def test_1_a_run_without_actions(self):
        """A run without actions goes straight to its answer."""
        self.begin(ASK, DONE)
        self.same(self.do("start", "Chase").trace, [("call", "finance"), ("answer", "")])

    def test_2_an_action_pauses_the_run(self):
        """TODO 1: at an action, the run is saved and waits."""
        self.begin(ASK, FIRST, DONE)
        run = self.do("start", "Chase")
        self.same((run.status, run.pending, run.trace), ("paused", FIRST, [("call", "finance")]))
        self.sent()

    def test_3_a_yes_runs_it_once(self):
        """TODO 2: a yes runs the saved step, and a second yes runs nothing."""
        self.begin(FIRST, DONE, status="paused")
        self.same(self.do("resume", 1, True).trace, [("ran", "send_email"), ("answer", "")])
        self.is_stale("resume", 1, True)
        self.sent(FIRST)

    def test_4_a_no_runs_nothing(self):
        """TODO 2: after a no, the run goes on without the action."""
        self.begin(FIRST, DONE, status="paused")
        self.same(self.do("resume", 1, False).trace, [("denied", "send_email"), ("answer", "")])
        self.sent()

    def test_5_a_crash_during_the_action(self):
        """TODO 3: after a crash during the action, its outcome is unknown."""
        self.begin(FIRST, DONE, status="paused")
        supervisor = self.world.supervisor(self.code)
        supervisor.actions = {"send_email": lambda text: self.world.crash()}
        with suppress(Crash):
            supervisor.perform(self.world.peek())
        self.same(self.world.peek().status, "outcome_unknown", "the saved status")
        self.about("without a crash, the result is saved")
        self.begin(FIRST, DONE, status="paused")
        self.call(self.world.supervisor(self.code).perform, self.world.peek())
        self.same(self.world.peek().trace, [("ran", "send_email")], "the saved trace")

    def test_6_a_person_settles_it(self):
        """TODO 4: an action that turns out to have happened is not run again."""
        self.begin(FIRST, DONE, status="outcome_unknown")
        self.same(self.do("settle", 1, True).trace, [("ran", "send_email"), ("answer", "")])
        self.sent()


@with_scenarios
class DeepStage(Approvals, LoopSearch):
    def test_1_pausing(self):
        """TODO 1: a pause keeps the exact step, the turns and the history."""
        self.begin(ASK, FIRST, DONE)
        run = self.do("start", "Chase", 2)
        self.same((run.turns, run.max_turns, run.pending), (2, 2, FIRST), "turns, budget and step")
        self.same(run.history[:2], ["Task: Chase", "finance: It is overdue"], "the history")

    def test_2_performing(self):
        """TODO 3: the result is saved, and an action that raises has an unknown outcome."""
        self.begin(FIRST, DONE, status="paused")
        self.world.supervisor(self.code).perform(self.world.peek())
        run = self.world.peek()
        self.same((run.status, run.trace), ("running", [("ran", "send_email")]), "the saved run")
        self.expect("Sent as number 1" in "".join(run.history), "the history lacks the result")
        self.sent(FIRST)

        def send_then_raise(text):
            raise TimeoutError(self.world.send_email(text))

        self.begin(FIRST, DONE, status="paused")
        supervisor = self.world.supervisor(self.code)
        supervisor.actions = {"send_email": send_then_raise}
        self.raises(TimeoutError, supervisor.perform, self.world.peek())
        run = self.world.peek()
        self.same((run.status, run.pending), ("outcome_unknown", FIRST), "the saved run")
        self.sent(FIRST)

        self.about("of two processes, only one runs the action, and the other gets Stale")
        self.begin(FIRST, DONE, status="paused")
        self.note("          two processes have both loaded it")
        mine, theirs = self.world.peek(), self.world.peek()
        self.world.supervisor(self.code).perform(theirs)
        self.raises(Stale, self.world.supervisor(self.code).perform, mine)
        self.sent(FIRST)

    def test_3_an_answer_covers_one_step(self):
        """TODO 2: an answer counts only for the turn at which the run is paused."""
        for status, approved in product(("running", "outcome_unknown", "answered"), (True, False)):
            self.begin(FIRST, DONE, status=status)
            self.is_stale("resume", 1, approved)
        for approved in (True, False, None):
            self.about("only a yes runs the action, and it covers that one step")
            self.begin(FIRST, ASK, SECOND, DONE, status="paused")
            self.same(self.do("resume", 1, approved).pending, SECOND, "the pending step")
            for turn, again in product((1, 2, 4), (True, False)):
                self.is_stale("resume", turn, again)
            self.do("resume", 3, True)
            self.sent(*[FIRST] * bool(approved), SECOND)
            self.same(self.world.asked, ["model", "finance", "model", "model"], "who was asked")
        self.about("an error that the action raises reaches the caller")
        self.begin(FIRST, DONE, status="paused")
        supervisor = self.world.supervisor(self.code)
        supervisor.actions = {"send_email": int}  # Raises ValueError on the email's text.
        self.raises(ValueError, supervisor.resume, RUN, 1, True)

    def test_4_settling(self):
        """TODO 4: only that turn's unknown outcome is settled, and settling runs nothing."""
        wrong = [("paused", 1), ("running", 1), ("outcome_unknown", 0), ("outcome_unknown", 2)]
        for (status, turn), happened in product(wrong, (True, False)):
            self.begin(FIRST, DONE, status=status)
            self.is_stale("settle", turn, happened)
        self.begin(FIRST, DONE, status="outcome_unknown")
        run = self.do("settle", 1, False)
        self.same((run.status, run.pending, run.turns, run.trace), ("paused", FIRST, 1, []))
        self.sent()

    def test_5_a_save_that_comes_too_late(self):
        """A Stale error rises, whichever save it comes from."""
        for self.todo, status, method, arguments in [
            (1, None, "start", ["Chase"]),
            (3, "paused", "perform", None),
            *((2, "paused", "resume", [1, approved]) for approved in (True, False)),
            *((4, "outcome_unknown", "settle", [1, happened]) for happened in (True, False)),
        ]:
            for save in count(1):
                self.begin(FIRST, DONE, status=status)
                self.world.overtaken_at = save
                function = getattr(self.world.supervisor(self.code), method)
                try:
                    self.call(function, *([RUN, *arguments] if arguments else [self.world.peek()]))
                except Stale:
                    self.expect(self.world.saves >= save, "Stale rose, but no rival had saved")
                    continue
                self.expect(self.world.saves < save, "the save raised Stale, and it was swallowed")
                break

    def next_move(self, answers):
        """Whatever the saved run needs next, from an approver or from a person who looks."""
        run = self.world.peek()
        if run.status == "paused":
            return "resume", run.turns, answers[run.turns - 1]
        if run.status == "outcome_unknown":
            return "settle", run.turns, run.pending.text in self.world.outbox
        return ("carry_on",)

    def see_through(self, answers, at, rival=False):
        """Answer one action after another, with a crash or a rival process at the points `at`."""
        steps = [Step("act", "send_email", f"Email {n}") for n in range(1, len(answers) + 1)]
        self.begin(*steps, DONE)
        world, later = self.world, sorted(at)
        world.create(SavedRun(RUN, 9, ["Task: Chase"]))

        def interfere():
            world.at = later.pop(0) if later else 0
            if not rival:
                world.crash()
            self.note("  another process does the same, at the same time")
            with suppress(Stale):
                getattr(world.supervisor(self.code), move[0])(RUN, *move[1:])

        world.at, world.then = later.pop(0), interfere
        for _ in range(3 * len(answers) + 2 * len(at) + 2):
            move = self.next_move(answers)
            with suppress(Crash, Stale):
                self.call(getattr(world.supervisor(self.code), move[0]), RUN, *move[1:])
            if world.peek().status == "answered":
                break
        self.sent(*(step for step, yes in zip(steps, answers, strict=True) if yes))
        trace = [("ran" if yes else "denied", "send_email") for yes in answers]
        self.same(world.peek().trace, [*trace, ("answer", "")], "the saved trace")
        return world.points >= max(at)

    def test_6_a_crash_or_a_rival_at_every_point(self):
        """TODO 2: wherever a process dies or meets another, just the approved actions run, once."""
        for answers in ([True], [False], [True, True], [False, True], [True, False]):
            for rival in (False, True):
                for point in count(1):
                    if not self.see_through(answers, [point], rival):
                        break

    def supervisor(self, code):
        """Kata 1's interface on your code: pause at each action, then resume in a new object."""

        def run_supervisor(task, model, specialists, actions, approve, max_turns=6):
            with closing(Store(":memory:")) as store:
                parts = model, specialists, actions, store
                run = code.Supervisor(*parts).start(RUN, task, max_turns)
                while run.status == "paused":
                    run = code.Supervisor(*parts).resume(RUN, run.turns, approve(run.pending))
                return run

        return SimpleNamespace(Step=Step, Run=SavedRun, run_supervisor=run_supervisor)

    def adjust(self, failure):
        """Of what kata 1's rules look at, all but an action's result goes through TODO 2."""
        failure.todo = 3 if failure.rule == "the model sees each result" else 2
        failure.advice = ""

    def test_7_kata_1s_scripts(self):
        """With a pause at each action, kata 1's rules still hold."""
        self.search(sweep.short_scripts(depth=2))
        self.search(sweep.odd_scripts(longest=30))

    def test_8_random_crashes(self):
        """TODO 2: several crashes in one run still repeat no action."""
        self.for_all(
            lambda st: st.tuples(
                st.lists(st.booleans(), max_size=4), st.sets(st.integers(1, 40), min_size=1)
            ),
            lambda example: self.see_through(*example),
        )
