"""A specialist that lives on another ARC server, reached through kata 9's `forward`."""

import json
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

import httpx

from desk.limits import read_body
from katas.endpoint import arc
from katas.endpoint.arc import ArcError, Json


class Remote:
    def __init__(self, code: SimpleNamespace, name: str, url: str, api_key: str = "") -> None:
        self.code = code
        self.agent = f"{name}-agent"
        self.url = url
        headers = {"Content-Type": "application/arc+json"}
        if api_key:
            headers["Authorization"] = f"Bearer {api_key}"
        self.client = httpx.AsyncClient(headers=headers, timeout=None)  # with_timeout limits it.

    async def __call__(self, request_text: str) -> dict[str, Any]:
        request = json.loads(request_text)
        message = arc.message("user", request["text"])
        extras = {"metadata": {"briefing": request["briefing"]}}
        chat = None
        if request["chat"]:
            try:
                params = {"chatId": request["chat"], "message": message, **extras}
                chat = await self._call("chat.message", params, request["trace"])
            except ArcError as error:
                # The far side has lost the chat, in a restart say. The briefing starts a new one.
                if error.code not in (arc.CHAT_NOT_FOUND, arc.CHAT_ALREADY_CLOSED):
                    raise
        if chat is None:
            params = {"initialMessage": message, **extras}
            chat = await self._call("chat.start", params, request["trace"])
        # ARC has no confidence, so a sound reply counts as a sure one.
        return {"text": arc.text_of(chat["message"]), "confidence": 1.0, "chat": chat["chatId"]}

    async def _call(self, method: str, params: Json, trace_id: str) -> Any:
        request = {"arc": "1.0", "id": str(uuid4()), "method": method, "params": params}
        request |= {"targetAgent": self.agent, "traceId": trace_id}
        return (await self.code.endpoint.forward(request, self._send, "supervisor"))["chat"]

    async def _send(self, request: Json) -> Any:
        """Whatever the status: arc.Server sends its errors' envelopes with 4xx and 5xx."""
        async with self.client.stream("POST", self.url, content=json.dumps(request)) as response:
            return arc.decode(await read_body(response.aiter_bytes()))
