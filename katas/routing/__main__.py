"""Sends one message to a specialist. Your router chooses the specialist, and your supervisor loop
from kata 1 calls that specialist."""

import argparse
import sys

from harness import guard
from harness.kata import Kata
from harness.runner.command import explain
from harness.text import escape, print_any_script
from katas.routing.adapter import RouterModel
from specialists import SPECIALISTS


def main() -> int:
    print_any_script()
    parser = argparse.ArgumentParser(prog="python3 -m katas.routing", description=__doc__)
    parser.add_argument("message", nargs="+", help='the message, such as "Is my invoice paid?"')
    message = " ".join(parser.parse_args().message)
    try:
        with guard.guarded():
            routing, loop = Kata("katas/routing/routing.py").load(), Kata("supervisor.py").load()
            decision = routing.decide(message, {})
            model = RouterModel(message, lambda _: decision.route, loop.Step)
            run = loop.run_supervisor(message, model, SPECIALISTS, {}, lambda _: False)
            lines = [f"Route:  {decision.route} (reason: {decision.why})", f"Answer: {run.answer}"]
    except (Exception, guard.Stopped) as error:
        print(explain(error), file=sys.stderr)
        return 1
    print("\n".join(map(escape, lines)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
