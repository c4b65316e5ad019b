"""The desk as a chat in the terminal."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from uuid import uuid4

from desk import mail
from desk.core import Desk, Turn, new_notes
from desk.messages import StoreError
from desk.staff import LocalSpecialist
from harness.text import escape
from katas.approvals.store import BadSavedRun, Stale, Store
from katas.records import Attempt
from katas.teamwork.replies import merged

USER = {"name": "Guest", "plan": "standard", "device": "laptop", "card_number": "0000 0000"}
GREETING = "Hello {{user.name}}. Ask about an invoice, your salary or a ticket. Or: /help"
HELP = """\
/new                    end this chat, so that the next message is routed again
/team TEXT              ask all the specialists at once
/down NAME, /up NAME    break a specialist, or repair it
/held                   list the emails that wait
/approve ID, /deny ID   answer for one of them
/sent ID, /unsent ID    say what became of one whose outcome is unknown
/quit                   leave, and see the delegation metrics
Try "invoice INV-123", then "When is it due?", "Email a reminder" and "And my payslip?"."""


def tell(event: str) -> None:
    print(f"  [{escape(event)}]")


def read(prompt: str) -> str:
    line = input(prompt)
    if not sys.stdin.isatty():
        print(escape(line))  # So that a piped chat reads like a typed one.
    return line.strip()


class Terminal:
    def __init__(self, desk: Desk, held_file: str, loop: asyncio.AbstractEventLoop) -> None:
        self.desk = desk
        self.code = desk.code
        self.held_file = held_file
        self.wait = loop.run_until_complete
        self.chat_id: str | None = None
        self.requests: list[list[Attempt]] = []

    def run(self) -> None:
        print(self.code.context.render(GREETING, {"user": USER}))
        with suppress(EOFError, KeyboardInterrupt):
            while (line := read("you> ")).lower() not in ("/quit", "quit", "exit"):
                try:
                    if line.startswith("/"):
                        self.command(*line.partition(" ")[::2])
                    elif line:
                        self.say(line)
                except (BadSavedRun, Stale) as error:
                    tell(str(error))
                except StoreError as error:
                    tell(f"{error} Try that again when Redis is back.")
        print(f"\n{self.metrics()}")

    def say(self, text: str) -> None:
        turn = None
        if self.chat_id:
            try:
                turn = self.wait(self.desk.message(self.chat_id, text, str(uuid4())))
                tell("same chat, so not routed again")
            except (self.code.sessions.UnknownChat, self.code.sessions.EndedChat):
                tell("the chat had expired")
        if turn is None:
            chat_id = str(uuid4())
            turn = self.wait(self.desk.start(chat_id, text, str(uuid4()), USER))
            self.chat_id = chat_id
        self.requests += turn.delegations
        for event in turn.events:
            tell(event)
        print(f"{turn.agent}> {escape(turn.text)}")
        if turn.email:
            self.offer(turn.email)

    def offer(self, email: str) -> None:
        answer = ""

        def approve(step: Any) -> bool:
            nonlocal answer
            with suppress(EOFError):
                question = escape(f"  Approve send_email {step.text!r}? [y/N/later] ")
                answer = read(question).lower()
            return answer in ("y", "yes")

        sent = mail.send_now(self.code, email, approve)
        if answer in ("l", "later"):
            with self.held() as held:
                tell(mail.describe(held.hold(email)))
        else:
            tell(f"the email was {'sent' if sent else 'not sent'}")

    @contextmanager
    def held(self) -> Iterator[mail.HeldMail]:
        with closing(Store(self.held_file)) as store:
            yield mail.HeldMail(self.code, store)

    def command(self, name: str, rest: str) -> None:
        rest = rest.strip()
        staff = {name.lower(): one for name, one in self.desk.staff.items()}
        if name == "/new":
            if self.chat_id:
                with suppress(self.code.sessions.ChatError):
                    self.wait(self.desk.end(self.chat_id))
            self.chat_id = None
            tell("the next message starts a new chat")
        elif name == "/team" and rest:
            self.wait(self.team(rest))
        elif name in ("/down", "/up") and isinstance(
            one := staff.get(rest.lower()), LocalSpecialist
        ):
            one.down = name == "/down"
            tell(f"{one.name} is {name[1:]}")
        elif name in ("/held", "/approve", "/deny", "/sent", "/unsent"):
            self.held_command(name, rest)
        else:
            print(HELP)

    def held_command(self, name: str, run_id: str) -> None:
        if not os.path.exists(self.held_file):
            tell("no email is held")
            return
        with self.held() as held:
            if name in ("/approve", "/deny"):
                tell(mail.describe(held.decide(run_id, name == "/approve")))
            elif name in ("/sent", "/unsent"):
                tell(mail.describe(held.settle(run_id, name == "/sent")))
            elif not held.store.ids():
                tell("no email is held")
            else:
                for one in held.store.ids():
                    try:
                        tell(mail.describe(held.store.load(one)))
                    except BadSavedRun as error:
                        tell(str(error))

    async def team(self, text: str) -> None:
        teamwork = self.code.teamwork

        def member(name: str) -> Any:
            async def ask(text: str) -> str:
                turn = Turn(str(uuid4()), new_notes(USER))
                reply = await self.desk.consult(turn, name, None, text, may_hand_off=False)
                self.requests += turn.delegations
                # A line break in a reply must not look like the start of another specialist's.
                said = escape(reply.text)
                if turn.email:
                    said += " (No email is sent from /team.)"
                return said if turn.agent == name else f"(by {turn.agent}) {said}"

            return ask

        team = {name: member(name) for name in self.desk.staff}
        with teamwork.turn_budget(len(team)):
            results = await teamwork.in_parallel(team, [(name, text) for name in team], limit=3)
        for line in (await merged(results)).text.split("\n"):
            print(f"team> {line}")

    def metrics(self) -> str:
        metrics = self.code.evaluation.delegation_metrics(self.requests)
        if metrics.mean_seconds is None:
            return "Delegations: none."
        return (
            f"Delegations: {len(self.requests)}. Delegation rate {metrics.delegation_rate:.0%}, "
            f"success rate {metrics.success_rate:.0%}, fallback rate {metrics.fallback_rate:.0%}, "
            f"mean time {metrics.mean_seconds * 1000:.1f} ms."
        ) + ("\nAlert: too many fallbacks." if metrics.alert else "")
