"""Run your code with a real model.

If PRACTICE_SOLUTION=1 is set, solution.py runs instead of your code.
The model's server must offer the Chat Completions API. If the server needs an API key, see
docs/live.md.
The exit status is 0 if no rule was broken, and 1 if a rule was broken. It is 2 if an option is
invalid or the server fails.
"""

import argparse
import io
import os
import sys
from contextlib import redirect_stdout
from importlib import import_module

from harness import scenarios
from harness.live.client import Client
from harness.live.session import Session
from harness.loop import stubs
from harness.manifest import FIRST
from harness.replay import validate
from harness.runner.command import exit_status, judge_code, kata_named
from harness.text import escape, print_any_script, quote, shorten

# Each kata's module with a `run(kata, session)`, which gives the failures.
RUNNERS = {
    FIRST: "harness.live.control",
    "tool_calls": "katas.tool_calls.checks.live",
    "injection": "katas.injection.checks.live",
    "capstone": "katas.capstone.checks.live",
}
MAX_TURNS = 100


def _text(typed: str) -> str:
    """Bytes that are not text in the terminal's encoding can't be sent or saved."""
    if not typed.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return typed.encode(errors="replace").decode()


def _turns(typed: str) -> int:
    if not (typed.isdecimal() and 1 <= int(typed) <= MAX_TURNS):
        raise argparse.ArgumentTypeError(f"should be from 1 to {MAX_TURNS}")
    return int(typed)


def _reply(typed: str) -> tuple[str, str]:
    name, equals, text = _text(typed).partition("=")
    known = [*stubs.SPECIALISTS, *stubs.ACTIONS]
    if not equals or name.strip() not in known:
        raise argparse.ArgumentTypeError(
            f"{quote(typed)} should be NAME=TEXT, with one of these names: {', '.join(known)}"
        )
    return name.strip(), text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m harness.live", description=__doc__)
    add = parser.add_argument
    add("task", metavar="TASK", type=_text, help="what the supervisor is asked to do, in quotes")
    add(
        "--base-url",
        metavar="URL",
        required=True,
        help="the server's URL, such as http://127.0.0.1:11434/v1",
    )
    add(
        "--model", metavar="NAME", type=_text, required=True, help="the model's name on that server"
    )
    about = f"the kata whose code runs (default: {FIRST})"
    add("--kata", type=str.lower, choices=RUNNERS, default=FIRST, help=about)
    add("--record", metavar="FILE", help="save the run as a new scenario file")
    add(
        "--max-turns",
        metavar="N",
        type=_turns,
        help="the turn budget, instead of the kata's default",
    )
    add(
        "--reply",
        metavar="NAME=TEXT",
        type=_reply,
        action="append",
        default=[],
        help="make the specialist or action NAME reply with TEXT",
    )
    return parser


def _check_new_file(path: str) -> None:
    """Fail before the run, which can't be repeated, and not after it."""
    scenarios.save(path, "")
    os.remove(path)


def _run(options: argparse.Namespace) -> int:
    stubs.require()
    kata = kata_named(options.kata)
    if options.record is not None:
        _check_new_file(options.record)
    with Client(options.base_url, options.model) as client:
        session = Session(client, options.task, dict(options.reply), options.max_turns)
        session.show([f"Live with {shorten(options.model, 100)}  (checking {escape(kata.file)})"])
        try:
            return judge_code(kata, lambda: import_module(RUNNERS[options.kata]).run(kata, session))
        finally:  # Also after the server's failure or Ctrl-C, as the run can't be repeated.
            if options.record is not None and session.replies_received:
                _save(options.record, session.recording())


def _save(path: str, recording: str) -> None:
    scenarios.save(path, recording)
    print(f"Saved {escape(path)}", file=sys.stderr)
    with redirect_stdout(io.StringIO()):  # A model can go over a scenario file's limits.
        if validate([path]):
            print("Edit the file before you play it.", file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    print_any_script()
    options = _parser().parse_args(arguments)
    return exit_status(lambda: _run(options))


if __name__ == "__main__":
    sys.exit(main())
