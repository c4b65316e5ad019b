"""Evaluates a keyword router on labelled messages, with your code from evaluation.py."""

import argparse
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from harness.failure import explain
from harness.kata import Kata
from harness.text import escape, print_any_script, shorten
from katas.evaluation.files import MESSAGES, BadFile, read_keywords, read_messages
from katas.evaluation.keywords import KEYWORDS, route

BAR = 20


def report(code: Any, cases: Sequence[Any], routes: list[str]) -> list[str]:
    scores = code.routing_scores(cases, routes)
    names = {name: shorten(name, 30) for name in scores}
    width = max(map(len, names.values()))
    lines = [f"Overall: {code.overall_accuracy(cases):.1%} of {len(cases)} messages", ""]
    for name, (right, total, accuracy) in scores.items():
        count = f"{right} of {total}".rjust(2 * len(str(len(cases))) + 4)
        if accuracy is None:
            result = "no cases"
        else:
            result = f"[{'#' * round(accuracy * BAR):.<{BAR}}] {accuracy:6.1%}"
        note = "" if name in routes else "  (the router has no such route)"
        lines.append(f"{names[name]:<{width}}  {count}  {result}{note}")
    wrong = [(pair, count) for pair, count in code.confusion(cases).items() if pair[0] != pair[1]]
    lines += ["", "Worst confusions:" if wrong else "No confusions."]
    for (expected, routed), count in sorted(wrong, key=lambda item: (-item[1], item[0]))[:5]:
        lines.append(f"  {count} meant for {names[expected]} went to {names[routed]}")
    return lines


def main() -> int:
    print_any_script()
    parser = argparse.ArgumentParser(prog="python3 -m katas.evaluation", description=__doc__)
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        default=[MESSAGES],
        metavar="FILE",
        help="CSV or .jsonl with text and route (default: the kata's model-labelled messages)",
    )
    parser.add_argument(
        "--routes",
        type=Path,
        metavar="FILE",
        help='your keywords, as JSON: {"route": ["keyword", ...]}; the last route is the default',
    )
    options = parser.parse_args()
    kata = Kata("katas/evaluation/evaluation.py")
    try:
        keywords = read_keywords(options.routes) if options.routes else KEYWORDS
        code = kata.load()
        case = cache(code.Case)  # A million messages make only a few different cases.
        cases = [
            case(expected, route(text, keywords))
            for path in options.files
            for text, expected in read_messages(path)
        ]
        lines = report(code, cases, list(keywords))
    except BadFile as error:
        print(escape(str(error)), file=sys.stderr)
        return 2
    except Exception as error:
        print(f"{explain(error)}\n\n{kata.next_step()}", file=sys.stderr)
        return 1
    print("\n".join(lines))
    return 0


if __name__ == "__main__":
    sys.exit(main())
