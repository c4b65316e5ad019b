"""Three specialists, which only reply, and one action, which has an effect. All are stubs.

To give kata 1 another theme, edit only this file. SPECIALISTS and ACTIONS each map names to
functions, and each needs at least one entry. A function takes text and returns text.
"""

outbox: list[str] = []


def finance(text: str) -> str:
    return f"Finance checked the ledger for: {text}"


def hr(text: str) -> str:
    return f"HR checked the handbook for: {text}"


def support(text: str) -> str:
    return f"Support opened a ticket for: {text}"


def send_email(text: str) -> str:
    """An example of an action that can't be undone. The email only goes into `outbox`."""
    outbox.append(text)
    return f"Email sent: {text}"


SPECIALISTS = {"finance": finance, "hr": hr, "support": support}
ACTIONS = {"send_email": send_email}
