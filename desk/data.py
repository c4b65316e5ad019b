"""The records that the specialists' tools read. The company and its customers are fictional."""

from typing import NamedTuple


class Invoice(NamedTuple):
    item: str
    amount: str
    due: str
    paid: bool


class Section(NamedTuple):
    keywords: tuple[str, ...]
    text: str


class Ticket(NamedTuple):
    problem: str
    closed: bool
    note: str


LEDGER = {
    "INV-7": Invoice("a laptop dock", "EUR 189.00", "15 January", paid=True),
    "INV-42": Invoice("the standard plan", "EUR 240.00", "1 February", paid=True),
    "INV-123": Invoice("three monitors", "EUR 1,250.00", "14 March", paid=False),
    "INV-124": Invoice("a training day", "EUR 800.00", "2 April", paid=False),
    "INV-200": Invoice("extra storage", "EUR 36.50", "30 April", paid=False),
}

HANDBOOK = {
    "Pay": Section(
        ("salary", "payslip", "payday", "paid", "wage", "bonus"),
        "Salaries are paid on the 25th. Payslips are in the staff portal from the 23rd.",
    ),
    "Vacation": Section(
        ("leave", "holiday", "days", "off"),
        "Everyone has 28 days a year. You can keep up to 5 unused days until 31 March.",
    ),
    "Sick leave": Section(
        ("ill", "illness", "doctor"),
        "Tell your manager by 10:00. From the fourth day, you need a doctor's note.",
    ),
    "Parental leave": Section(
        ("baby", "parent", "maternity", "paternity", "adoption"),
        "Each parent gets 16 weeks on full pay, within a year of a birth or an adoption.",
    ),
    "Benefits": Section(
        ("pension", "insurance", "health", "training"),
        "We add 5% to your pension, and pay for health insurance and one course a year.",
    ),
    "Remote work": Section(
        ("home", "office", "abroad"),
        "You may work from home three days a week. Ask HR before you work from abroad.",
    ),
}

TICKETS = {
    "T-101": Ticket("Forgotten password, cannot log in", True, "Use Reset on the login page."),
    "T-102": Ticket("Second monitor stays black", True, "Update the dock's firmware."),
    "T-103": Ticket("VPN connection drops", False, "Until it is fixed, switch the VPN to TCP."),
    "T-104": Ticket("Printer shows as offline", True, "Remove the printer, then add it again."),
    "T-105": Ticket("Laptop battery drains fast", False, "A new battery is on order."),
}
