"""Talks to a desk's server."""

import json

import httpx

from katas.endpoint.arc import message, text_of


def envelope(method, agent="supervisor", trace="t-1", **params):
    names = {"requestAgent": "web", "targetAgent": agent, "traceId": trace}
    return {"arc": "1.0", "id": 1, "method": method, "params": params, **names}


def post(server, method, **fields):
    body = json.dumps(envelope(method, **fields))
    return httpx.post(f"{server.url}/arc", content=body, timeout=120).json()


def start(server, text, **fields):
    return post(server, "chat.start", initialMessage=message("user", text), **fields)


def say(server, chat_id, text):
    return post(server, "chat.message", chatId=chat_id, message=message("user", text))


def said(response):
    return text_of(response["result"]["chat"]["message"])
