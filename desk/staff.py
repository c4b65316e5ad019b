"""The desk's specialists, which come from specialists.py, and the data that each may see."""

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

NEVER = ("card_number", "password")  # The desk never stores these fields, or shows them.
POLICIES: dict[str, dict[str, Any]] = {
    "finance": {"always": ("name", "plan"), "if_relevant": ("address",), "never": NEVER},
    "hr": {"always": ("name",), "if_relevant": ("address",), "never": (*NEVER, "order_ids")},
    "support": {"always": ("name", "plan"), "if_relevant": ("device",), "never": NEVER},
}
DEFAULT_POLICY: dict[str, Any] = {"always": ("name",), "never": (*NEVER, "order_ids")}

# The words that cause a hand-off when there is no real model. Each word has the specialist that
# gets the chat, and the reason that the user sees.
HAND_OFFS = {
    "payslip": ("hr", "HR answers questions about payslips"),
    "reimburse": ("finance", "finance answers questions about reimbursements"),
} | {f"@{name.lower()}": (name, f"the user asked for {name}") for name in NAMES}


def secret_fields(user: Mapping[str, Any]) -> set[str]:
    """The names in NEVER, and their other spellings in `user`, such as cardNumber."""
    never = {_normalized(name) for name in NEVER}
    return {*NEVER, *(name for name in _field_names(user) if _normalized(name) in never)}


def _normalized(name: str) -> str:
    """Returns only the letters and digits of the name, in lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def _field_names(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _field_names(item)


def default_specialist(names: Collection[str]) -> str:
    """It gets each message that matches no route. It is also the fallback for the others."""
    return "support" if "support" in names else list(names)[-1]


def words_of(text: str) -> list[str]:
    return re.findall(r"@?\w+", text.lower())


def hand_off_in(text: str) -> tuple[str, str] | None:
    found = (HAND_OFFS[word] for word in words_of(text) if word in HAND_OFFS)
    return next((hand_off for hand_off in found if hand_off[0] in NAMES), None)


def email_for(name: str, text: str) -> str | None:
    """Returns the start of a draft if the message asks for an email. Otherwise returns None."""
    asked = {"email", "remind", "reminder"}.intersection(words_of(text))
    return f"From {name}, about: {text}" if asked else None


@dataclass
class LocalSpecialist(Specialist):
    """A specialist that runs in this process. --delay makes it slow, and /down makes it fail."""

    name: str
    delay: float = 0.0
    down: bool = False

    idempotent = True  # A retry is safe, because it only reads records and drafts emails.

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
    """A specialist that has no tools. Its function in specialists.py returns the reply."""

    async def work(self, request: Request, own_id: str) -> Reply:
        return Reply(
            text=SPECIALISTS[self.name](request.text),
            confidence=0.9,
            chat=own_id,
            hand_off=hand_off_in(request.text),
            email=email_for(self.name, request.text),
        )
