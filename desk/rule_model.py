"""The built-in model. Fixed rules choose each tool call, and the answer repeats the results."""

from collections.abc import Iterator

from desk import tools
from desk.agent_loop import Assignment
from desk.staff import email_for, hand_off_in, words_of
from katas.approvals.store import Step

UNPAID = {"unpaid", "outstanding", "overdue", "owe", "invoices"}
NOTHING_FOUND = (tools.NO_SECTION, tools.NO_TICKET)
ASK_FOR_A_NUMBER = "I can look up an invoice by its number, or list the unpaid invoices."


class RuleModel:
    def __init__(self, assignment: Assignment) -> None:
        self.name = assignment.name
        self.request = assignment.request
        self.tools = assignment.tools
        # This model does not read the history, because each learner words the history differently.
        self.results = assignment.results
        self.steps = self._plan()

    def next_step(self, history: list[str]) -> Step:
        return next(self.steps, Step("answer"))

    def _plan(self) -> Iterator[Step]:
        """After each `yield`, the loop has run that call, and its result is in self.results."""
        to, reason = hand_off_in(self.request.text) or (self.name, "")
        if to != self.name and "hand_off" in self.tools:
            yield Step("call", "hand_off", f"{to}: {reason}")
        else:
            look_ups = {"finance": self._finance, "hr": self._hr, "support": self._support}
            yield from look_ups[self.name]()
            if (email := email_for(self.name, self.request.text)) and "draft_email" in self.tools:
                facts = [result for result in self.results if result not in NOTHING_FOUND]
                yield Step("call", "draft_email", " - ".join([email, *facts]))
                yield Step("answer", text=" ".join([*facts, "I have drafted an email."]))
        yield Step("answer", text=" ".join(self.results) or ASK_FOR_A_NUMBER)

    def _finance(self) -> Iterator[Step]:
        named = tools.invoice_ids(self.request.text)
        if not named and UNPAID.intersection(words_of(self.request.text)):
            yield Step("call", "list_unpaid")
        elif invoices := named or self.request.briefing["state"]["order_ids"][-1:]:
            yield Step("call", "look_up_invoice", ", ".join(invoices))

    def _hr(self) -> Iterator[Step]:
        yield Step("call", "search_handbook", self.request.text)
        if self.results[-1] == tools.NO_SECTION:
            yield Step("call", "list_sections")

    def _support(self) -> Iterator[Step]:
        if named := tools.ticket_ids(self.request.text):
            yield Step("call", "look_up_ticket", ", ".join(named))
        else:
            yield Step("call", "search_tickets", self.request.text)
