"""What a live run of any kata has: the real model, the person at the terminal and the screen."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness import guard, view
from harness.events import Event, Log
from harness.failure import CheckFailed
from harness.kata import Kata
from harness.live.client import Client, Reply, ServerError
from harness.loop import cast
from harness.playbook import Playbook
from harness.replay import Person, ending


class Session:
    """Made before the guard takes over the standard streams.

    `replies` holds what some of the cast reply in place of their usual text.
    """

    def __init__(
        self, client: Client, task: str, replies: Mapping[str, str], max_turns: int | None
    ) -> None:
        self.client = client
        self.task = task
        self.replies = replies
        self.max_turns = max_turns
        self.title = task[:100]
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

    def raise_server_error(self) -> None:
        """Call this after the run. A server's failure is not the learner's, so gets no verdict."""
        if self._server_error:
            raise self._server_error

    def approves(self, request: str) -> bool:
        self._show_events()
        answer = self._person.approves(request)
        if not self._person.keyboard.isatty():  # No terminal has shown the answer.
            print("yes" if answer else "no", file=self._person.screen, flush=True)
        return answer

    def reply_of(self, name: str, text: str, is_action: bool) -> str:
        """Run one of the cast."""
        if name in self.replies:
            return self.replies[name]
        return cast.checked(name, (cast.ACTIONS if is_action else cast.SPECIALISTS)[name])(text)

    def show(self, lines: Iterable[str]) -> None:
        for line in lines:
            print(line, file=self._screen, flush=True)

    def play(
        self,
        kata: Kata,
        playbook: Playbook[Any],
        scenario: Any,
        player: Callable[[Any, Any, Log], None],
    ) -> CheckFailed | None:
        """Play and judge with this player in place of the playbook's, showing each turn."""

        def watched(code: Any, scenario: Any, log: Log) -> None:
            self.log = log
            player(code, scenario, log)

        self.show([""])
        with guard.guarded():
            log, failure = replace(playbook, play=watched).run(kata.load(), scenario)
        self._show_events()
        self.raise_server_error()
        self.show(["", *ending(log)])
        return failure

    def _show_events(self) -> None:
        new = self.log.events[self._events_shown :]
        self._events_shown += len(new)
        # A first row that is not shown keeps the columns in one place from turn to turn.
        widest = Event(0, "supervisor", "", {}, max([*cast.SPECIALISTS, *cast.ACTIONS], key=len))
        self.show(view.timeline([widest, *new])[1:])
