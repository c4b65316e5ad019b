"""Runs in a course's folder:  python fork_server.py TEST_MODULE [MODULE_TO_IMPORT ...]

It imports a kata's checks once. Each line of its input then names one of the JOBS. It does that
job in a fork of itself, and prints the fork's exit status. A fork starts clean, as no check has
run here.
"""

import gc
import os
import sys
import unittest
from importlib import import_module

sys.path[0] = os.getcwd()
report, checks = import_module("harness.report"), sys.argv[1]
for name in sys.argv[1:]:
    import_module(name)
gc.freeze()  # Or each fork's first collection would copy all of the memory.


def write_the_report():
    report.main(checks, "report.json")
    return 0


def run_until_the_first_failure():
    """Gives 0 for a green run. Nobody reads the failure, so no time goes into explaining it."""
    import_module("harness.blame").Tally.add = lambda *_: os._exit(1)
    import_module("harness.played").Played.shown = lambda *_: os._exit(1)
    import_module("harness.guard.watchdog").CPU_SECONDS = 0.5
    result = unittest.TestResult()
    result.failfast = True
    unittest.defaultTestLoader.loadTestsFromName(checks).run(result)
    return 0 if result.wasSuccessful() else 1


JOBS = {"report": write_the_report, "first failure": run_until_the_first_failure}

for line in sys.stdin:
    if os.fork() == 0:
        with open("output.txt", "wb") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        os._exit(JOBS[line.strip()]())
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
