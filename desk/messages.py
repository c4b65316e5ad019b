"""What the desk asks of a specialist, what it gets back, and the errors on the way."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict


@dataclass(frozen=True)
class Request:
    text: str
    briefing: Mapping[str, Any]  # From the context kata: all that the specialist knows of the chat.
    trace_id: str
    own_id: str | None = None  # The specialist's own id for this chat, once it has one.
    may_hand_off: bool = True  # False for a fallback, which answers one message only.
    report: Callable[[str], None] = lambda event: None  # Shows a step of the work to the user.

    def to_json(self) -> str:
        fields = {"text": self.text, "briefing": self.briefing, "trace": self.trace_id}
        return json.dumps({**fields, "chat": self.own_id})

    @classmethod
    def from_json(cls, text: str) -> "Request":
        fields = json.loads(text)
        return cls(fields["text"], fields["briefing"], fields["trace"], fields["chat"])


class _Answer(TypedDict):
    text: str
    confidence: float
    chat: str  # The specialist's own id for this chat.


class Reply(_Answer, total=False):
    """A dict, because the failures kata's wrappers read it as one."""

    hand_off: tuple[str, str] | None  # Who should take the chat, and why.
    changes: dict[str, Any]  # To the context kata's shared state.
    email: str | None  # A draft. Only the desk can send it, after a person's yes.


class SpecialistError(Exception):
    """A failure whose message is one line for the desk's operator, to be shown and logged."""


class StoreError(Exception):
    """The chats' store can't be used at the moment. The message is for the desk's operator."""


class Specialist(ABC):
    idempotent = False  # True if asking twice does no harm, so that a failure may be retried.

    @abstractmethod
    async def answer(self, request: Request) -> Reply: ...

    async def __call__(self, request_text: str) -> Reply:
        """`answer`, for a caller that has the request as JSON."""
        return await self.answer(Request.from_json(request_text))
