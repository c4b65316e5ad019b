"""A Chat Completions client that talks to one server, and fails with one line.

    with Client("http://127.0.0.1:11434/v1", "llama3.2") as client:
        reply = client.complete([{"role": "user", "content": "Hello"}])

Importing this module needs no package. Making a Client needs `openai`.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from harness.chat.protocol import FILTERED, text_of, usual_finish_reason
from harness.failure import CourseFault
from harness.text import shorten

Message = dict[str, Any]

OPENAI_URL = re.compile(r"https://([a-z]+\.)?api\.openai\.com(:443)?(/.*)?", re.I | re.ASCII)
CONNECT_SECONDS = 10.0
REPLY_SECONDS = 600.0
MAX_REPLY_BYTES = 1_000_000
SHORTEST_SECRET = 8  # A shorter key is a placeholder, such as "ollama", and an ordinary word.
SENT_HEADERS = {"accept", "content-length", "content-type", "host", "user-agent"}
SENT_HEADERS |= {"x-stainless-raw-response"}  # The SDK reads this one back from the request.


class ServerError(CourseFault):
    """The model can't be asked. The message is one line, and never holds the key."""


class Reply(NamedTuple):
    """`message` is the server's whole message, and can be sent back. It always has a role and a
    content, and has tool_calls only if there are some."""

    message: Message
    finish_reason: str

    @property
    def answer(self) -> str:
        """The text of a reply that is finished and has no calls. Of any other, nothing."""
        is_answer = self.finish_reason == "stop" and "tool_calls" not in self.message
        return (self.message["content"] or "") if is_answer else ""


def key_variable(base_url: str) -> str:
    """Where a server's key is. OPENAI_API_KEY is often set, and is for OpenAI alone."""
    return "OPENAI_API_KEY" if OPENAI_URL.fullmatch(base_url) else "MODEL_API_KEY"


class Client:
    """One model on one server. Several threads may share it.

    It follows no redirect and uses no proxy, so a request goes to `base_url` or nowhere.
    """

    def __init__(self, base_url: str, model: str, seconds: float = REPLY_SECONDS) -> None:
        self.base_url = _checked_url(base_url)
        self.model = model
        self._seconds = seconds
        self._variable = key_variable(self.base_url)
        self._key = os.environ.get(self._variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ServerError(
                f"{self._variable} has a character that can't be in a key. Copy it again."
            )
        try:
            import openai
        except ImportError:
            raise ServerError("A real model needs a package: pip install openai") from None
        self._sdk = openai.OpenAI(
            base_url=self.base_url,
            api_key="unused",  # The SDK demands one. _set_headers sends the real key, if any.
            max_retries=0,
            timeout=openai.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=False,
                event_hooks={"request": [self._set_headers]},
            ),
        )

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._sdk.close()

    def complete(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[Mapping[str, Any]] = (),
        **options: Any,
    ) -> Reply:
        """Ask once. `options` are further fields of the request, such as `temperature`."""
        if tools:  # Servers refuse an empty list.
            options["tools"] = list(tools)
        sent = [_sendable(message) for message in messages]
        body = self._post({"model": self.model, "messages": sent, **options})
        try:
            response = json.loads(body)
            if error := response.get("error"):  # OpenRouter can send one with the status 200.
                raise self._error(f"sent an error: {self._words_of(error)}")
            return self._reply(response["choices"][0])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            start = self._quoted(body.decode(errors="replace"))
            raise self._error(f"did not answer in the Chat Completions format: {start}") from None

    def _post(self, request: dict[str, Any]) -> bytes:
        import httpx2
        import openai

        body = bytearray()
        try:
            with self._sdk.chat.completions.with_streaming_response.create(**request) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise self._error("sent a reply over the limit of 1 MB.")
        except openai.APIStatusError as error:
            raise self._error(self._refusal(error.status_code, error.body)) from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            cause = error if isinstance(error, httpx2.RequestError) else error.__cause__
            if isinstance(cause, httpx2.ReadTimeout):
                raise self._error(f"sent nothing for {self._seconds:g} seconds.") from None
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
                problem = f"can't be reached: {self._quoted(cause)}. Is it running?"
            else:
                problem = f"did not send a whole HTTP reply: {self._quoted(cause)}"
            raise self._error(problem) from None
        return bytes(body)

    def _set_headers(self, request: Any) -> None:
        """The SDK adds headers from other OPENAI_ variables, which are not for this server."""
        for name in set(request.headers) - SENT_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _refusal(self, status: int, body: object) -> str:
        if 300 <= status < 400:
            return f"redirects (HTTP {status}), and redirects are not followed. Give the final URL."
        problem = f"answered HTTP {status}: {self._words_of(body)}".rstrip(": .") + "."
        if status in (404, 405):
            problem += " Check the model's name, and the URL, which usually ends in /v1."
        elif status in (401, 403) and not self._key:
            problem += f" If the server needs a key, set {self._variable}."
        elif status == 401:
            problem += f" Check the key in {self._variable}."
        return problem

    def _words_of(self, error: object) -> str:
        return self._quoted(error.get("message", error) if isinstance(error, dict) else error or "")

    def _reply(self, choice: Any) -> Reply:
        """Keep every field: some servers need their own back. The model's words are not judged."""
        reason = "error" if choice.get("error") else choice.get("finish_reason") or "stop"
        reason = usual_finish_reason(reason)
        sent = (choice.get("message") or {}) if reason == FILTERED else choice["message"]
        message: Message = {"content": None, **self._clean(sent), "role": "assistant"}
        if isinstance(message["content"], list):
            message["content"] = text_of(message["content"])
        if calls := message.pop("tool_calls", None):
            message["tool_calls"] = list(map(_call, calls))
        for text in message["content"], message.get("refusal"):
            if not isinstance(text, str | None):
                raise TypeError("not text")
        return Reply(message, self._clean(reason))

    def _clean(self, value: Any) -> Any:
        """The server's JSON without the key, and without half characters, which can't be saved."""
        if isinstance(value, dict):
            return {self._clean(name): self._clean(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._clean, value))
        if not isinstance(value, str):
            return value
        if len(self._key) >= SHORTEST_SECRET:
            value = value.replace(self._key, "[key]")
        return value.encode(errors="replace").decode()

    def _quoted(self, said: object) -> str:
        """A server that refuses a key may quote its start and its end."""
        ends = (self._key[:6], self._key[-4:]) if len(self._key) >= SHORTEST_SECRET else ()
        words = self._clean(str(said)).split()
        return shorten(" ".join("[key]" if any(e in w for e in ends) else w for w in words), 160)

    def _error(self, problem: str) -> ServerError:
        return ServerError(f"The model server at {shorten(self.base_url, 100)} {problem}")


def _call(call: Message) -> Message:
    """Some servers send the arguments as an object, or leave them out."""
    arguments = call["function"].get("arguments")
    if not isinstance(arguments, str):
        arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
    if not (isinstance(call["id"], str) and isinstance(call["function"]["name"], str)):
        raise TypeError("not text")
    return call | {"type": "function", "function": call["function"] | {"arguments": arguments}}


def _sendable(message: Mapping[str, Any]) -> Mapping[str, Any]:
    """Broken arguments go back as {}. llama.cpp refuses a whole request that holds them."""
    if not message.get("tool_calls"):
        return message
    calls = []
    for call in message["tool_calls"]:
        try:
            sound = isinstance(json.loads(call["function"]["arguments"]), dict)
        except (ValueError, RecursionError):
            sound = False
        calls.append(
            call if sound else {**call, "function": {**call["function"], "arguments": "{}"}}
        )
    return {**message, "tool_calls": calls}


def _checked_url(url: str) -> str:
    """A bad URL is not shown, as it may hold a password."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url:
        raise ServerError("The base URL should look like http://127.0.0.1:11434/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ServerError(
            "The base URL must not contain a password, ? or #. A key belongs in MODEL_API_KEY."
        )
    return url.rstrip("/").removesuffix("/chat/completions")
