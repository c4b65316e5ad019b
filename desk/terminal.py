"""The desk as a chat in the terminal."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from uuid import uuid4

from desk import mail
from desk.core import Desk, Exchange, new_notes
from desk.messages import StoreError
from desk.staff import LocalSpecialist
from harness.text import escape
from katas.approvals.store import BadSavedRun, Stale, Store
from katas.records import Attempt
from katas.teamwork.replies import merged

USER = {"name": "Guest", "plan": "standard", "device": "laptop", "card_number": "0000 0000"}
GREETING = (
    "Hello {{user.name}}. Ask about an invoice, your salary or a ticket. "
    "Type /help to see the commands."
)
HELP = """\
/new           End this chat. The router chooses a specialist for your next message.
/team TEXT     Send TEXT to all the specialists at the same time.
/down NAME     Make the specialist NAME fail, so that you can watch the fallback.
/up NAME       Make the specialist NAME work again.
/held          List the emails that you answered with "later", with their IDs and status.
/approve ID    Approve and send an email that is waiting for approval.
/deny ID       Refuse an email that is waiting for approval.
/sent ID       After a crash, tell the desk that this email was sent.
/unsent ID     After a crash, tell the desk that this email was not sent.
/quit          Leave the desk, and see how often the specialists succeeded.
Try "invoice INV-123", then "When is it due?", "Email a reminder" and "And my payslip?"."""


def tell(event: str) -> None:
    print(f"  [{escape(event)}]")


def read(prompt: str) -> str:
    line = input(prompt)
    if not sys.stdin.isatty():
        print(escape(line))  # Show piped input, because the terminal shows only typed input.
    return line.strip()


class Terminal:
    def __init__(self, desk: Desk, emails_file: str, loop: asyncio.AbstractEventLoop) -> None:
        self.desk = desk
        self.code = desk.code
        self.emails_file = emails_file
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
                    tell(f"{error} Try again when Redis is available.")
        print(f"\n{self.metrics()}")

    def say(self, text: str) -> None:
        exchange = None
        if self.chat_id:
            try:
                exchange = self.wait(self.desk.message(self.chat_id, text, str(uuid4())))
                tell("this message continues the chat, so it is not routed")
            except (self.code.sessions.UnknownChat, self.code.sessions.EndedChat):
                tell("the chat has expired, so this message starts a new chat")
        if exchange is None:
            chat_id = str(uuid4())
            exchange = self.wait(self.desk.start(chat_id, text, str(uuid4()), USER))
            self.chat_id = chat_id
        self.requests += exchange.delegations
        for event in exchange.events:
            tell(event)
        print(f"{exchange.agent}> {escape(exchange.text)}")
        if exchange.email:
            self.offer(exchange.email)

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
            with self.waiting_emails() as emails:
                tell(mail.describe(emails.add(email)))
        else:
            tell(f"the email was {'sent' if sent else 'not sent'}")

    @contextmanager
    def waiting_emails(self) -> Iterator[mail.WaitingEmails]:
        with closing(Store(self.emails_file)) as store:
            yield mail.WaitingEmails(self.code, store)

    def command(self, name: str, rest: str) -> None:
        rest = rest.strip()
        staff = {name.lower(): specialist for name, specialist in self.desk.staff.items()}
        if name == "/new":
            if self.chat_id:
                with suppress(self.code.sessions.ChatError):
                    self.wait(self.desk.end(self.chat_id))
            self.chat_id = None
            tell("the next message starts a new chat")
        elif name == "/team" and rest:
            self.wait(self.team(rest))
        elif name in ("/down", "/up") and isinstance(
            specialist := staff.get(rest.lower()), LocalSpecialist
        ):
            specialist.down = name == "/down"
            effect = "now fails at every call" if specialist.down else "works again"
            tell(f"{specialist.name} {effect}")
        elif name in ("/held", "/approve", "/deny", "/sent", "/unsent"):
            self.email_command(name, rest)
        else:
            print(HELP)

    def email_command(self, name: str, run_id: str) -> None:
        if not os.path.exists(self.emails_file):
            tell("no email is waiting for approval")
            return
        with self.waiting_emails() as emails:
            if name in ("/approve", "/deny"):
                tell(mail.describe(emails.decide(run_id, name == "/approve")))
            elif name in ("/sent", "/unsent"):
                tell(mail.describe(emails.settle(run_id, name == "/sent")))
            elif not emails.store.ids():
                tell("no email is waiting for approval")
            else:
                for stored_id in emails.store.ids():
                    try:
                        tell(mail.describe(emails.store.load(stored_id)))
                    except BadSavedRun as error:
                        tell(str(error))

    async def team(self, text: str) -> None:
        teamwork = self.code.teamwork

        def member(name: str) -> Any:
            async def ask(text: str) -> str:
                exchange = Exchange(str(uuid4()), new_notes(USER))
                reply = await self.desk.consult(exchange, name, None, text, may_hand_off=False)
                self.requests += exchange.delegations
                # A line break in a reply must not look like the start of the next reply.
                said = escape(reply.text)
                if exchange.email:
                    said += " (/team never sends an email.)"
                return said if exchange.agent == name else f"(answered by {exchange.agent}) {said}"

            return ask

        team = {name: member(name) for name in self.desk.staff}
        with teamwork.turn_budget(len(team)):
            results = await teamwork.in_parallel(team, [(name, text) for name in team], limit=3)
        for line in (await merged(results)).text.split("\n"):
            print(f"team> {line}")

    def metrics(self) -> str:
        metrics = self.code.evaluation.delegation_metrics(self.requests)
        if metrics.mean_seconds is None:
            return "No message was delegated to a specialist."
        return (
            f"Delegations: {len(self.requests)}. Delegation rate {metrics.delegation_rate:.0%}, "
            f"success rate {metrics.success_rate:.0%}, fallback rate {metrics.fallback_rate:.0%}, "
            f"mean time {metrics.mean_seconds * 1000:.1f} ms."
        ) + ("\nAlert: the fallback rate is too high." if metrics.alert else "")
