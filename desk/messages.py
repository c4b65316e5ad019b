"""The request that a specialist gets, the reply that it returns, and the errors that can occur."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict


@dataclass(frozen=True)
class Request:
    text: str
    briefing: Mapping[str, Any]  # All that the specialist may know. The context kata builds it.
    trace_id: str
    own_id: str | None = None  # The specialist's own id for this chat. None before its first reply.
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
    """A specialist's reply. It is a dict, because the failures kata's wrappers expect a dict."""

    hand_off: tuple[str, str] | None  # Who should take the chat, and why.
    changes: dict[str, Any]  # Changes to the context kata's shared state.
    email: str | None  # A draft. Only the desk can send it, after a person approves it.


class SpecialistError(Exception):
    """A specialist failed. The message is one line, and the desk may show it and log it."""


class StoreError(Exception):
    """The desk can't read or save chats now. The message is for the person who runs the desk."""


class Specialist(ABC):
    idempotent = False  # True if asking twice does no harm, so that a failure may be retried.

    @abstractmethod
    async def answer(self, request: Request) -> Reply: ...

    async def __call__(self, request_text: str) -> Reply:
        """The same as `answer`, for a caller that has the request as JSON text."""
        return await self.answer(Request.from_json(request_text))
