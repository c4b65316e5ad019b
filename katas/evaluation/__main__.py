"""Measures a router on messages that are labelled with their correct route. Your code in
evaluation.py calculates the results."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

from harness.failure import CheckFailed, CourseFault
from harness.kata import Kata
from harness.runner.command import explain
from harness.text import escape, print_any_script, quote, shorten
from katas.evaluation.checks.playbook import PLAYBOOK
from katas.evaluation.checks.scenario import ALL_FIGURES, Cases, Requests, Scenario
from katas.evaluation.command import routers
from katas.evaluation.command.files import MESSAGES, BadFile, read_keywords, read_messages
from katas.evaluation.command.report import delegation, report, simulated_requests

HALVES = ("tuning", "held-out")
MAX_MISSES = 20

Pairs = Counter[tuple[str, str]]  # The number of messages for each pair (expected, routed).


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m katas.evaluation", description=__doc__)
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        type=Path,
        default=[MESSAGES],
        metavar="FILE",
        help="a CSV or .jsonl file that has the text and the correct route of each message "
        "(default: the kata's messages.csv, which is model-labelled)",
    )
    add(
        "--router",
        type=str.lower,
        choices=("naive", "mine"),
        default="naive",
        help='the router to measure: "naive" is a simple keyword router, and "mine" is your router '
        "from the routing kata (default: naive)",
    )
    add(
        "--routes",
        type=Path,
        metavar="FILE",
        help='a JSON file with the routes and keywords to use, such as {"hr": ["salary"], '
        '"support": []}. The last route is the default route',
    )
    add(
        "--text-column",
        default="text",
        metavar="NAME",
        help="the column or JSON key that has the text of the message (default: text)",
    )
    add(
        "--route-column",
        default="route",
        metavar="NAME",
        help="the column or JSON key that has the correct route (default: route)",
    )
    add(
        "--half",
        type=str.lower,
        choices=HALVES,
        help="split the messages into two halves, and use only this half",
    )
    add(
        "--misses",
        type=str.lower,
        metavar="ROUTE",
        help=f"list the first {MAX_MISSES} messages that should go to ROUTE, "
        "but went to another route",
    )
    return parser


def _messages(options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    """A message's half depends only on its text, so a repeated message is never in both halves."""
    for path in options.files:
        for text, expected in read_messages(path, options.text_column, options.route_column):
            if not options.half or options.half == half_of(text):
                yield text, expected


def half_of(text: str) -> str:
    return HALVES[crc32(" ".join(text.lower().split()).encode(errors="replace")) % 2]


def _routed(router: routers.Router, options: argparse.Namespace) -> tuple[Pairs, list[str]]:
    """Route every message. Return the counts, and the lines that --misses adds to the report."""
    pairs: Pairs = Counter()
    misses, missed = [], 0
    for text, expected in _messages(options):
        if not isinstance(routed := router.route(text), str):
            result = f"the router returned {quote(routed)} for {quote(text)}"
            raise TypeError(f"{result}, but should return the name of a route")
        pairs[expected, routed] += 1
        if expected == options.misses != routed and (missed := missed + 1) <= MAX_MISSES:
            misses.append(f"  went to {shorten(routed, 30)}: {shorten(text, 80)}")
    if not pairs:
        raise BadFile(f"No message is in the {options.half} half. Use more messages.")
    if options.misses is None:
        return pairs, []
    if options.misses not in (labels := sorted({expected for expected, _ in pairs})):
        known = shorten(", ".join(labels), 200)
        cause = f"no message has the route {quote(options.misses)}"
        raise BadFile(f"--misses: {cause}. The messages have these routes: {known}")
    first = f", showing the first {MAX_MISSES}" if missed > MAX_MISSES else ""
    title = f"Messages for {shorten(options.misses, 30)} that went to another route"
    return pairs, ["", f"{title} ({missed}{first}):", *misses]


def _figures(code: Any, pairs: Pairs, router: routers.Router) -> list[str]:
    """Check the learner's code first, so that unfinished code never prints a wrong number."""
    groups = [Cases(number, *pair) for pair, number in pairs.items()]
    scenario = Scenario(ALL_FIGURES[:2], groups, router.routes)
    log, failures = PLAYBOOK.run(code, scenario)
    if failures:
        raise CheckFailed(PLAYBOOK.shown(failures[0], scenario, log))
    cases = []
    for pair, number in pairs.items():
        cases += [code.Case(*pair)] * number
    lines = [*report(code, cases, router.routes), ""]
    requests = simulated_requests(pairs, router.default)
    few = [Requests(min(number, 3), attempts) for number, attempts in requests]
    if PLAYBOOK.run(code, Scenario(("delegation_metrics",), requests=few)).failures:
        return [*lines, "Delegation metrics: finish TODO 4 to see them."]
    return lines + delegation(code, requests, router.default)


def main() -> int:
    print_any_script()
    options = _parser().parse_args()
    running = evaluation = Kata("katas/evaluation/evaluation.py")
    try:
        keywords = read_keywords(options.routes) if options.routes else None
        code, router = evaluation.load(), routers.naive(keywords)
        if options.router == "mine":
            running = Kata("katas/routing/routing.py")
            router = routers.mine(running.load(), keywords)
        pairs, misses = _routed(router, options)
        running = evaluation
        lines = _figures(code, pairs, router) + misses
    except (BadFile, CourseFault) as error:
        print(escape(str(error)), file=sys.stderr)
        return 2
    except Exception as error:
        print(f"{explain(error)}\n\n{running.next_step()}", file=sys.stderr)
        return 1
    sys.stdout.write("\n".join(lines) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
