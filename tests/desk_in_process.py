"""A desk inside the test's own process."""

import asyncio
import sys
from importlib import import_module

from desk import __main__ as command
from desk.code import Code

KATAS = "routing evaluation sessions context failures teamwork approvals endpoint"
USER = {"name": "Learner One", "card_number": "4111"}


def solutions():
    code = Code()
    code.control = import_module("solution")
    for name in KATAS.split():
        setattr(code, name, import_module(f"katas.{name}.solution"))
    return code


def desk_with(monkeypatch, code, *options):
    monkeypatch.setattr(command, "load", lambda names: code)
    monkeypatch.setattr(sys, "argv", ["desk", *options])
    monkeypatch.delenv("MODEL_API_KEY", raising=False)
    return command.assemble(command.parse())


def converse(desk, first, *others, to=None):
    async def main():
        exchange = await desk.start("c", first, "t", USER, to)
        for text in others:
            exchange = await desk.message("c", text, "t")
        return exchange

    return asyncio.run(main())
