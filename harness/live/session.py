"""What a live run of any kata has: the real model, the person at the terminal and the screen."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness import fields, guard
from harness.events import Log
from harness.failure import Failure
from harness.kata import Kata
from harness.live.client import Client, Reply, ServerError
from harness.loop import stubs
from harness.playbook import Playbook
from harness.runner.command import Person
from harness.text import escape_lines
from harness.view import View


class Session:
    """Made before the guard takes over the standard streams.

    `replies` maps a specialist or an action to a text that replaces its usual reply.
    """

    def __init__(
        self, client: Client, task: str, replies: Mapping[str, str], max_turns: int | None
    ) -> None:
        self.client = client
        self.task = task
        self.replies = replies
        self.max_turns = max_turns
        self._view = View()
        self._person = Person()
        self._screen = sys.stdout
        self._server_error: ServerError | None = None
        self.log = Log()
        self._events_shown = 0
        self.replies_received = 0
        self.recording: Callable[[], str] = str  # The run so far, as a scenario file.

    def complete(self, messages: Sequence[Any], tools: Sequence[Any]) -> Reply:
        """Ask the model. A server's failure ends the run, whatever the learner's code catches."""
        self._show_events()
        if self._server_error is None:
            try:
                with guard.paused():
                    reply = self.client.complete(messages, tools)
                self.replies_received += 1
                return reply
            except ServerError as error:
                self._server_error = error
        raise guard.Stopped("the model's server failed.")

    def reply_of(self, name: str, text: str, is_action: bool) -> str:
        """Run a specialist or an action."""
        if name in self.replies:
            return self.replies[name]
        return stubs.checked(name, (stubs.ACTIONS if is_action else stubs.SPECIALISTS)[name])(text)

    def show(self, lines: Iterable[str]) -> None:
        for line in lines:
            print(line, file=self._screen, flush=True)

    def play(
        self,
        kata: Kata,
        playbook: Playbook[Any],
        scenario: Any,
        player: Callable[[Any, Any, Log], None],
        recorded: Callable[[], Any],
    ) -> list[Failure]:
        """Play and judge with this player in place of the playbook's, showing each turn.
        `recorded` gives the run so far as a scenario."""
        write, self._view = playbook.write, playbook.view
        assert write
        head = {"kata": kata.layout.name, "title": self.task[:100]}
        head["recorded_from"] = self.client.model
        self.recording = lambda: fields.to_toml(head | write(recorded()))
        self.log.person = self._approves
        self.show(self._view.opening({"task": self.task}))
        with guard.guarded(), guard.listening(lambda text: self._screen.write(escape_lines(text))):
            outcome = replace(playbook, play=player).run_once(kata.load(), scenario, self.log)
        self._show_events()
        if self._server_error:  # It is not the learner's failure, so there is no verdict.
            raise self._server_error
        self.show(["", *self._view.ending(self.log)])
        return outcome.failures

    def _approves(self, request: str) -> bool:
        if not self._view.by_turn:
            self._show_events()
        return self._person.approves(request)

    def _show_events(self) -> None:
        if new := self.log.events[self._events_shown :]:
            self._events_shown += len(new)
            self.show(self._view.part(new))
