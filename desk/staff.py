"""The desk's stub specialists, and what each may be shown.

The wrappers of the failures kata pass one text through, so a request is a JSON text:
{"chat": the specialist's own chat id or null, "text": ..., "briefing": ..., "trace": ...}.
A reply has "text", "confidence" and "chat", and may have "hand_off", "changes" and "email".
"""

import asyncio
import json
import re
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from specialists import SPECIALISTS

NAMES = tuple(SPECIALISTS)
GENERALIST = "support"

NEVER = ("card_number", "password")
POLICIES = {
    "finance": {"always": ("name", "plan"), "if_relevant": ("address",), "never": NEVER},
    "hr": {"always": ("name",), "if_relevant": ("address",), "never": (*NEVER, "order_ids")},
    "support": {"always": ("name", "plan"), "if_relevant": ("device",), "never": NEVER},
}

# A word that shows a stub that the chat is someone else's, and the reason that it gives.
HAND_OFFS = {
    "payslip": ("hr", "payslips belong to hr"),
    "reimburse": ("finance", "reimbursements belong to finance"),
} | {f"@{name}": (name, f"the user asked for {name}") for name in NAMES}


@dataclass
class Stub:
    name: str
    delay: float = 0.0
    down: bool = False

    async def __call__(self, request_text: str) -> dict[str, Any]:
        request = json.loads(request_text)
        await asyncio.sleep(self.delay)
        if self.down:
            raise ConnectionError(f"{self.name} is down")
        text = request["text"]
        words = re.findall(r"@?\w+", text.lower())
        reply: dict[str, Any] = {
            "text": SPECIALISTS[self.name](text),
            "confidence": 0.9,
            "chat": request["chat"] or f"{self.name}-{uuid4()}",
            "hand_off": next((HAND_OFFS[word] for word in words if word in HAND_OFFS), None),
        }
        if self.name == "finance":
            named = re.findall(r"\bINV-\d{1,9}\b", text.upper())[:5]
            reply["changes"] = {"order_ids": named}
            if known := [*request["briefing"]["state"]["order_ids"], *named]:
                reply["text"] += f" ({known[-1]} is due on Friday.)"
        if {"email", "remind", "reminder"}.intersection(words):
            reply["email"] = f"From {self.name}, about: {text}"
        return reply
