"""The cast of specialists.py at the desk: who there is, and what each may be shown."""

import asyncio
import re
import unicodedata
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from desk.limits import READ_CHARACTERS
from desk.messages import Reply, Request, Specialist
from specialists import SPECIALISTS

NAMES = tuple(SPECIALISTS)

DUTIES = {
    "finance": "invoices and payments",
    "hr": "salary, leave and benefits",
    "support": "tickets, devices and anything else",
}

NEVER = ("card_number", "password")  # Neither shown to a specialist nor stored.
POLICIES: dict[str, dict[str, Any]] = {
    "finance": {"always": ("name", "plan"), "if_relevant": ("address",), "never": NEVER},
    "hr": {"always": ("name",), "if_relevant": ("address",), "never": (*NEVER, "order_ids")},
    "support": {"always": ("name", "plan"), "if_relevant": ("device",), "never": NEVER},
}
DEFAULT_POLICY: dict[str, Any] = {"always": ("name",), "never": (*NEVER, "order_ids")}

# Without a real model: a word that shows that the chat is someone else's, and the reason given.
HAND_OFFS = {
    "payslip": ("hr", "payslips belong to hr"),
    "reimburse": ("finance", "reimbursements belong to finance"),
} | {f"@{name.lower()}": (name, f"the user asked for {name}") for name in NAMES}


def secret_fields(user: Mapping[str, Any]) -> set[str]:
    """The never list, and this user's other spellings of it, such as cardNumber or card-number."""
    never = {_without_style(name) for name in NEVER}
    return {*NEVER, *(name for name in _field_names(user) if _without_style(name) in never)}


def _without_style(name: str) -> str:
    """Only the letters and digits, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def _field_names(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _field_names(item)


def generalist(names: Collection[str]) -> str:
    """Who gets what nobody else does, and stands in for a specialist that fails."""
    return "support" if "support" in names else list(names)[-1]


def words_of(text: str) -> list[str]:
    return re.findall(r"@?\w+", text.lower())


def hand_off_in(text: str) -> tuple[str, str] | None:
    found = (HAND_OFFS[word] for word in words_of(text) if word in HAND_OFFS)
    return next((hand_off for hand_off in found if hand_off[0] in NAMES), None)


def email_for(name: str, text: str) -> str | None:
    """The start of a draft, if the message asks for an email."""
    asked = {"email", "remind", "reminder"}.intersection(words_of(text))
    return f"From {name}, about: {text}" if asked else None


@dataclass
class LocalSpecialist(Specialist):
    """One that runs in this process, where it can be slowed down or broken on purpose."""

    name: str
    delay: float = 0.0
    down: bool = False

    idempotent = True  # It only reads, and drafts.

    async def answer(self, request: Request) -> Reply:
        await asyncio.sleep(self.delay)
        if self.down:
            raise ConnectionError(f"{self.name} is down")
        own_id = request.own_id or f"{self.name}-{uuid4()}"
        reply = await self.work(replace(request, text=request.text[:READ_CHARACTERS]), own_id)
        if reply["text"] and len(request.text) > READ_CHARACTERS:
            reply["text"] += f" (I read only the first {READ_CHARACTERS:,} characters.)"
        return reply

    @abstractmethod
    async def work(self, request: Request, own_id: str) -> Reply: ...


class Stub(LocalSpecialist):
    """A member of the cast that has no tools. Its function in specialists.py gives the reply."""

    async def work(self, request: Request, own_id: str) -> Reply:
        return Reply(
            text=SPECIALISTS[self.name](request.text),
            confidence=0.9,
            chat=own_id,
            hand_off=hand_off_in(request.text),
            email=email_for(self.name, request.text),
        )
