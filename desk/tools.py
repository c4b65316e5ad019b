"""Each specialist's own tools. A tool takes text and returns text, and it changes no record.

A real model gets each tool's docstring as the description of that tool.
"""

import re
from collections.abc import Callable, Mapping

from desk.data import HANDBOOK, LEDGER, TICKETS

Tool = Callable[[str], str]

MAX_IDS = 5  # The most invoice numbers or ticket numbers that are read from one text.
NO_SECTION = "I found nothing about that in the handbook."
NO_TICKET = "I found no ticket about that."


def _ids(prefix: str, word: str, text: str) -> list[str]:
    numbers = re.findall(rf"\b(?:{prefix}-?|{word} #?)(\d{{1,9}})\b", text, re.IGNORECASE)
    if re.fullmatch(r"\d{1,9}", text.strip()):  # The user replied with only a number.
        numbers = [text.strip()]
    return [f"{prefix}-{number}" for number in dict.fromkeys(numbers)][:MAX_IDS]


def invoice_ids(text: str) -> list[str]:
    """Finds the invoice numbers. "INV-123", "inv123" and "invoice 123" all give "INV-123"."""
    return _ids("INV", "(?:invoice|inv)", text)


def ticket_ids(text: str) -> list[str]:
    return _ids("T", "ticket", text)


def _terms(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())}


def _best_match(query: str, entries: Mapping[str, str]) -> str | None:
    """The key of the entry that shares the most words with the query. In a tie, the first wins."""
    wanted = _terms(query) - _terms("a an as at in is of on the to cannot")
    scores = {key: len(wanted & _terms(words)) for key, words in entries.items()}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


def _invoice(invoice_id: str) -> str:
    if invoice_id not in LEDGER:
        return f"The ledger has no invoice {invoice_id}."
    item, amount, due, paid = LEDGER[invoice_id]
    status = f"was due on {due} and is paid" if paid else f"is due on {due} and is not paid yet"
    return f"{invoice_id} ({item}, {amount}) {status}."


def _ticket(ticket_id: str) -> str:
    if ticket_id not in TICKETS:
        return f"There is no ticket {ticket_id}."
    problem, closed, note = TICKETS[ticket_id]
    return f"{ticket_id} ({problem}) is {'closed' if closed else 'open'}. {note}"


def look_up_invoice(text: str) -> str:
    """Get an invoice's amount, due date and status. The text is its number, such as INV-123."""
    return " ".join(map(_invoice, invoice_ids(text))) or "That is not an invoice number."


def list_unpaid(text: str) -> str:
    """List the invoices that are not paid yet. The text is ignored."""
    unpaid = [_invoice(key) for key, invoice in LEDGER.items() if not invoice.paid]
    return " ".join(unpaid) or "Every invoice is paid."


def search_handbook(text: str) -> str:
    """Find the section of the staff handbook that best fits the text."""
    index = {title: " ".join((title, *section.keywords)) for title, section in HANDBOOK.items()}
    title = _best_match(text, index)
    return f"Handbook, {title}: {HANDBOOK[title].text}" if title else NO_SECTION


def list_sections(text: str) -> str:
    """List the titles of the staff handbook's sections. The text is ignored."""
    return f"The handbook's sections are: {', '.join(HANDBOOK)}."


def look_up_ticket(text: str) -> str:
    """Get a support ticket's status. The text is its number, such as T-101."""
    return " ".join(map(_ticket, ticket_ids(text))) or "That is not a ticket number."


def search_tickets(text: str) -> str:
    """Find an earlier ticket about the problem in the text, and how it was solved."""
    found = _best_match(text, {key: ticket.problem for key, ticket in TICKETS.items()})
    return f"A similar ticket: {_ticket(found)}" if found else NO_TICKET


TOOLS: dict[str, dict[str, Tool]] = {
    "finance": {"look_up_invoice": look_up_invoice, "list_unpaid": list_unpaid},
    "hr": {"search_handbook": search_handbook, "list_sections": list_sections},
    "support": {"look_up_ticket": look_up_ticket, "search_tickets": search_tickets},
}
